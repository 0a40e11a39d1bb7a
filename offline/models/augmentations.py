"""RUEL's three ways to make another view of a sequence (section 5.2.1)."""

import numpy as np
from numpy.random import Generator

MASK = -1

MASK_SHARE = 0.3
CROP_SHARE = 0.6
REORDER_SHARE = 0.3
"""The paper's gamma, eta and mu. It gives no values."""


def mask(items: np.ndarray, generator: Generator) -> np.ndarray:
    return np.where(generator.random(len(items)) < MASK_SHARE, MASK, items)


def crop(items: np.ndarray, generator: Generator) -> np.ndarray:
    return items[_stretch(len(items), CROP_SHARE, generator)]


def reorder(items: np.ndarray, generator: Generator) -> np.ndarray:
    view = items.copy()
    generator.shuffle(view[_stretch(len(items), REORDER_SHARE, generator)])
    return view


def augment(items: np.ndarray, generator: Generator) -> np.ndarray:
    return (mask, crop, reorder)[generator.integers(3)](items, generator)


def _stretch(length: int, share: float, generator: Generator) -> slice:
    size = max(1, round(share * length))
    start = generator.integers(length - size + 1)
    return slice(start, start + size)
