import numpy as np
import pytest

from fsel.search.swarms import Bpso, Omopso, choose_leaders


def test_leaders_are_the_least_crowded_of_the_front():
    costs = np.array([[5, 5], [0, 4], [1, 3], [1.1, 2.9], [4, 0]])
    assert choose_leaders(costs, 3).tolist() == [1, 4, 3]
    assert choose_leaders(costs, 5).tolist() == [1, 4, 3, 2]


def test_omopso_mutates_by_thirds_and_the_last_ever_less(rng):
    def moves(progress):
        position = np.full((3000, 4), 0.5, np.float32)
        Omopso().mutate(position, progress, rng)
        return np.abs(position - 0.5).reshape(1000, 3, 4).sum(axis=2).mean(axis=0)

    assert moves(0) == pytest.approx([0, 0.125, 0.25], abs=0.02)
    assert moves(1) == pytest.approx([0, 0.125, 0], abs=0.02)


@pytest.mark.parametrize("settings", [{"searcher": "omopso"}, {"searcher": "bpso", "size": 5}], ids=str)
def test_the_swarm_gathers_at_its_only_good_particle(bench, planted, settings):
    run = bench(planted(30), population=20, **settings)
    masks = np.tile(np.arange(30) < 5, (20, 1))
    masks[0] = masks[0, ::-1]
    swarm = run.generations(8, masks)[-1].masks
    assert swarm[:, -5:].mean() > 0.4 > 0.15 > swarm[:, :-5].mean()


def test_bpso_keeps_the_wanted_number_and_favours_fast_features(rng):
    masks = Bpso.positions(np.tile(np.float32([6, 0, 0, 0, -6]), (2000, 1)), 2, rng)
    assert (masks.sum(axis=1) == 2).all()
    sure, *even, unlikely = masks.mean(axis=0)
    assert sure > 0.8 > max(even) > min(even) > 0.3 > 0.02 > unlikely
