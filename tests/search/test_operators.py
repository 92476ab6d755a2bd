import numpy as np
import pytest

from fsel.search import operators
from fsel.search.genes import THRESHOLD, evaluate_genes, polynomial_mutation, to_genes
from fsel.search.problem import Population


def test_uniform_crossover_keeps_shared_genes_and_halves_the_rest(rng):
    first, second = rng.random((2, 200, 50)) < 0.5
    children, differ = operators.uniform_crossover(first, second, rng), first != second
    assert (children == first)[~differ].all()
    assert (children == first)[differ].mean() == pytest.approx(0.5, abs=0.03)


def test_one_point_crossover_cuts_once_anywhere_inside(rng):
    children = operators.one_point_crossover(np.ones((200, 6), bool), np.zeros((200, 6), bool), rng)
    assert (np.diff(children.astype(int)) <= 0).all()
    assert set(children.sum(axis=1)) == {1, 2, 3, 4, 5}


def test_breeding_crosses_and_mutates_at_the_given_rates(rng):
    masks, parents = np.array([[False] * 40, [True] * 40]), np.repeat([[0], [1]], 2000, axis=1)
    assert operators.breed(masks, parents, 0.8, 0, rng).any(axis=1).mean() == pytest.approx(0.8, abs=0.03)
    assert operators.breed(masks, parents, 0, 2, rng).sum(axis=1).mean() == pytest.approx(2, abs=0.1)


def test_a_swap_moves_one_feature_and_spares_a_full_mask(rng):
    before = np.vstack([np.tile(np.arange(9) < 4, (50, 1)), np.ones(9, bool)])
    after = operators.swap_one(before.copy(), 1, rng)
    assert (after.sum(axis=1) == before.sum(axis=1)).all()
    assert ((after != before)[:-1].sum(axis=1) == 2).all()


def test_the_wheel_follows_the_weights(rng):
    drawn = operators.roulette(np.array([1.0, 0, 3, 6]), 20_000, rng)
    assert np.bincount(drawn) / 20_000 == pytest.approx([0.1, 0, 0.3, 0.6], abs=0.01)


def test_a_tournament_favours_the_front_of_the_line(rng):
    assert np.bincount(operators.tournament(3, 20_000, rng)) / 20_000 == pytest.approx([5 / 9, 3 / 9, 1 / 9], abs=0.01)


def test_partners_differ_from_the_individual_and_each_other(rng):
    assert (np.arange(4) == np.sort(np.vstack([np.arange(4), operators.others(4, 3, rng)]), axis=0).T).all()


def test_survival_goes_by_rank_and_then_by_crowding():
    costs = np.array([[5, 5], [0, 4], [1, 3], [1.1, 2.9], [4, 0]])
    ranked = operators.survivors(Population(np.zeros((5, 1), bool), costs, np.arange(5)), 5)
    assert ranked.ids.tolist() == [1, 4, 3, 2, 0]


def test_genes_stand_for_the_masks_they_came_from(rng):
    masks = rng.random((100, 100)) < 0.5
    assert ((to_genes(masks, rng) > THRESHOLD) == masks).all()


def test_a_repair_is_written_back_to_the_genes(bench, wine, rng):
    genes = np.float32([[0.9] * 13, [0.1] * 13])
    population = evaluate_genes(bench(wine, searcher="moead", max_size=3).problem, genes, rng)
    assert population.masks.sum(axis=1).tolist() == [3, 1]
    assert ((genes > THRESHOLD) == population.masks).all()


def test_polynomial_mutation_nudges_one_gene_a_row_either_way(rng):
    steps = polynomial_mutation(np.full((4000, 10), 0.5), rng) - 0.5
    steps = steps[steps != 0]
    assert len(steps) == pytest.approx(4000, rel=0.05)
    assert steps.mean() == pytest.approx(0, abs=0.005)
    assert np.abs(steps).mean() == pytest.approx(1 / 22, rel=0.1)  # 1 / (index + 2)
