"""The papers behind the methods that a report may name."""

from typing import NamedTuple


class Citation(NamedTuple):
    authors: str
    year: int
    work: str

    def __str__(self) -> str:
        return f"{self.authors} ({self.year}). {self.work}."


DENIZ = Citation(
    "Deniz and Kiziloz",
    2019,
    "On initial population generation in feature subset selection. Expert Systems with Applications 137, 11–21",
)
NOGUEIRA = Citation(
    "Nogueira, Sechidis and Brown",
    2018,
    "On the stability of feature selection algorithms. Journal of Machine Learning Research 18(174), 1–54",
)
_ALSUKKER = Citation(
    "AlSukker, Khushaba and Al-Ani", 2010, "Enhancing the diversity of genetic algorithm for improved feature selection"
)
_NGUYEN = Citation(
    "Nguyen, Xue, Ishibuchi, Andreae and Zhang",
    2017,
    "Multiple reference points MOEA/D for feature selection. GECCO '17 Companion",
)

CITATIONS = {
    **dict.fromkeys(["mtlbo-md", "igr", "greedy", "distinct-random", "small-random"], DENIZ),
    **dict.fromkeys(["sga", "garf", "hga", "dga", "de", "bpso", "pta"], _ALSUKKER),
    **dict.fromkeys(["moead", "moead-mrps"], _NGUYEN),
    "nsga2": Citation(
        "Deb, Pratap, Agarwal and Meyarivan",
        2002,
        "A fast and elitist multiobjective genetic algorithm: NSGA-II. "
        "IEEE Transactions on Evolutionary Computation, 182–197",
    ),
    "spea2": Citation(
        "Zitzler, Laumanns and Thiele", 2001, "SPEA2: improving the strength Pareto evolutionary algorithm. Eurogen"
    ),
    "omopso": Citation(
        "Reyes Sierra and Coello Coello",
        2005,
        "Improving PSO-based multi-objective optimization using crowding, mutation and ε-dominance. Springer, 505–519",
    ),
    "moga": Citation(
        "Ahari and Nasersharif",
        2016,
        "Feature selection using multi objective genetic algorithm with support vector machine",
    ),
    "nlmoga": Citation(
        "Anusha and Sathiaseelan",
        2015,
        "Feature selection using k-means genetic algorithm for multi-objective optimization. ICRTC 2015",
    ),
    "elm": Citation(
        "Huang, Wang and Lan",
        2011,
        "Extreme learning machines: a survey. International Journal of Machine Learning and Cybernetics 2, 107–122",
    ),
}
"""By the name of a searcher, an initializer or a classifier: the paper whose description fsel follows."""
