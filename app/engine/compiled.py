"""Compiling the loops that NumPy would take several passes, or several calls, to do."""

from collections.abc import Callable
from inspect import signature
from typing import Annotated, Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types

Function = TypeVar("Function", bound=Callable[..., Any])

Rows = Annotated[np.ndarray, types.Array(types.int64, 1, "C", readonly=True)]
NarrowRows = Annotated[np.ndarray, types.Array(types.int32, 1, "C", readonly=True)]
Flags = Annotated[np.ndarray, types.Array(types.bool_, 1, "C", readonly=True)]
Vector = Annotated[np.ndarray, types.Array(types.float32, 1, "C", readonly=True)]
Matrix = Annotated[np.ndarray, types.Array(types.float32, 2, "C", readonly=True)]
WritableMatrix = Annotated[np.ndarray, types.Array(types.float32, 2, "C")]
Count = Annotated[int, types.int64]
Flag = Annotated[bool, types.bool_]

OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "boundscheck": True}
"""Sums may be reordered and divisions go unchecked, so that loops vectorise. NaN keeps its meaning."""


def compiled(function: Function) -> Function:
    """For exactly the annotated types, at import, so that no request waits for the compiler.

    The code is kept on disk until the function's file changes, so it should use nothing of another file's.
    """
    kinds = tuple(each.annotation.__metadata__[0] for each in signature(function).parameters.values())
    return cast(Function, numba.njit([kinds], cache=True, **OPTIONS)(function))


def inlined(function: Function) -> Function:
    """For what only compiled functions call."""
    return numba.njit(inline="always", **OPTIONS)(function)


def wide(rows: np.ndarray) -> Rows:
    return np.ascontiguousarray(rows, np.int64).ravel()
