"""What a version holds. Each field is a file or folder of its name, so renaming one changes the format.

A field that is None has no file.

The vocabulary has N items. Before format 3, further rows followed for items that had no events.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import faiss
import numpy as np

from app.bundle.manifest import Manifest
from app.bundle.strings import Strings
from app.bundle.vocabulary import Vocabulary

NO_TIME = np.iinfo(np.int64).min
NOBODY = 0
STATE_SCALE = 127


@dataclass(frozen=True)
class Catalogue:
    """By row of the vocabulary; empty where the catalogue file says nothing."""

    titles: Strings
    attributes: Strings
    """JSON objects."""


@dataclass(frozen=True)
class Users:
    """A learned vector for each visitor in training."""

    owners: np.ndarray
    """Sorted, as `owner_hash` gives them."""
    vectors: np.ndarray


@dataclass(frozen=True)
class Encoder:
    graph: bytes
    """ONNX: `vectors` [B, L, d], padded on the right, and the `last` real position [B], to states [B, d]."""
    vectors: np.ndarray
    """[N, d]"""
    targets: np.ndarray | None = None
    """[N, d] what states are scored against, if that is not `vectors`."""
    users: Users | None = None
    """If there are any, the graph also takes `user` [B, d], which is zero for a visitor who has none."""
    index: faiss.Index | None = None
    """Of a large catalogue, since format 5. A key is an item's scored vector, its bias, and then zeros."""


@dataclass(frozen=True)
class Standing:
    """[N] arrays on the items that the encoders never learned. All are zero for the others."""

    is_borrowed: np.ndarray
    """Its vectors are made of other items'."""
    is_blank: np.ndarray
    """It has had nothing to borrow from, so it says nothing in a history."""
    is_unlisted: np.ndarray
    """Only posted events vouch for it."""
    biases: np.ndarray
    """Added to its logits, as it is less well known than the items that it borrows from."""

    @classmethod
    def of_trained(cls, count: int) -> "Standing":
        return cls(*(np.zeros(count, kind) for kind in (bool, bool, bool, np.float32)))

    def extended(self, is_unlisted: np.ndarray) -> "Standing":
        """With more items, which are yet to borrow."""
        new = np.ones_like(is_unlisted)
        return Standing(
            np.r_[self.is_borrowed, new],
            np.r_[self.is_blank, new],
            np.r_[self.is_unlisted, is_unlisted],
            np.pad(self.biases, (0, len(new))),
        )


@dataclass(frozen=True)
class Tested:
    """The remembered rows that validation held out, and how well `blend` foresaw each one's item."""

    rows: np.ndarray
    ndcg: np.ndarray
    """[rows, 2] from the whole history, and from its latest item alone."""


@dataclass(frozen=True)
class Memory:
    """Remembered browsing, a row for each position. A sequence's rows are consecutive."""

    index: faiss.Index
    """Finds rows by the inner product of their unit-length states."""
    states: np.ndarray
    """[rows, d] int8: unit-length states times STATE_SCALE."""
    items: np.ndarray
    timestamps: np.ndarray
    """Microseconds since the epoch, or NO_TIME."""
    owners: np.ndarray
    """As `owner_hash` gives them, or NOBODY where a deleted visitor was purged.

    Such a row keeps its place, with item 0, NO_TIME and a state of zeros, and is not in the index.
    """
    tested: Tested | None = None
    """Since format 4. A refresh that moves the rows leaves it to the version that was trained."""


@dataclass(frozen=True)
class ItemGraph:
    """Item `i` has its strongest edges at `bounds[i]:bounds[i + 1]`.

    An edge has three counts: of visitors who went straight from one item to the other; of visitors who had
    both close together, weighted by how close; and of the latter again, passed on through a third item.
    Format 1 lacks the last column of `counts`, `totals` and `popularity`.
    """

    bounds: np.ndarray
    neighbours: np.ndarray
    counts: np.ndarray
    """[edges, 3]"""
    totals: np.ndarray
    """[N, 3] the sums over an item's edges, with the direct ones that are too weak to keep."""
    popularity: np.ndarray
    """[N, 3] visitors: all; with older ones counting for less; and by how near their sequence's end."""
    trained_totals: np.ndarray | None = None
    """The `totals` as training left them, in a version that has been refreshed since."""


@dataclass(frozen=True)
class Histories:
    """The training users' events. User `u` has those at `bounds[u]:bounds[u + 1]`, oldest first."""

    user_ids: Strings
    bounds: np.ndarray
    items: np.ndarray
    timestamps: np.ndarray
    """Microseconds since the epoch, or NO_TIME."""
    types: np.ndarray
    """Indexes into `type_names`."""
    type_names: Strings


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    vocabulary: Vocabulary
    catalogue: Catalogue
    ruel: Encoder
    issr: Encoder
    memory: Memory
    graph: ItemGraph
    selector: bytes
    """ONNX: RUEL's attentive selector and predictor."""
    head: bytes
    """ONNX: the blend's candidates' features to their scores."""
    histories: Histories
    standing: Standing | None = None
    """Since format 3."""

    def user_histories(self) -> Iterator[tuple[str, list[tuple[str, int | None, str]]]]:
        """Each training user's id, and the item id, timestamp and type of each of their events."""
        stored = self.histories
        ids = self.vocabulary.ids(range(stored.items.max(initial=0) + 1))
        types = list(stored.type_names)
        for user in range(len(stored.user_ids)):
            own = slice(*stored.bounds[user : user + 2])
            events = zip(
                *(a[own].tolist() for a in (stored.items, stored.timestamps, stored.types)), strict=True
            )
            yield (
                stored.user_ids[user],
                [(ids[i], None if t == NO_TIME else t, types[k]) for i, t, k in events],
            )
