"""Vectors for items that the encoders never learned, made of the vectors of items that are like them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import shake_128

import numpy as np
from scipy import sparse

from app.bundle.parts import Standing
from app.engine.graph import Graph
from app.engine.knowledge import SUPPORT, Knowledge
from app.engine.overlay import Overlaid
from app.engine.runtime import SequenceEncoder
from app.learning.edges import HOP_EDGES, NEAR, counts_of, narrowed

MARK = 0.3
"""The length of a direction of the item's own, as a share of a learned vector's. It tells the item from its
lenders, so that a history that holds it retrieves others that do."""

EARLIER_WEIGHT = 1.0
"""What the version's own loan to an item counts for, beside its edges."""

UNSEEN_VISITORS = 0.1
"""What an item with no visitors is credited with, beside its lenders' visitors."""

BLANK_BIAS = -10.0
SIZE = 1.0
NORM = 0.0
POWER = 1.0
SHIFT = 0.0


@dataclass(frozen=True)
class Loan:
    rows: np.ndarray
    """[M] the borrowers."""
    ids: Sequence[str]
    weights: sparse.csr_array
    """[M, N] on each lender."""
    earlier: np.ndarray
    """[M] the weight on the borrower's stored vector."""

    @classmethod
    def from_graph(cls, graph: Graph, rows: np.ndarray, ids: Sequence[str], stored: Standing) -> "Loan":
        """From the items that visitors had near each of these. There is at least one."""
        weights = counts_of(graph.part(rows.tolist(), HOP_EDGES), NEAR, len(graph.popularity))
        has_loan = (stored.is_borrowed & ~stored.is_blank).take(rows, mode="clip") & (
            rows < len(stored.biases)
        )
        return cls(rows, ids, weights, EARLIER_WEIGHT * has_loan)

    def table(self, table: Overlaid) -> Overlaid:
        """The borrowers may be new to it, and so may lenders that are borrowers too."""
        weights, lenders = narrowed(self.weights)
        has_vector = lenders < len(table)
        lent = weights[:, has_vector] @ table.take(lenders[has_vector])
        lent_weight, width = weights @ has_vector, lent.shape[1]

        mean = lent / lent_weight.clip(1e-9)[:, None]
        length = np.linalg.norm(table.stored[:: 1 + len(table.stored) // 1_000], axis=1).mean()
        borrowed = SIZE * mean * (
            length / np.linalg.norm(mean, axis=1, keepdims=True).clip(1e-9)
        ) ** NORM + MARK * length * _directions(self.ids, width)
        kept = (self.earlier / (self.earlier + lent_weight).clip(1e-9))[:, None]
        vectors = kept * table.stored.take(self.rows, axis=0, mode="clip") + (1 - kept) * borrowed
        return table.with_rows(self.rows, vectors.astype(np.float32))

    def standing(self, standing: Standing, stored: Standing, popularity: np.ndarray) -> Standing:
        """A borrowed vector says that an item is as likely as its lenders. Its visitors say how much less."""
        visitors, total = popularity[:, 0] + UNSEEN_VISITORS, self.weights.sum(axis=1)
        gaps = np.log(visitors[self.rows]) - self.weights @ np.log(visitors) / total.clip(1e-9)
        unlent = np.where(self.earlier, stored.biases.take(self.rows, mode="clip"), BLANK_BIAS)
        is_attested = (total > 0) & (visitors[self.rows] >= SUPPORT)
        changes = {
            "is_borrowed": True,
            "is_blank": (self.earlier == 0) & (self.weights @ ~standing.is_blank == 0) & ~is_attested,
            "biases": np.where(total, POWER * gaps.clip(max=0) + SHIFT, unlent),
        }
        arrays = {name: getattr(standing, name).copy() for name in changes}
        for name, values in changes.items():
            arrays[name][self.rows] = values
        return replace(standing, **arrays)


def borrow_from_graph(known: Knowledge, rows: np.ndarray, stored: Standing) -> Knowledge:
    """The same knowledge, with these items made afresh of their neighbours. `stored` is the version's."""
    if not len(rows):
        return known
    loan = Loan.from_graph(known.graph, rows, [known.names.id(row) for row in rows.tolist()], stored)

    def lend(encoder: SequenceEncoder) -> SequenceEncoder:
        targets = loan.table(encoder.targets) if encoder.targets else None
        return replace(encoder, vectors=loan.table(encoder.vectors), targets=targets)

    standing = loan.standing(known.standing, stored, known.graph.popularity)
    return replace(known, ruel=lend(known.ruel), issr=lend(known.issr), standing=standing)


def _directions(ids: Sequence[str], width: int) -> np.ndarray:
    """[ids, width] of unit length. They follow from the ids, so every worker and version has the same."""
    bits = np.frombuffer(b"".join(shake_128(id.encode()).digest(width) for id in ids), np.int8)
    return np.where(bits < 0, -1, 1).reshape(-1, width) / width**0.5
