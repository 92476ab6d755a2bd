"""The lines of a script that turn cells into the values that fsel saw. Only what this table needs is written."""

import re

import numpy as np
import pandas as pd

from fsel.report.script.formats import holds_numbers
from fsel.report.script.source import Source
from fsel.tables.dataset import Dataset
from fsel.tables.spelling import CURRENCY, scales

_NUMBER = r'''def number(cell, thousands, unit, scaled=False):
    """A number as people write it: 1,234.5 or 1.234,5 or ($20) or 12 kg."""
    cell = re.sub(r"^\((.*)\)$|^(.*[.,]\d+)-$", r"-\1\2", str(cell).strip())
    found = [part for part in unit if part in cell]
    for part in found:
        cell = cell.replace(part, "")
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    cell = re.sub(rf"(?<=\d)[{thousands}'’](?=(\d\d,)*\d{{3}}\b)| ", "", cell)
    value = pd.to_numeric(cell.replace(",", "."), errors="coerce")
    # The scale of 950 among 1.2K, or of 0.5 among 50%, is not known.
    return value if found == unit or (not found and (value == 0 or not scaled)) else np.nan'''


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
        for name in words:
            if same := data.reading.get("synonyms", {}).get(name):
                lines.append(f"table[{of(name)}] = table[{of(name)}].replace({of(same)})")
    for name in numbers:
        column, kind = f"table[{of(name)}]", data.table[name].dtype.kind
        if kind in "mM":
            span = f'(pd.to_datetime({column}, utc=True) - pd.Timestamp(0, tz="UTC"))' if kind == "M" else column
            lines.append(f"{column} = {span}.dt.total_seconds()")
        elif (spelling := data.reading["converted"].get(name)) and not _reads_plainly(data, name):
            source.needs("re", "unicodedata")
            helpers = [_NUMBER]
            thousands = "," if spelling["decimal"] == "." else "."
            unit = spelling["unit"] or ""
            parts = [part for part in re.split(f"^({CURRENCY})", unit) if part]  # $K stands on both sides
            arguments = f"{of(thousands)}, {of(parts)}{', scaled=True' * bool(scales(unit))}"
            lines.append(f"{column} = {column}.map(lambda cell: number(cell, {arguments}))")
        elif data.reading["transposed"] and data.reading["decimal"] == "," and not spelling:
            lines.append(f'{column} = {column}.astype(str).str.replace(",", ".")')  # the cells were read as text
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
