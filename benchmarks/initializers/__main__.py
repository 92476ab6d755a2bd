"""Run study.toml, print the paper's Tables 2 and 4 as Markdown, and draw its Figure 5.

python -m benchmarks.initializers DATA OUT [--only NAME,NAME] [--seeds N] [--figure FILE.png]
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from benchmarks.papers.deniz import CODES, PAPER, prepared
from fsel.studies import verdicts
from fsel.studies.findings import MEASURES, Findings
from fsel.studies.job import open_findings

STUDY = Path(__file__).with_name("study.toml")
FIGURE_5 = 'seeds = 1\n[settings]\npreset = "deniz-figure5"\n'
TABLE_2 = {"best_search_score": ".3f", "best_test_score": ".3f", "best_size": ".3g", "seconds": ".2f"}
TITLES = ("Search", "Test", "Size", "Seconds")


def run(text: str, folder: Path) -> Findings:
    """Through the command line, as a user would."""
    file, started = folder.with_suffix(".toml"), time.monotonic()
    file.write_text(text)
    command = [sys.executable, "-m", "fsel", "study", file, "--out", folder]
    if code := subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        sys.exit(code)
    findings = open_findings(folder)
    print(
        f"{file.name}: {len(findings.succeeded)} of {len(findings.trials)} runs, {time.monotonic() - started:.0f} s\n"
    )
    return findings


def show(title: str, rows: list[dict[str, str]]) -> None:
    cells = pd.DataFrame(rows).fillna("")
    lines = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    print(f"## {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


def table2(findings: Findings) -> None:
    panels = findings.design.panels
    means = findings.runs.groupby(["dataset", "method", "panel"])[list(TABLE_2)].mean()
    overall, rows = means.groupby(["method", "panel"]).mean(), []
    for dataset in [*findings.datasets, "Mean"]:
        own = overall if dataset == "Mean" else means.loc[dataset]
        for method in findings.design.methods:
            cells = {
                title: " / ".join(format(own[measure].get((method, panel), float("nan")), form) for panel in panels)
                for title, (measure, form) in zip(TITLES, TABLE_2.items(), strict=True)
            }
            rows.append({"Data": dataset, "Initializer": method, **cells})
    show(f"Table 2: the subset with the best search accuracy, for {' / '.join(panels)}", rows)


def table4(findings: Findings) -> None:
    print(verdicts.method_of_testing(findings), "Cells have Z and the corrected p, and name the better if any.\n")
    for measure in (*TABLE_2, "evaluations"):
        rows: dict[str, dict[str, str]] = {}
        for panel in findings.design.panels:
            comparison = verdicts.compare(findings, panel, measure)
            if comparison.friedman:
                rows.setdefault("Friedman", {})[panel] = "χ² = {:.1f}, p = {:.3g}".format(*comparison.friedman)
            if comparison.untested:
                rows.setdefault("Pairs", {})[panel] = comparison.untested
            for pair in comparison.pairs:
                winner = verdicts.winner(findings, pair, measure)
                cell = f"{pair.statistic:.2f}, {pair.corrected:.3f}" + (f", **{winner}**" if winner else "")
                rows.setdefault(f"{pair.first} − {pair.second}", {})[panel] = cell
        show(f"Table 4: {MEASURES[measure].lower()}", [{"Test": name, **cells} for name, cells in rows.items()])


def figure5(findings: Findings, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
    from PIL import Image

    rows = -(-len(findings.datasets) // 4)
    figure = Figure((10, 0.6 + 2 * rows), dpi=100, layout="constrained")
    styles = {"initial": {"edgecolors": "#8590a2", "facecolors": "none"}, "final": {"color": "#1fa588", "alpha": 0.6}}
    for number, dataset in enumerate(findings.datasets, 1):
        axes = figure.add_subplot(rows, 4, number, title=dataset)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        for kind, style in styles.items():
            points = findings.points(kind)[lambda points, name=dataset: points["dataset"] == name]
            axes.scatter(points["size"], points["search"], 16, label=f"{kind.capitalize()} population", **style)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    figure.supxlabel("Number of features")
    figure.supylabel("Accuracy (search rows)")
    figure.savefig(path)
    Image.open(path).convert("RGB").quantize(32).save(path, optimize=True)
    print(f"Figure 5: {path}, {path.stat().st_size / 1000:.0f} kB")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.initializers", description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of NAME.csv.gz files")
    parser.add_argument("out", type=Path, help="where the studies go; runs already there are skipped")
    parser.add_argument("--only", help="some of the data sets, separated by commas")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--figure", type=Path, help="OUT/figure5.png by default")
    given = parser.parse_args()
    names = given.only.split(",") if given.only else list(PAPER)
    given.out.mkdir(parents=True, exist_ok=True)
    for name in names:
        if not (source := given.data / f"{name}.csv.gz").is_file():
            parser.error(f"there is no {source}")
        prepared(pd.read_csv(source), CODES.get(name)).to_parquet(given.out / f"{name}.parquet", index=False)

    datasets = f"datasets = {[f'{name}.parquet' for name in names]}\n"
    text = re.sub(r"(?s)datasets = \[.*?\]\n", datasets, STUDY.read_text()) if given.only else STUDY.read_text()
    findings = run(text.replace("seeds = 1", f"seeds = {given.seeds}"), given.out / "table2")
    table2(findings)
    table4(findings)
    figure5(run(datasets + FIGURE_5, given.out / "figure5"), given.figure or given.out / "figure5.png")


if __name__ == "__main__":
    main()
