import numpy as np
import pandas as pd
import pytest

import fsel


def plus_l_take_away_r(data, size, plus, take_away):
    """The textbook loop, on names."""
    evaluator, chosen = fsel.Evaluator(data, metric="log-loss", threads=1), set()
    while len(chosen) != size:
        for _ in range(plus):
            candidates = [chosen | {name} for name in data.features if name not in chosen]
            chosen = candidates[evaluator.score(candidates).argmin()]
        for _ in range(take_away):
            candidates = [chosen - {name} for name in chosen]
            chosen = candidates[evaluator.score(candidates).argmin()]
    return chosen


@pytest.mark.parametrize(("plus", "take_away"), [(2, 1), (1, 0), (4, 2)])
def test_pta_follows_the_textbook_loop(bench, wine, plus, take_away):
    run = bench(wine, searcher=f"pta:plus={plus},take_away={take_away}", size=6, metric="log-loss")
    rounds = run.generations(None)[1:]
    assert [population.masks.sum() for population in rounds] == list(range(0, 7, plus - take_away))[1:]
    assert set(np.compress(rounds[-1].masks[0], wine.features)) == plus_l_take_away_r(wine, 6, plus, take_away)


def test_pta_drops_a_feature_that_forward_selection_is_stuck_with(bench, rng):
    # Two features decide the class together. A noisy copy of their sum is the best single one.
    a, b, noise = rng.normal(size=(3, 400))
    data = fsel.load(pd.DataFrame({"a": a, "b": b, "sum": a + b + noise * 0.7, "y": a + b > 0}), target="y")
    forward, floating = (
        bench(data, searcher=searcher, size=2).generations(None)[-1].masks[0]
        for searcher in ("pta:plus=1,take_away=0", "pta")
    )
    assert forward[2]
    assert floating.tolist() == [True, True, False]


def test_pta_lands_on_a_size_that_its_stride_would_skip(bench, wine):
    assert bench(wine, searcher="pta:plus=4,take_away=1", size=5).generations(None)[-1].masks.sum() == 5


def test_pta_must_add_more_than_it_drops(bench, wine):
    with pytest.raises(fsel.FselError, match="add more than it drops"):
        bench(wine, searcher="pta:plus=2,take_away=2", size=3)
