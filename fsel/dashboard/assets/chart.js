// Plots outlive their mounts, so that the zoom survives when Streamlit rebuilds the page around one.
const shared = (window.fselCharts ??= {
  plots: new Map(),
  plotly: new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: "plotly.min.js", onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  }),
});

function create(key) {
  const plot = Object.assign(document.createElement("div"), { className: "fsel-chart", id: `chart-${key}` });
  // A redraw between press and release would swallow the click, or cut a drag short.
  plot.addEventListener("pointerdown", () => {
    plot.held = true;
    const done = new AbortController();
    const release = () => {
      done.abort();
      setTimeout(() => ((plot.held = false), draw(plot)), 50);
    };
    for (const event of ["pointerup", "pointercancel"]) addEventListener(event, release, { signal: done.signal });
  }, true);
  new ResizeObserver(() => plot.data && plot.offsetWidth && window.Plotly.Plots.resize(plot)).observe(plot);
  shared.plots.set(key, plot);
  return plot;
}

async function draw(plot) {
  const Plotly = await shared.plotly;
  const { figure, config, view } = plot.wanted;
  const color = getComputedStyle(plot).getPropertyValue("--st-text-color");
  if (plot.held || !plot.isConnected || plot.drawn === view + color + figure) return;
  const first = !plot.drawn;
  plot.drawn = view + color + figure;
  const { data, layout } = JSON.parse(figure);
  const modebar = { bgcolor: "transparent", color: "#8590a2", activecolor: color, orientation: "v" };
  Plotly.react(plot, data, { ...layout, height: undefined, font: { color }, modebar, uirevision: view }, config);
  if (!first) return;
  plot.on("plotly_click", ({ points: [{ customdata }] }) => Number.isInteger(customdata) && plot.pick(customdata));
  plot.on("plotly_hover", () => plot.classList.toggle("pointing", plot.wanted.pickable));
  plot.on("plotly_unhover", () => plot.classList.remove("pointing"));
}

export default function ({ parentElement, data, setStateValue }) {
  const plot = shared.plots.get(data.key) ?? create(data.key);
  if (data.sent < plot.wanted?.sent) return; // Streamlit imports this file before each call, so calls can overtake
  plot.wanted = data;
  // State, unlike a trigger, is not lost when a click meets a timed rerun.
  plot.pick = (id) => data.pickable && setStateValue("click", { id, at: Date.now() });
  plot.style.height = `${data.height}px`;
  if (plot.parentNode !== parentElement) parentElement.append(plot);
  draw(plot);
}
