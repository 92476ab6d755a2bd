"""Repeat the papers' experiments, and print each as a Markdown table.

python -m benchmarks.papers DATA [parts] [--seeds N] [--threads N]
"""

import argparse
import time
from pathlib import Path

from benchmarks.papers import ahari, alsukker, anusha, deniz, nguyen, overhead
from benchmarks.papers.bench import Bench

# Each part with its default number of seeds.
PARTS = {
    "deniz": (deniz.table2, 3),
    "optimum": (alsukker.cost_of_the_optimum, 5),
    "madelon": (alsukker.madelon, 5),
    "genes": (alsukker.genes, 1),
    "ahari": (ahari.table3, 3),
    "anusha": (anusha.silhouettes, 3),
    "nguyen": (nguyen.hypervolumes, 5),
    "overhead": (overhead.outside_the_kernels, 3),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of NAME.csv.gz files")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--seeds", type=int, help="instead of each part's own number")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if strangers := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(strangers)}; choose from {', '.join(PARTS)}")
    for name in arguments.parts or PARTS:
        part, seeds = PARTS[name]
        bench, started = Bench(arguments.data, range(arguments.seeds or seeds), arguments.threads), time.process_time()
        print(f"## {name}: {len(bench.seeds)} seeds\n\n{part.__doc__}\n", flush=True)
        for number, row in enumerate(part(bench)):
            if not number:
                print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
            print("| " + " | ".join(map(str, row.values())) + " |", flush=True)
        print(f"\n{time.process_time() - started:.0f} s of CPU\n")


if __name__ == "__main__":
    main()
