"""MATLAB files up to version 7, through SciPy: a matrix of rows × features, and often a vector of labels."""

import io
import math
from typing import Any

import numpy as np
import pandas as pd

from fsel.errors import FselError, listed, unknown
from fsel.tables.limits import check_shape
from fsel.tables.names import target_rank
from fsel.tables.options import ReadOptions
from fsel.tables.raw import Parsed, numbered

_NUMERIC = ("double", "single", "int", "uint", "logical", "sparse")


def read_matlab(data: bytes, options: ReadOptions) -> Parsed:
    from scipy.io import loadmat, whosmat

    if data.startswith(b"MATLAB 7.3"):
        raise FselError("MATLAB's version 7.3 files cannot be read. Save it again with save(..., '-v7').", "file")
    variables = whosmat(io.BytesIO(data))
    matrices = {name: shape for name, shape, kind in variables if kind.startswith(_NUMERIC) and _is_matrix(shape)}
    if not matrices:
        found = listed(name for name, _, _ in variables) or "nothing"
        raise FselError(
            f"The file holds {found}, but no matrix of numbers. Save the table as X and its labels as Y.", "file"
        )
    name = options.sheet or max(matrices, key=lambda name: math.prod(matrices[name]))
    if name not in matrices:
        raise unknown("matrix", name, matrices, "sheet")
    shape = matrices[name]
    vectors = {
        vector: math.prod(size)
        for vector, size, kind in variables
        if kind.startswith((*_NUMERIC, "cell", "char")) and not _is_matrix(size) and math.prod(size) in shape
    }
    # Labels as long as a row mean that the samples are in columns.
    labels = sorted(vectors, key=lambda vector: (not _says_labels(vector), vectors[vector] != shape[0]))
    turned = bool(labels) and vectors[labels[0]] != shape[0] and _says_labels(labels[0])
    rows, width = shape[::-1] if turned else shape
    labels = [vector for vector in labels if vectors[vector] == rows]
    check_shape(rows, width + len(labels))

    loaded = loadmat(io.BytesIO(data), variable_names=[name, *labels])
    matrix = _dense(loaded[name])
    frame = pd.DataFrame(matrix.T if turned else matrix, copy=False)
    for position, vector in enumerate(labels, width):
        cells = _dense(loaded[vector]).ravel()
        frame[position] = ["".join(map(str, np.ravel(cell))) for cell in cells] if cells.dtype == object else cells
    names = [*(f"x{number}" for number in range(1, width + 1)), *labels] if labels else [""] * width
    reading = {
        "sheet": name,
        "sheets": list(matrices),
        "vectors": labels,
        "turned": turned,
        "header": None if labels else 0,
    }
    others = [other for other in matrices if other != name and not options.sheet]
    warnings = [f"Read the largest matrix, {name!r}. To read {listed(others)}, set it as the sheet."] * bool(others)
    target = labels[0] if len(labels) == 1 or sum(map(_says_labels, labels)) == 1 else None
    return Parsed(numbered(frame), names, reading, warnings, target)


def _is_matrix(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and min(shape) > 1


def _says_labels(name: str) -> bool:
    return name.lower() == "gnd" or target_rank(name) > 0


def _dense(value: Any) -> np.ndarray:
    if hasattr(value, "toarray"):
        value.check_format()  # a damaged index would write outside the array
        return value.toarray()
    return value.astype(value.dtype.newbyteorder("="), copy=False)
