"""Particle swarms. A particle is drawn towards the best place it has been, and towards a leader."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from fsel.pareto import crowding, dominates, non_dominated
from fsel.search.genes import evaluate_genes, to_genes
from fsel.search.operators import mutation_sites, padded, tournament
from fsel.search.problem import Population, Problem, Searcher
from fsel.settings import setting


def choose_leaders(costs: np.ndarray, most: int) -> np.ndarray:
    """The rows of the front, the least crowded first."""
    front = np.flatnonzero(non_dominated(costs))
    return front[np.argsort(-crowding(costs[front], np.zeros(len(front), int)), kind="stable")[:most]]


@dataclass(frozen=True)
class Omopso(Searcher):
    """Multi-objective PSO with crowding and mutation (Reyes Sierra and Coello Coello, 2005)."""

    population = 100
    perturbation: float = setting(0.5, "The reach of the two mutations.", low=0, high=10)

    def search(self, problem: Problem, start: Population, rng: np.random.Generator) -> Iterator[Population]:
        swarm = padded(start, problem, rng)
        position = to_genes(swarm.masks, rng)
        velocity, best, best_costs = np.zeros_like(position), position.copy(), swarm.costs.copy()
        leaders, leader_costs = position[:0], swarm.costs[:0]
        for generation in count():
            leaders, leader_costs = np.concatenate([leaders, position]), np.concatenate([leader_costs, swarm.costs])
            kept = choose_leaders(leader_costs, len(swarm))
            leaders, leader_costs = leaders[kept], leader_costs[kept]

            leader = leaders[tournament(len(leaders), len(swarm), rng)]
            w, c1, c2, r1, r2 = rng.random((5, len(swarm), 1), np.float32)
            velocity *= 0.1 + 0.4 * w
            velocity += (1.5 + c1 / 2) * r1 * (best - position) + (1.5 + c2 / 2) * r2 * (leader - position)
            flown = position + velocity
            position = flown.clip(0, 1)
            np.negative(velocity, out=velocity, where=position != flown)  # it bounces off the walls
            self.mutate(position, min(generation / problem.generations, 1), rng)
            swarm = evaluate_genes(problem, position, rng)

            moved_on = ~dominates(best_costs, swarm.costs)
            best[moved_on], best_costs[moved_on] = position[moved_on], swarm.costs[moved_on]
            yield swarm

    def mutate(self, position: np.ndarray, progress: float, rng: np.random.Generator) -> None:
        """A third of the swarm is left alone, a third mutates uniformly, and a third ever less as the run goes on."""
        sites = mutation_sites(position.shape, 1 / position.shape[1], rng)
        third, genes = sites // position.shape[1] % 3, position.take(sites)
        draws, side = rng.random((2, len(sites)))
        uniform = (draws - 0.5) * self.perturbation
        shrinking = ((side < 0.5) - genes) * (1 - draws ** ((1 - progress) ** self.perturbation))
        position.put(sites, (genes + third.choose([0, uniform, shrinking])).clip(0, 1))


@dataclass(frozen=True)
class Bpso(Searcher):
    """Binary PSO as in AlSukker, Khushaba and Al-Ani (2010), equations 4 to 6, held to a fixed size."""

    generations = 200
    fixed_size = True
    inertia: float = setting(1.0, "How much of its velocity a particle keeps.", low=0, high=2)
    cognitive: float = setting(2.0, "The pull towards a particle's own best subset.", low=0, high=100)
    social: float = setting(2.0, "The pull towards the swarm's best subset.", low=0, high=100)
    max_velocity: float = setting(6.0, "The limit of a velocity, either way.", low=0, high=50)

    def search(self, problem: Problem, start: Population, rng: np.random.Generator) -> Iterator[Population]:
        swarm = padded(start, problem, rng)
        best, best_errors = swarm.masks.copy(), problem.errors(swarm.ids)
        velocity = 2 * rng.random(best.shape, np.float32) - 1
        while True:
            velocity *= self.inertia
            for pull, target in ((self.cognitive, best), (self.social, best[best_errors.argmin()])):
                # Only the few genes that differ from the target feel any pull.
                sites = np.flatnonzero(target != swarm.masks)
                velocity.ravel()[sites] += np.where(swarm.masks.take(sites), -pull, pull) * rng.random(len(sites))
            velocity.clip(-self.max_velocity, self.max_velocity, out=velocity)
            swarm = problem.evaluate(self.positions(velocity, problem.max_size, rng))

            errors = problem.errors(swarm.ids)
            better = errors < best_errors
            best[better], best_errors[better] = swarm.masks[better], errors[better]
            yield swarm

    @staticmethod
    def positions(velocity: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
        """The `size` features whose probability most exceeds a uniform draw."""
        shortfall = rng.random(velocity.shape, np.float32) - 1 / (1 + np.exp(-velocity))
        return shortfall <= np.partition(shortfall, size - 1)[:, size - 1, None]
