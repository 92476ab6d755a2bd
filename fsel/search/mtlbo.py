from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fsel.search.operators import flip_one, survivors, uniform_crossover
from fsel.search.problem import Population, Problem, Searcher
from fsel.settings import setting


def choose_teacher(problem: Problem, population: Population) -> int:
    """The individual nearest the ideal of one feature and no error. No dominated one can be nearest."""
    gaps = problem.normalised(population.costs)
    if "size" in problem.objectives:
        size = problem.objectives.index("size")
        gaps[:, size] = (population.costs[:, size] - 1) / max(problem.bounds[1, size] - 1, 1)
    return int((gaps * gaps).sum(axis=1).argmin())


@dataclass(frozen=True)
class Mtlbo(Searcher):
    """Multi-objective teaching-learning-based optimisation with minimum distance (Deniz and Kiziloz, 2019)."""

    population = 40
    generations = 60
    mutation: float = setting(0.02, "The share of children with one gene flipped.", low=0, high=1)

    def search(self, problem: Problem, start: Population, rng: np.random.Generator) -> Iterator[Population]:
        population = start
        while True:
            teacher = choose_teacher(problem, population)
            students = np.flatnonzero(np.arange(len(population)) != teacher) if len(population) > 1 else [teacher]
            # The teacher meets every student, and then the students meet at random.
            first, second = np.take(students, rng.integers(len(students), size=(2, problem.population)))
            first, second = np.concatenate([[teacher] * len(students), first]), np.concatenate([students, second])
            children = uniform_crossover(population.masks[first], population.masks[second], rng)
            learners = problem.evaluate(flip_one(children, self.mutation, rng))
            population = survivors((population + learners).distinct(), problem.population)
            yield population
