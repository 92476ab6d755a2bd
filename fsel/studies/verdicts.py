"""Which test suits a study, and what it says."""

import pandas as pd

from fsel.studies.design import CORRECTIONS
from fsel.studies.findings import Findings
from fsel.studies.statistics import Comparison, Pair, across_datasets, across_seeds


def paired(findings: Findings, panel: str, measure: str) -> pd.DataFrame:
    """Data sets and seeds by methods, where every method that has any run has one."""
    runs = findings.runs[findings.runs["panel"] == panel]
    wide = runs.pivot(index=["dataset", "seed"], columns="method", values=measure).dropna(axis=1, how="all")
    return wide[[method for method in findings.design.methods if method in wide]].dropna()


def blocks(findings: Findings, panel: str, measure: str) -> pd.DataFrame:
    """The mean of each data set, or of a single table its seeds."""
    wide = paired(findings, panel, measure)
    return wide.groupby(level="dataset").mean() if len(findings.datasets) > 1 else wide


def compare(findings: Findings, panel: str, measure: str) -> Comparison:
    if len(findings.datasets) == 1:
        return compare_on(findings, findings.datasets[0], paired(findings, panel, measure))
    means = blocks(findings, panel, measure)
    if means.shape[1] < 2:
        return Comparison(untested="A test needs runs of two methods.")
    return across_datasets(means, findings.design.correction, findings.design.alpha)


def compare_on(findings: Findings, dataset: str, wide: pd.DataFrame, against: str | None = None) -> Comparison:
    """On one data set of `paired`."""
    record = next((record for trial, record in findings.succeeded if trial.dataset == dataset), None)
    if record is None or wide.shape[1] < 2:
        return Comparison(untested="A test needs runs of two methods.")
    if record.validation == "nested":
        return Comparison(untested="Nested runs all test on the same rows, so there is no test. Use a hold-out.")
    own = wide[wide.index.get_level_values("dataset") == dataset]
    overlap = record.measures["test_rows"] / record.measures["search_rows"]
    return across_seeds(own, overlap, findings.design.correction, findings.design.alpha, against)


def winner(findings: Findings, pair: Pair, measure: str) -> str | None:
    if not pair.significant:
        return None
    return pair.first if pair.statistic * findings.sign(measure) > 0 else pair.second


def method_of_testing(findings: Findings, *, within_table: bool = False) -> str:
    test = "Friedman's test, then Wilcoxon's signed-rank test, with data sets as blocks"
    if within_table or len(findings.datasets) == 1:
        test = "The corrected resampled t-test over seeds"
        if not findings.tested:
            test = "The paired t-test over seeds, which holds for these rows only, since none were held out"
    return (
        f"{test}. {CORRECTIONS[findings.design.correction]}'s correction, significant below {findings.design.alpha:g}."
    )


def headline_measure(findings: Findings) -> str:
    return "test_score" if findings.tested else "best_search_score"


def verdict(findings: Findings, panel: str) -> str:
    """Which method leads, and whether the lead is more than noise."""
    measure = headline_measure(findings)
    means, lead = blocks(findings, panel, measure).mean().dropna(), f"{panel}: " if panel else ""
    if means.empty:
        return f"{lead}No seed has a run of every method."
    what = "test score" if findings.tested else "search score (optimistic)"
    if len(findings.design.methods) == 1:
        return f"{lead}The mean {what} is {means.iloc[0]:.3f}. Vary a setting to compare methods."
    top = means[(means * findings.sign(measure)).idxmax()]
    *tied, last = best = means.index[(means - top).abs() < 1e-9].tolist()
    who = f"{', '.join(tied)} and {last} share" if tied else f"{last} has"
    said = f"{lead}{who} the best mean {what}, {top:.3f}."
    if len(best) == len(means):
        return said
    comparison = compare(findings, panel, measure)
    if comparison.untested:
        return f"{said} {comparison.untested}"
    won = {
        (name, pair.second if pair.first == name else pair.first)
        for pair in comparison.pairs
        if (name := winner(findings, pair, measure))
    }
    beaten = [other for other in means.index if all((name, other) in won for name in best)]
    if not beaten:
        return f"{said} The lead is not significant, so it may be noise."
    rest = "" if len(beaten) == len(means) - len(best) else ", but not the others"
    return f"{said} {'They are' if tied else 'It is'} significantly better than {', '.join(beaten)}{rest}."


def verdicts(findings: Findings) -> list[str]:
    return [verdict(findings, panel) for panel in findings.design.panels if findings.succeeded]
