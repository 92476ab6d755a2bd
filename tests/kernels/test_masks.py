import numpy as np
import pytest

from fsel.kernels.masks import fit_sizes


@pytest.mark.parametrize(("had", "wanted"), [(0, 1), (2, 5), (9, 3), (12, 10), (10, 12), (3, 1)])
def test_repair_only_adds_or_only_drops_and_favours_no_feature(had, wanted):
    before = np.arange(12) < had
    masks = np.tile(before, (4000, 1))
    assert fit_sizes(masks, wanted, wanted, 7) == wanted
    assert (masks.sum(axis=1) == wanted).all()
    movable = before == (had > wanted)
    assert (masks[:, ~movable] == before[~movable]).all()
    assert np.ptp(masks[:, movable].mean(axis=0)) < 0.05
