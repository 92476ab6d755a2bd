"""A study's tables in the order of reading, with the one that papers lead with: data sets by methods."""

from fsel.studies.findings import Findings
from fsel.studies.tables import Table, all_tables, deviations


def side_by_side(findings: Findings) -> Table:
    long, score = deviations(findings).cells, "Test score" if findings.tested else "Search score"
    place = list(long.columns[: long.columns.get_loc("Method")])
    cells = long.assign(cell=long[score] + " (" + long["Size"].str.partition(" ")[0] + ")")
    wide = cells.pivot(index=place, columns="Method", values="cell").rename_axis(columns=None).fillna("")
    cells = long[place].drop_duplicates().join(wide[[name for name in findings.design.methods if name in wide]], place)
    note = f"{score} of the recommended subset, as mean ± standard deviation over seeds, and its mean size."
    return Table("Scores by data set", note, cells)


def ordered(findings: Findings) -> dict[str, Table]:
    tables = all_tables(findings)
    if not findings.succeeded:
        return tables
    return {"ranking": tables["ranking"], "scores": side_by_side(findings), "tests": tables["tests"]} | tables
