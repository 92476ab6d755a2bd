"""The lines of a script that turn cells into the values that fsel saw. Only what this table needs is written."""

import numpy as np
import pandas as pd

from fsel.report.script.formats import holds_numbers
from fsel.report.script.source import Source
from fsel.tables.dataset import Dataset

_NUMBER = r'''def number(cell, thousands, unit):
    """A number as people write it: 1,234.5 or 1.234,5 or ($20) or 12 kg."""
    cell = re.sub(r"^\((.*)\)$|^(.*[.,]\d+)-$", r"-\1\2", str(cell).strip())
    for part in (unit[:1], unit[1:]) if unit.startswith(tuple("$€£¥₹")) else (unit,):
        cell = cell.replace(part, "")
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    cell = re.sub(rf"(?<=\d)[{thousands}'’](?=(\d\d,)*\d{{3}}\b)| ", "", cell)
    return pd.to_numeric(cell.replace(",", "."), errors="coerce")'''


def cleaning(data: Dataset, wanted: list[str], source: Source) -> tuple[list[str], str]:
    """Any helper functions, and the lines."""
    of, helpers = source.of, []
    levelled = {*data.categories, data.target}
    words = [name for name in wanted if name in levelled and not holds_numbers(data, name)]
    numbers = [name for name in wanted if name not in words]
    lines = []
    if words:
        tidy = 'cells.astype(object).map(str, na_action="ignore").astype(object).str.strip()'
        if not all(str(word).isascii() for name in words for word in data.table[name].unique()):
            tidy += r'.str.normalize("NFC").str.replace("\xa0", " ")'
        lines += [f"for name in {of(words)}:", "    cells = table[name]", f"    cells = {tidy}"]
        lines.append("    table[name] = cells.mask(cells.isin(MISSING))")
    for name in numbers:
        column, kind = f"table[{of(name)}]", data.table[name].dtype.kind
        if kind in "mM":
            span = f'(pd.to_datetime({column}, utc=True) - pd.Timestamp(0, tz="UTC"))' if kind == "M" else column
            lines.append(f"{column} = {span}.dt.total_seconds()")
        elif (spelling := data.reading["converted"].get(name)) and not _reads_plainly(data, name):
            source.needs("re", "unicodedata")
            helpers = [_NUMBER]
            thousands = "," if spelling["decimal"] == "." else "."
            lines.append(f"{column} = {column}.map(lambda cell: number(cell, {of(thousands)}, {of(spelling['unit'])}))")
    if numbers:
        source.needs("numpy as np")
        codes = pd.to_numeric(pd.Series(data.reading["missing"], dtype=object), errors="coerce").dropna().tolist()
        gaps = ", ".join(["np.inf", "-np.inf", *map(of, codes)])
        lines += [
            f"for name in {of(numbers)}:",
            f'    table[name] = pd.to_numeric(table[name], errors="coerce").astype(float).replace([{gaps}], np.nan)',
        ]
    return helpers, "\n".join(lines)


def _reads_plainly(data: Dataset, name: str) -> bool:
    plain = pd.to_numeric(data.table[name].astype(object), errors="coerce").to_numpy(float)
    return np.allclose(plain, data.values[:, data.positions([name])[0]], rtol=1e-12, atol=0, equal_nan=True)
