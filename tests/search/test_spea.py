from math import isqrt

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fsel import FselError
from fsel.pareto import dominates
from fsel.search.spea import environmental_selection


def distances_of(costs):
    scaled = costs / np.ptp(costs, axis=0)
    return cdist(scaled, scaled)


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_the_archive_fills_by_strength_and_then_by_density(rng, objectives):
    costs = rng.integers(12, size=(60, objectives)) + rng.random((60, 1)).round(1)
    beats = dominates(costs[:, None], costs)
    fitness = beats.sum(axis=1) @ beats + 1 / (np.sort(distances_of(costs))[:, isqrt(60)] + 2)
    assert fitness[environmental_selection(costs, 30)] == pytest.approx(np.sort(fitness)[:30])


def test_too_large_a_front_loses_its_most_crowded_one_at_a_time(rng):
    costs = rng.dirichlet(np.ones(3), 40)
    distances, kept = distances_of(costs), list(range(40))
    while len(kept) > 12:
        kept.remove(min(kept, key=lambda row: sorted(distances[row, kept])))
    assert sorted(environmental_selection(costs, 12)) == kept


def test_a_population_too_large_to_compare_in_pairs_is_refused(bench, wine):
    with pytest.raises(FselError, match="at most 2,000"):
        bench(wine, searcher="spea2", population=5000)
