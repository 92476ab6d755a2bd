"""The searchers and initializers on offer. A new one is a file and a line here."""

from fsel.settings import Component

SEARCHERS = {
    "mtlbo-md": Component(
        "fsel.search.mtlbo:Mtlbo", "MTLBO-MD", "Students learn from the subset nearest the ideal, then from each other."
    ),
}

_HOME = "fsel.search.initializers"
INITIALIZERS = {
    "igr": Component(
        f"{_HOME}:InformationGain",
        "Information gain ranking",
        "The most informative 1, 2, 3 … features. Cheap and good.",
    ),
    "greedy": Component(f"{_HOME}:Greedy", "Greedy", "Forward selection. A strong start that costs many evaluations."),
    "random": Component(f"{_HOME}:Random", "Random", "Each feature with probability one half."),
    "distinct-random": Component(
        f"{_HOME}:DistinctRandom", "Distinct random", "The most different of ten times as many random subsets."
    ),
    "small-random": Component(f"{_HOME}:SmallRandom", "Small random", "1, 2, 3 … features, added in random order."),
}
