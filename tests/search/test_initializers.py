import numpy as np
import pytest
from scipy.spatial.distance import pdist

from fsel.search.mtlbo import choose_teacher
from fsel.search.problem import Population


@pytest.mark.parametrize("initializer", ["igr", "greedy", "small-random"])
def test_nested_initializers_add_a_feature_at_a_time_until_none_is_left(bench, wine, initializer):
    masks = bench(wine, searcher="mtlbo-md", initializer=initializer, population=20).initial_masks()
    assert masks.sum(axis=1).tolist() == list(range(1, 14))
    assert (masks[1:] >= masks[:-1]).all()


def test_information_gain_starts_with_the_useful_features(bench, planted):
    masks = bench(planted(40, rows=400), searcher="mtlbo-md", initializer="igr").initial_masks()
    assert masks[4].nonzero()[0].tolist() == [35, 36, 37, 38, 39]


def test_greedy_starts_with_the_best_single_feature(bench, wine):
    run = bench(wine, searcher="mtlbo-md", initializer="greedy", population=2)
    assert run.initial_masks()[0].argmax() == run.problem.errors(run.problem.evaluate(np.eye(13)).ids).argmin()


def test_distinct_random_is_more_spread_than_random(bench, planted):
    plain, distinct = (
        pdist(bench(planted(40), searcher="mtlbo-md", initializer=name).initial_masks(), "hamming").min()
        for name in ("random", "distinct-random")
    )
    assert distinct > plain


def test_the_teacher_is_nearest_the_ideal_with_size_scaled(bench, wine):
    costs = np.array([[1, 0.3], [2, 0.1], [9, 0.0]])
    population = Population(np.zeros((3, 13), bool), costs, np.arange(3))
    assert choose_teacher(bench(wine, searcher="mtlbo-md").problem, population) == 1
