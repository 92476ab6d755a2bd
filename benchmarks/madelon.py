"""The best kNN subset of at most six of Madelon's 500 features, which predict only together.

python -m benchmarks.madelon DATA
"""

import fsel
from benchmarks.common import command, load, print_table

SEEDS = 5


def searches(data):
    for seed in range(SEEDS):
        result = fsel.run(data, classifier="knn", metric="accuracy", validation="none", seed=seed)
        best = result.choose(at_most=6)
        yield {
            "Seed": seed,
            "Search accuracy": f"{best.search_score:.3f}",
            "Features": best.size,
            "Evaluations": f"{result.evaluations:,}",
            "Seconds": f"{result.seconds:.1f}",
        }


if __name__ == "__main__":
    print_table(searches(load(command(__doc__).parse_args().data, "madelon")))
