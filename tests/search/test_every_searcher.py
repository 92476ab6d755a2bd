"""What holds for every searcher in the catalog."""

import numpy as np
import pytest

import fsel
from fsel.search.catalog import INITIALIZERS, SEARCHERS
from fsel.tables.loading import from_arrays

FIXED = [name for name, component in SEARCHERS.items() if component.load().fixed_size]
every_searcher = pytest.mark.parametrize("searcher", SEARCHERS)


def run(data, searcher, size, **settings):
    """A short run with subsets of `size`, or of at most that."""
    settings = {"population": 8, "validation": "none", "threads": 1, **settings}
    generations = 3 if SEARCHERS[searcher].load().generations else None
    limit = "size" if searcher in FIXED else "max_size"
    return fsel.run(data, searcher=searcher, generations=generations, **{limit: size}, **settings)


def assert_sizes(result, searcher, size):
    sizes = result.front["size"]
    assert sizes.between(size if searcher in FIXED else 1, size).all()
    assert result.history.archive["size"].min() >= 1


@every_searcher
@pytest.mark.parametrize("initializer", INITIALIZERS)
def test_it_starts_from_any_initializer_even_one_that_gives_too_few(wine, searcher, initializer):
    assert_sizes(run(wine, searcher, 3, initializer=initializer, population=20), searcher, 3)


@every_searcher
@pytest.mark.parametrize(("features", "size"), [(1, 1), (2, 1), (2, 2), (3, 1), (3, 2), (3, 3)])
def test_it_finds_the_best_of_a_tiny_table(planted, searcher, features, size):
    data = planted(features, 1)
    result = run(data, searcher, size, initializer="random")
    assert_sizes(result, searcher, size)
    assert data.features[-1] in result.recommended.features


@every_searcher
@pytest.mark.parametrize("size", [2, 4])
def test_every_subset_obeys_include_and_exclude(wine, searcher, size):
    result = run(wine, searcher, size, include=["x1", "x4"], exclude=["x6", "x12"])
    archive = result.history.archive
    assert_sizes(result, searcher, size)
    assert all({1, 4, 6, 12} & set(archive.subset(id)) == {1, 4} for id in range(len(archive)))


@every_searcher
@pytest.mark.parametrize(
    "objectives", ["error", "laplacian", "cost,error", "error,mutual-information", "size,error,laplacian"]
)
def test_it_takes_any_objectives(wine, searcher, objectives):
    if searcher == "moead-mrps":  # test_moead has its refusal of these
        objectives = f"size,{objectives.split(',')[-1]}"
    result = run(wine, searcher, 3, objectives=objectives, costs={"x0": 5})
    assert_sizes(result, searcher, 3)
    assert np.isfinite(result.history.costs(result.history.front())).all()


@every_searcher
def test_it_works_without_a_target(wine, searcher):
    objectives = "size,silhouette" if searcher == "moead-mrps" else None
    result = run(from_arrays(wine.values[::3, :6]), searcher, 3, clusters=3, objectives=objectives)
    assert result.front["size"].between(2, 3).all()
    assert result.recommended.search_score > result.all_features.search_score


@pytest.fixture(scope="module")
def genes():
    return from_arrays(np.random.default_rng(0).normal(size=(16, 15_000)), np.repeat([0, 1, 2], [7, 7, 2]))


@every_searcher
def test_it_works_with_15000_features_and_a_class_of_two_rows(genes, searcher):
    size = 1 if searcher == "exhaustive" else 2
    result = run(genes, searcher, size, initializer="random", classifier="knn:k=3", cv="loo", max_evaluations=50_000)
    assert_sizes(result, searcher, size)
    assert result.evaluations > 8


@every_searcher
def test_one_seed_gives_one_run_at_any_thread_count(wine, searcher):
    first, again = (run(wine, searcher, 3, seed=1, threads=threads).history.archive for threads in (1, 2))
    assert np.array_equal(first.keys, again.keys)


@every_searcher
def test_it_stops_at_the_budget(wine, searcher):
    assert (
        run(wine, searcher, 1 if searcher == "pta" else 3, initializer="random", max_evaluations=11).evaluations == 11
    )


@pytest.mark.parametrize("searcher", FIXED)
def test_a_sweep_has_an_answer_for_each_size(wine, searcher):
    assert run(wine, searcher, "1:13:6").by_size["size"].tolist() == [1, 7, 13]
