"""Search error against time, for each method."""

import matplotlib.pyplot as plt
import numpy as np

SECONDS = np.geomspace(0.003, 300, 120)
COLOURS = ["#0072B2", "#56B4E9", "#009E73", "#999999", "#D55E00", "#E69F00", "#CC79A7", "#000000", "#8C6D31"]


def _excess(run, best, worst):
    times, errors = np.array([(0, worst), *run["curve"]]).T
    return np.minimum(errors[times.searchsorted(SECONDS) - 1], worst) - best


def draw(runs, methods, file):
    cases = runs.groupby(["table", "classifier", "seed"])
    runs = runs.assign(best=cases["search"].transform("min"))
    figure, axes = plt.subplots(1, runs["classifier"].nunique(), figsize=(11, 4), sharey=True, squeeze=False)
    for axis, (classifier, own) in zip(axes[0], runs.groupby("classifier", sort=False), strict=True):
        for method, colour in zip(methods, COLOURS, strict=True):
            curves = [_excess(run, run["best"], 1) for _, run in own[own["method"] == method].iterrows()]
            width = 2.8 if method == methods[0] else 1.4
            axis.plot(SECONDS, 100 * np.median(curves, axis=0), color=colour, linewidth=width, label=method)
        axis.set(xscale="log", ylim=(-0.2, 8), title=classifier, xlabel="Seconds on one thread")
        axis.spines[["top", "right"]].set_visible(False)
    axes[0, 0].set_ylabel("Search error above the best found, in points\n(median over tables and seeds)")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="center right", frameon=False)
    figure.tight_layout(rect=(0, 0, 0.88, 1))
    figure.savefig(file, dpi=100)
