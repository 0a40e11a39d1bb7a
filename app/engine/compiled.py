"""Compiling the loops that NumPy would take several passes, or several calls, to do."""

from collections.abc import Callable
from inspect import signature
from typing import Annotated, Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types

Function = TypeVar("Function", bound=Callable[..., Any])

Rows = Annotated[np.ndarray, types.Array(types.int64, 1, "C", readonly=True)]
RowMatrix = Annotated[np.ndarray, types.Array(types.int64, 2, "C", readonly=True)]
NarrowRows = Annotated[np.ndarray, types.Array(types.int32, 1, "C", readonly=True)]
Flags = Annotated[np.ndarray, types.Array(types.bool_, 1, "C", readonly=True)]
Vector = Annotated[np.ndarray, types.Array(types.float32, 1, "C", readonly=True)]
Matrix = Annotated[np.ndarray, types.Array(types.float32, 2, "C", readonly=True)]
WritableMatrix = Annotated[np.ndarray, types.Array(types.float32, 2, "C")]
Count = Annotated[int, types.int64]
Number = Annotated[float, types.float64]

OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
"""Sums may be reordered and divisions go unchecked, so that loops vectorise. NaN keeps its meaning."""


def compiled(function: Function) -> Function:
    """For exactly the annotated types, at import, so that no request waits for the compiler.

    The code is kept on disk until the function's own file changes, whatever it takes from other files.
    """
    kinds = tuple(each.annotation.__metadata__[0] for each in signature(function).parameters.values())
    try:
        return cast(Function, numba.njit([kinds], cache=True, boundscheck=True, **OPTIONS)(function))
    except RuntimeError:  # No folder can be written to, so each process compiles for itself.
        return cast(Function, numba.njit([kinds], boundscheck=True, **OPTIONS)(function))


def inlined(function: Function) -> Function:
    """For what only compiled functions call."""
    return numba.njit(inline="always", **OPTIONS)(function)


def unchecked(function: Function) -> Function:
    """For an inner loop over whole arrays, which would not vectorise if its indexes were checked."""
    return cast(Function, numba.njit(**OPTIONS)(function))


@unchecked
def dot(one: np.ndarray, other: np.ndarray) -> np.float32:
    total = np.float32(0)
    for place in range(min(len(one), len(other))):
        total += one[place] * other[place]
    return total


@unchecked
def add_scaled(total: np.ndarray, vector: np.ndarray, scale: float) -> None:
    for place in range(min(len(total), len(vector))):
        total[place] += np.float32(scale) * vector[place]


def wide(rows: np.ndarray) -> Rows:
    return rows.astype(np.int64, copy=False).ravel()
