"""NSGA-II, and two searchers that keep its survival but make their children otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fsel.pareto import crowding, dominates, ranks
from fsel.search.operators import (
    breed,
    flip_bits,
    mates,
    one_point_crossover,
    roulette,
    survivors,
    swap_one,
    uniform_crossover,
)
from fsel.search.problem import Population, Problem, Searcher
from fsel.settings import setting


def distinct_crowding(costs: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """Many subsets tie in every cost. The last of them, the newest, gets their place's crowding, and the others 0."""
    order = np.lexsort(costs.T)
    newest = order[np.append(np.diff(costs[order], axis=0).any(axis=1), True)]
    distance = np.zeros(len(costs))
    distance[newest] = crowding(costs[newest], rank[newest])
    return distance


def crowded_tournament(costs: np.ndarray, pairs: int, rng: np.random.Generator) -> np.ndarray:
    """Two rows of parents. Of two rivals, one that dominates wins, and otherwise the less crowded."""
    a, b = rng.integers(len(costs), size=(2, 2, pairs))
    distance = distinct_crowding(costs, ranks(costs))
    wins = dominates(costs[a], costs[b]) | ~dominates(costs[b], costs[a]) & (distance[a] >= distance[b])
    return np.where(wins, a, b)


@dataclass(frozen=True)
class Nsga2(Searcher):
    """The elitist non-dominated sorting genetic algorithm (Deb, Pratap, Agarwal and Meyarivan, 2002)."""

    population = 100
    spacing = staticmethod(distinct_crowding)
    crossover: float = setting(0.9, "The share of children that have two parents.", low=0, high=1)
    mutation: float = setting(1.0, "Genes flipped in a child, on average.", low=0)

    def search(self, problem: Problem, start: Population, rng: np.random.Generator) -> Iterator[Population]:
        population = survivors(start.distinct(), problem.population, self.spacing)
        while True:
            children = self.offspring(problem, population, rng)
            population = survivors((population + children).distinct(), problem.population, self.spacing)
            yield population

    def offspring(self, problem: Problem, population: Population, rng: np.random.Generator) -> Population:
        parents = crowded_tournament(population.costs, problem.population, rng)
        return problem.evaluate(breed(population.masks, parents, self.crossover, self.mutation, rng))


@dataclass(frozen=True)
class Moga(Nsga2):
    """The multi-objective GA of Ahari and Nasersharif (2016). With one objective it is their plain GA."""

    population = 50
    spacing = staticmethod(crowding)
    mutation: float = setting(0.1, "The share of children that swap one feature for another.", low=0, high=1)

    def offspring(self, problem: Problem, population: Population, rng: np.random.Generator) -> Population:
        first, second = roulette(1 / (1 + ranks(population.costs)), (2, problem.population), rng)
        second = mates(first, second, self.crossover, rng)
        children = one_point_crossover(population.masks[first], population.masks[second], rng)
        return problem.evaluate(swap_one(children, self.mutation, rng))


@dataclass(frozen=True)
class Nlmoga(Nsga2):
    """A reconstruction of FS-NLMOGA (Anusha and Sathiaseelan, 2015): NSGA-II with neighbourhood learning."""

    population = 200
    generations = 50
    crossover: float = setting(0.95, "The share of children made by crossover. The rest are mutants.", low=0, high=1)
    mutation: float = setting(0.01, "The probability that each gene of a mutant flips.", low=0, high=1)
    neighbours: int = setting(20, "One-bit neighbours tried in each generation.", low=1)

    def offspring(self, problem: Problem, population: Population, rng: np.random.Generator) -> Population:
        first, second = population.masks[crowded_tournament(population.costs, problem.population, rng)]
        crossed = rng.binomial(problem.population, self.crossover)
        children = uniform_crossover(first[:crossed], second[:crossed], rng)
        mutants = flip_bits(first[crossed:], self.mutation, rng)
        learned = self.learn(problem, population.masks[rng.integers(len(population))], rng)
        return learned + problem.evaluate(np.concatenate([children, mutants]))

    def learn(self, problem: Problem, mask: np.ndarray, rng: np.random.Generator) -> Population:
        """Of some subsets one feature away from this one, the best for each objective."""
        features = rng.choice(problem.n_features, min(self.neighbours, problem.n_features), replace=False)
        neighbours = problem.evaluate(mask ^ (features[:, None] == np.arange(problem.n_features)))
        return neighbours[neighbours.costs.argmin(axis=0)]
