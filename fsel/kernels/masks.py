"""Bookkeeping on subsets that would cost a Python loop per individual."""

import numpy as np

from fsel.kernels.jit import entry


@entry
def fit_sizes(masks: np.ndarray, low: int, high: int, state: int) -> int:
    """Add or drop features at random until each mask has `low` to `high` of them. Returns the largest size."""
    largest = 0
    for mask in masks:
        size = 0
        for j in range(len(mask)):
            size += mask[j]
        wanted = min(max(size, low), high)
        largest, dropping = max(largest, wanted), size > wanted
        flips, candidates = abs(size - wanted), size if dropping else len(mask) - size
        guessing, j = candidates > len(mask) // 4 + flips, 0  # where many guesses hit, they beat a scan
        while flips:
            state = state * 0x5851F42D4C957F2D + 0x14057B7EF767814F
            draw = (state >> 32) & 0xFFFFFFFF
            if guessing:
                j = draw * len(mask) >> 32
            if mask[j] == dropping:
                if guessing or draw * candidates >> 32 < flips:
                    mask[j], flips = not dropping, flips - 1
                candidates -= 1
            j += 1
    return largest


@entry
def list_features(masks: np.ndarray, out: np.ndarray) -> None:
    """Write each mask's features at the start of its row of `out`."""
    for row in range(len(masks)):
        size = 0
        for j in range(masks.shape[1]):
            if masks[row, j]:
                out[row, size] = j
                size += 1
