"""The searchers and initializers on offer. A new one is a file and a line here."""

from fsel.settings import Component

SEARCHERS = {
    "pareto-local": Component(
        "fsel.search.local:ParetoLocal",
        "Pareto local search",
        "Adds, drops and swaps the likeliest features, and stops when nothing improves.",
    ),
    "mtlbo-md": Component(
        "fsel.search.mtlbo:Mtlbo", "MTLBO-MD", "Students learn from the subset nearest the ideal, then from each other."
    ),
    "nsga2": Component("fsel.search.nsga:Nsga2", "NSGA-II", "The standard multi-objective genetic algorithm."),
    "spea2": Component("fsel.search.spea:Spea2", "SPEA2", "A genetic algorithm that keeps an evenly spread archive."),
    "omopso": Component("fsel.search.swarms:Omopso", "OMOPSO", "A particle swarm that follows leaders on the front."),
    "moead": Component("fsel.search.moead:Moead", "MOEA/D", "Solves many weighted trade-offs side by side."),
    "moead-mrps": Component(
        "fsel.search.moead:MoeadMrps", "MOEA/D-MRPs", "Seeks the best subset under each of many size limits."
    ),
    "moga": Component(
        "fsel.search.nsga:Moga", "MOGA", "A roulette-wheel genetic algorithm, made for filter objectives."
    ),
    "nlmoga": Component(
        "fsel.search.nsga:Nlmoga", "FS-NLMOGA", "NSGA-II that also tries a subset's neighbours, made for clustering."
    ),
    "sga": Component(
        "fsel.search.genetic:Sga", "Simple GA", "One size. Roulette wheel, crossover, mutation and elites."
    ),
    "garf": Component("fsel.search.genetic:Garf", "GARF", "One size. A GA whose wheel favours nearly perfect subsets."),
    "hga": Component(
        "fsel.search.genetic:Hga",
        "Hybrid GA",
        "One size. A GA with a local search on every child. Far slower.",
    ),
    "dga": Component("fsel.search.genetic:Dga", "Diverse GA", "One size. A GA that keeps bringing in unused features."),
    "de": Component(
        "fsel.search.differential:De", "Differential evolution", "One size. Evolves lists of feature positions."
    ),
    "bpso": Component(
        "fsel.search.swarms:Bpso", "Binary PSO", "One size. A particle swarm over each feature's odds of being chosen."
    ),
    "pta": Component(
        "fsel.search.sequential:Pta",
        "Plus l, take away r",
        "One size. Adds the best features and drops the worst, in turns.",
    ),
    "exhaustive": Component(
        "fsel.search.exhaustive:Exhaustive", "Exhaustive", "One size. Scores every subset, where there are few enough."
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
