"""One item: what a version's catalogue file says of it, and what has been changed since."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import orjson

from app.catalogue.values import plain, text_of

AVAILABLE = "available"
"""The attribute by which a file says so."""

NO = ("false", "0", "no")

Attributes = Mapping[str, Any]


class Item(NamedTuple):
    title: str | None = None
    available: bool = True
    attributes: Attributes = MappingProxyType({})

    @classmethod
    def of_file(cls, title: str, attributes: str) -> "Item":
        return Change(title, None, orjson.loads(attributes or "{}")).applied_to(cls())

    def attribute(self, name: str) -> Any:
        """By its plain name."""
        return value_of(name, self.attributes)

    def shown(self, names: Container[str]) -> dict[str, Any]:
        """The attributes that have these plain names."""
        return {given: value for given, value in self.attributes.items() if plain(given) in names}


@dataclass(frozen=True, slots=True)
class Change:
    """All that was ever said of an item through the service. It is stored as JSON, and None says nothing."""

    title: str | None = None
    available: bool | None = None
    attributes: Attributes = field(default_factory=dict)
    """A None here removes the attribute."""
    is_deleted: bool = False
    ignores_file: bool = False
    """Whether the item has been deleted at some time, and so started afresh."""
    is_missing: bool = False
    """Whether it is unavailable only because a complete import lacked it."""

    @classmethod
    def decode(cls, content: bytes) -> Self:
        return cls(**orjson.loads(content or b"{}"))

    def encode(self) -> bytes:
        return orjson.dumps(self)

    def then(self, later: "Change") -> "Change":
        if later.is_deleted:
            # The names stay, so that every worker goes on knowing them, however late it starts.
            return replace(later, attributes=dict.fromkeys(self.attributes))
        available = later.availability
        return Change(
            title=self.title if later.title is None else later.title,
            available=self.available if available is None else available,
            attributes=_merged(self.attributes, later.attributes),
            ignores_file=self.ignores_file,
            is_missing=self.is_missing if available is None else later.is_missing,
        )

    def applied_to(self, filed: Item) -> Item:
        merged = _merged({} if self.ignores_file else filed.attributes, self.attributes)
        attributes = {name: value for name, value in merged.items() if value is not None}
        title = filed.title if self.title is None and not self.ignores_file else self.title
        return Item(title or None, self.leaves_available(filed.available), attributes)

    def leaves_available(self, filed: bool) -> bool:
        said = self.availability
        return not self.is_deleted and ((filed or self.ignores_file) if said is None else said)

    @property
    def availability(self) -> bool | None:
        """As the field gives it, or else the attribute."""
        return availability_in(self.attributes) if self.available is None else self.available


DELETED = Change(is_deleted=True, ignores_file=True)


def value_of(name: str, attributes: Attributes) -> Any:
    """By its plain name."""
    for given in attributes:
        if plain(given) == name:
            return attributes[given]
    return None


def availability_in(attributes: Attributes) -> bool | None:
    said = value_of(AVAILABLE, attributes)
    return said if said is None or isinstance(said, bool) else text_of(said) not in NO


def _merged(earlier: Attributes, later: Attributes) -> dict[str, Any]:
    spellings = {plain(name): (name, value) for name, value in (*earlier.items(), *later.items())}
    spellings.pop(AVAILABLE, None)
    return dict(spellings.values())
