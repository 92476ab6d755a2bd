import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fsel.pareto import crowding, dominates, hypervolume, non_dominated, ranks

costs = arrays(int, st.tuples(st.integers(1, 25), st.integers(1, 4)), elements=st.integers(0, 4)).map(lambda a: a / 5)
seeded = settings(derandomize=True, deadline=None, max_examples=60)


@seeded
@given(costs)
def test_the_front_is_the_first_copy_of_each_undominated_point(points):
    beaten = dominates(points[:, None], points[None]).any(axis=0)
    repeated = np.tril((points[:, None] == points[None]).all(axis=2), -1).any(axis=1)
    assert np.array_equal(non_dominated(points), ~beaten & ~repeated)
    assert np.array_equal(ranks(points) == 0, ~beaten)


@seeded
@given(costs)
def test_hypervolume_counts_the_dominated_cells(points):
    cells = np.indices([5] * points.shape[1]).reshape(points.shape[1], -1).T / 5
    assert hypervolume(points) == pytest.approx((points[:, None] <= cells).all(axis=2).any(axis=0).mean())


def test_crowding_is_measured_within_each_front():
    points = np.array([[0, 4], [1, 2], [3, 1], [4, 0], [5, 5.0]])
    assert crowding(points, ranks(points)) == pytest.approx([np.inf, 1.5, 1.25, np.inf, np.inf])
