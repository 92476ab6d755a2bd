"""Loading a CSV, as a multiple of the CPU time of pandas' C reader given the right options.

python benchmarks/loading.py [--repeats N]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fsel.tables.loading import load

LIMIT = 2


def table(rows: int, columns: int, whole: bool = False) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    # Whole numbers are pandas' best case: ten measurements and then flags, as in Covertype.
    highs = np.where(np.arange(columns) < 10, 4000, 2)
    values = rng.integers(0, highs, (rows, columns)) if whole else rng.normal(size=(rows, columns)).round(4)
    labels = pd.Series(rng.choice(["case", "control"], rows), name="class")
    return pd.concat([pd.DataFrame(values).add_prefix("f"), labels], axis=1)


def seconds(*jobs: Callable[[], object], repeats: int) -> list[float]:
    """The best CPU time of each job. They take turns, so that a busy spell slows them alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for position, job in enumerate(jobs):
            start = time.process_time()
            job()
            best[position] = min(best[position], time.process_time() - start)
    return best


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    ratios = []
    print("| Table | pandas | fsel | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows, columns, whole in ((200, 20_000, False), (500_000, 54, False), (500_000, 54, True)):
            pyarrow.csv.write_csv(pa.Table.from_pandas(table(rows, columns, whole)), path)
            # pandas' chunks suit a tall table and not a wide one.
            plain = partial(pd.read_csv, path, engine="c", low_memory=columns < 1000)
            theirs, ours = seconds(plain, partial(load, path), repeats=repeats)
            ratios.append(ours / theirs)
            kind = "whole numbers" if whole else "decimals"
            print(f"| {rows:,} × {columns:,}, {kind} | {theirs:.2f} s | {ours:.2f} s | {ratios[-1]:.2f} |")
    (ours,) = seconds(partial(load, table(300, 50_000)), repeats=repeats)
    print(f"| 300 × 50,000, a DataFrame | | {ours:.2f} s | |")
    return int(max(ratios) > LIMIT)


if __name__ == "__main__":
    raise SystemExit(main())
