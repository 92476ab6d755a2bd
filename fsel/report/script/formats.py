"""The lines of a script that open the user's file as fsel did, and leave the wanted columns in `table`."""

from collections.abc import Callable
from textwrap import indent
from typing import Any

from fsel.report.script.source import Code, Source, call
from fsel.tables.dataset import Dataset

MISSING = Code("MISSING")
_FILE, _PATH = Code("file"), Code("path")
_COMPRESSORS = {"gzip": "gzip", "bz2": "bz2", "xz": "lzma"}
_NAMED = ("parquet", "dataframe")


def holds_numbers(data: Dataset, name: str) -> bool:
    return data.table[name].dtype.kind in "iuf"


class Opening:
    def __init__(self, data: Dataset, wanted: list[str], source: Source) -> None:
        self._data, self._reading, self._wanted, self._source = data, data.reading, wanted, source
        position = {name: number for number, name in enumerate(self._reading["columns"])}
        self._positions = {position[name]: name for name in wanted}

    def lines(self) -> str:
        kind, of = self._reading["format"], self._source.of
        readers: dict[str, Callable[[], str]] = {
            "text": lambda: self._through_pandas("read_csv", low_memory=False),
            "workbook": lambda: self._through_pandas(
                "read_excel", sheet_name=self._reading["sheet"], engine="calamine"
            ),
            "arff": self._arff,
            "libsvm": self._libsvm,
            "matlab": self._matlab,
        }
        body = readers.get(kind, self._parquet)()
        lines = [f"with {of(self._opener(text=kind in ('text', 'arff')))} as file:", indent(body, "    ")]
        if self._reading["transposed"]:
            if notes := self._reading.get("annotations"):
                lines.append(f"table = table.drop(columns=table.columns[{of(notes)}])  # notes, not samples")
            lines.append(f"table = {self._turned()}  # the samples are in columns")
        elif kind in _NAMED:
            return "\n".join([*lines, f"table = table[{of(self._wanted)}]"])
        return "\n".join(
            [
                *lines,
                f"columns = {of(dict(sorted(self._positions.items())))}  # by position",
                "table = table.iloc[:, list(columns)].set_axis(list(columns.values()), axis=1)",
            ]
        )

    def _opener(self, text: bool) -> Any:
        compression = self._reading["compression"]
        mode, how = ("rt", {"encoding": self._reading["text_encoding"]}) if text else ("rb", {})
        if compression == "zip":
            self._source.needs("zipfile")
            return call(Code(f"zipfile.Path(path, {self._source.of(self._reading['member'])}).open"), mode, **how)
        if compression:
            self._source.needs(_COMPRESSORS[compression])
            return call(Code(f"{_COMPRESSORS[compression]}.open"), _PATH, mode, **how)
        return call(Code("open"), _PATH, mode, **how)

    def _through_pandas(self, function: str, **more: Any) -> str:
        arguments = {**self._reading[function], **more, "na_values": MISSING}
        if self._reading["transposed"] and self._reading["header"] and 0 in self._positions:  # the header is a column
            skipped = arguments["skiprows"]
            skipped = range(skipped) if isinstance(skipped, int) else skipped
            arguments["skiprows"] = [line for line in skipped if line != self._reading["header"] - 1]
            arguments["nrows"] += 1
        elif not self._reading["transposed"]:
            texts = [number for number, name in self._positions.items() if not holds_numbers(self._data, name)]
            arguments |= {"dtype": dict.fromkeys(sorted(texts), Code("str"))} if texts else {}
            if function == "read_csv":  # rows may end in a varying number of empty cells
                width = Code(f"range({len(self._reading['columns'])})")
                arguments |= {"names": width, "usecols": width}
        if self._reading["transposed"]:  # labels and numbers share each column
            arguments["dtype"] = Code("str")
        if not self._reading.get("footer", True):  # so that the file may grow
            del arguments["nrows"]
        return f"table = {self._source.of(call(Code(f'pd.{function}'), _FILE, **arguments))}"

    def _turned(self) -> str:
        header, names = self._reading["header"], self._reading["columns"]
        if self._reading["format"] not in ("text", "workbook"):
            return "table.T" if names[0] == "column_1" else "table.iloc[:, 1:].T.reset_index()"
        if header and 0 not in self._positions:
            self._positions = {number - 1: name for number, name in self._positions.items()}
        return "table.T" if names[0] == "column_1" else "table.iloc[:, 1:].T"

    def _parquet(self) -> str:
        self._source.needs("pyarrow.parquet")
        return "table = pyarrow.parquet.read_table(file).to_pandas(ignore_metadata=True)"

    def _arff(self) -> str:
        self._source.needs("re", "arff  # liac-arff")
        return r"""head, body = re.split(r"(?im)^\s*@data", file.read().replace("<null>", "?"), maxsplit=1)
# liac-arff knows neither dates nor ranges, so only the lists of levels are declared to it.
kinds = re.findall(r"(?im)^\s*@attribute\s.*?(\{.*\})?\s*$", head)
head = "".join(f"@attribute a{number} {kind or 'string'}\n" for number, kind in enumerate(kinds))
table = pd.DataFrame(arff.loads(f"@relation table\n{head}@data{body}")["data"])"""

    def _libsvm(self) -> str:
        from sklearn.datasets import load_svmlight_file

        width, first = len(self._reading["columns"]) - 1, self._reading["first_index"]
        loading = call(load_svmlight_file, _FILE, n_features=width, zero_based=not first)
        return (
            f"values, labels = {self._source.of(loading)}\n"
            "table = pd.DataFrame(values.toarray())\n"
            'table.insert(0, "label", [f"{label:g}" for label in labels])'
        )

    def _matlab(self) -> str:
        from scipy.io import loadmat
        from scipy.sparse import csr_array

        of = self._source.of

        def dense(variable: str) -> str:
            return f"{of(csr_array)}(variables[{of(variable)}]).toarray()"

        lines = [
            f"variables = {of(loadmat)}(file)",
            f"table = pd.DataFrame({dense(self._reading['sheet'])}{'.T' * self._reading['turned']})",
        ]
        for vector in self._reading["vectors"]:
            words = f'["".join(map(str, cell.ravel())) for cell in variables[{of(vector)}].ravel()]'
            numeric = vector not in self._data.table or holds_numbers(self._data, vector)
            lines.append(f"table[{of(vector)}] = {f'{dense(vector)}.ravel()' if numeric else words}")
        if name := self._reading.get("one_hot"):
            axis = self._reading["one_hot_axis"]
            lines.append(f"table[{of(name)}] = {dense(name)}.argmax(axis={axis}) + 1  # one-hot labels")
        return "\n".join(lines)
