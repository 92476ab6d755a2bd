"""Subsets as real genes from 0 to 1, for searchers made for continuous spaces. A high gene selects its feature."""

import numpy as np

from fsel.search.operators import mutation_sites
from fsel.search.problem import Population, Problem

THRESHOLD = np.float32(0.6)
DISTRIBUTION_INDEX = 20


def to_genes(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random genes on the matching side of the threshold."""
    draws = rng.random(masks.shape, np.float32) * np.float32(0.999)  # clear of it, even after rounding
    return np.where(masks, 1 - draws * (1 - THRESHOLD), draws * THRESHOLD)


def evaluate_genes(
    problem: Problem, genes: np.ndarray, rng: np.random.Generator, repaired: np.ndarray | None = None
) -> Population:
    """Score the genes' subsets, or these `repaired` ones. Every repair is written back to the genes."""
    masks = genes > THRESHOLD
    population = problem.evaluate(masks if repaired is None else repaired)
    changed = np.flatnonzero(population.masks != masks)
    if len(changed):
        genes.put(changed, to_genes(population.masks.take(changed), rng))
    return population


def polynomial_mutation(genes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Nudge one gene of each row on average, and bring all genes back within 0 and 1, in place."""
    sites = mutation_sites(genes.shape, 1 / genes.shape[1], rng)
    draws = rng.uniform(-1, 1, len(sites))
    genes.flat[sites] += np.copysign(1 - np.abs(draws) ** (1 / (DISTRIBUTION_INDEX + 1)), draws)
    return genes.clip(0, 1, out=genes)
