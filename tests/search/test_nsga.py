from itertools import pairwise

import numpy as np
import pytest

import fsel
from fsel.pareto import dominates, non_dominated, ranks
from fsel.search.nsga import crowded_tournament, distinct_crowding
from fsel.tables.loading import from_arrays


@pytest.mark.parametrize("searcher", ["nsga2", "moga", "nlmoga", "spea2", "mtlbo-md"])
def test_the_front_never_retreats_and_holds_no_duplicates(bench, planted, searcher):
    for before, after in pairwise(bench(planted(20), searcher=searcher, population=30).generations(15)):
        assert len(after.distinct()) == len(after) == 30
        assert (after.costs[:, None] <= before.costs).all(axis=2).any(axis=0).all()
        assert not dominates(before.costs[:, None], after.costs[non_dominated(after.costs)]).any()


def test_of_subsets_with_equal_costs_only_the_newest_counts_as_uncrowded():
    costs = np.array([[0.0, 4], [1, 1], [0, 4], [4, 0], [1, 1]])
    assert distinct_crowding(costs, ranks(costs)).tolist() == [0, 0, np.inf, np.inf, 2]


def test_a_tournament_goes_by_dominance_and_then_by_crowding(rng):
    # The last is dominated by the third alone, and is the uncrowded end of its own front.
    parents = crowded_tournament(np.array([[0.0, 4], [1, 1], [4, 0], [5, 0.5]]), 10_000, rng)
    assert np.bincount(parents.ravel()) / 20_000 == pytest.approx(np.array([5, 1, 6, 4]) / 16, abs=0.01)


def test_moga_picks_parents_by_one_over_rank(bench, wine):
    run = bench(wine, searcher="moga:crossover=0,mutation=0", objectives="error", population=6000)
    parents = run.problem.evaluate(np.arange(13) < np.array([[1], [2], [13]]))
    assert ranks(parents.costs).tolist() == [2, 1, 0]
    children = run.searcher.offspring(run.problem, parents, run.rng)
    assert (children.ids == parents.ids[:, None]).mean(axis=1) == pytest.approx([2 / 11, 3 / 11, 6 / 11], abs=0.02)


def test_moga_crosses_at_one_point_and_mutates_by_swapping(bench, wine):
    run = bench(wine, searcher="moga:mutation=0")
    parents = run.problem.evaluate(np.array([np.arange(13) == 0, np.ones(13)]))
    children = run.searcher.offspring(run.problem, parents, run.rng).masks
    assert np.diff(children[:, 1:]).sum(axis=1).max() == 1

    run = bench(wine, searcher="moga:mutation=1")
    children = run.searcher.offspring(run.problem, run.problem.evaluate([np.arange(13) < 4]), run.rng).masks
    assert (children[:, :4].sum(axis=1) == 3).all()
    assert (children.sum(axis=1) == 4).all()


def test_neighbourhood_learning_keeps_the_best_neighbour_for_each_objective(bench, wine):
    run, mask = bench(wine, preset="fs-nlmoga", clusters=3), np.arange(13) < 5
    learned = run.searcher.learn(run.problem, mask, run.rng)
    neighbours = run.problem.evaluate(mask ^ np.eye(13, dtype=bool))
    assert ((learned.masks != mask).sum(axis=1) == 1).all()
    assert (learned.costs.diagonal() == neighbours.costs.min(axis=0)).all()


def test_nlmoga_moves_by_learning_alone(bench, planted):
    run = bench(planted(20), searcher="nlmoga:crossover=0,mutation=0", population=4)
    errors = run.least_errors(run.generations(10, np.tile(np.arange(20) < 2, (4, 1))))
    assert errors[-1] < errors[0] - 0.2


def test_nlmoga_finds_planted_clusters_among_noise(rng):
    values = rng.normal(size=(150, 14))
    values[:, [3, 9]] += np.repeat([[0, 0], [12, 0], [6, 10]], 50, axis=0)
    result = fsel.run(from_arrays(values), preset="fs-nlmoga", clusters=3, population=40, generations=20, threads=1)
    assert result.recommended.features == ["x3", "x9"]
    assert result.recommended.search_score > result.all_features.search_score + 0.5
