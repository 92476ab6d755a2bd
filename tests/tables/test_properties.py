"""Generated tables come back whole through each layout, and generated junk raises only our own error."""

import contextlib
import csv
import io
import os

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fsel.errors import FselError

SEEDED = settings(
    max_examples=int(os.environ.get("FSEL_EXAMPLES", 100)), derandomize=True, deadline=None, database=None
)
WORDS = ["red", "dark blue", "None", "grün", "a,b", "x;y", 'say "hi"', "two\nlines", "=1+1", "5'"]


@st.composite
def tables(draw):
    """Columns of numbers or words, each with a gap or none, and then the class."""
    rows = draw(st.integers(12, 30))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    columns = []
    for kind in ["decimal", *draw(st.lists(st.sampled_from(["decimal", "whole", "word"]), max_size=4))]:
        if kind == "word":
            levels = draw(st.lists(st.sampled_from(WORDS), min_size=2, max_size=3, unique=True))
            cells = [levels[row % len(levels)] for row in rng.permutation(rows)]
        else:
            numbers = rng.normal(size=rows) * 10 ** draw(st.integers(1, 6))
            cells = numbers.round(2).tolist() if kind == "decimal" else numbers.astype(int).tolist()
        if draw(st.booleans()):
            cells[draw(st.integers(0, rows - 1))] = None
        columns.append(cells)
    return columns, [["yes", "no"][row % 2] for row in range(rows)]


@SEEDED
@given(
    table=tables(),
    separator=st.sampled_from(",;\t| "),
    comma=st.booleans(),
    thousands=st.booleans(),
    gap=st.sampled_from(["", "?", "NA", "#N/A"]),
    header=st.booleans(),
    title=st.sampled_from(["", "Trial\n", "Results, as of May\n\n"]),
    end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_table_survives_each_layout(
    loaded, table, separator, comma, thousands, gap, header, title, end, quoting, encoding
):
    columns, labels = table

    def spell(cell):
        if cell is None or isinstance(cell, str):
            return cell or gap or "?" * (separator == " ")
        number = format(cell, "," if thousands else "")
        return number.translate(str.maketrans(".,", ",.")) if comma else number

    names = [f"m{position}" if header else f"column_{position}" for position in range(1, len(columns) + 2)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows([names] * header + [list(map(spell, row)) for row in zip(*columns, labels, strict=True)])
    data = loaded((title * header + text.getvalue()).encode(encoding), names[-1])

    assert data.features == tuple(names[:-1])
    assert [data.classes[label] for label in data.labels] == labels
    for name, expected, values in zip(names, columns, data.values.T.tolist(), strict=False):
        levels = data.categories.get(name)
        assert [None if np.isnan(v) else levels[int(v)] if levels else v for v in values] == expected


PIECES = [*',;\t "\n\n\n\r.-1209ab#?{}:', "class", "inf", "1e999", "é", "@data\n", "@attribute a real\n", "1 1:2 "]


@SEEDED
@given(
    content=st.one_of(st.binary(max_size=60), st.lists(st.sampled_from(PIECES), max_size=60).map("".join)),
    options=st.fixed_dictionaries(
        {},
        optional={
            "target": st.just(False),
            "header": st.integers(0, 3),
            "separator": st.sampled_from(",; ."),
            "decimal": st.sampled_from(".,"),
            "transpose": st.booleans(),
        },
    ),
)
def test_junk_is_read_or_refused_with_a_reason_of_our_own(loaded, content, options):
    with contextlib.suppress(FselError):
        data = loaded(content, **options)
        assert data.values.shape == (len(data.table), len(data.features))
