"""Keeping count of how many of a page's items hold each value of the capped attributes."""

from collections import Counter
from collections.abc import Sequence

from app.catalogue.conditions import Test
from app.catalogue.values import members, text_of
from app.engine.choice import Choice
from app.engine.offer import Offer
from app.engine.rules import Cap


class Tally:
    def __init__(self, offer: Offer, caps: Sequence[Cap]) -> None:
        self._offer = offer
        self._counts = [(cap, Counter[str]()) for cap in caps]

    def takes(self, row: int) -> bool:
        """Counts the item in, unless that would break a cap."""
        if not self._counts:
            return True
        item = self._offer.item(row)
        held = [set(map(text_of, members(item.attribute(cap.attribute)))) for cap, _ in self._counts]
        pairs = list(zip(self._counts, held, strict=True))
        if any(counts[value] >= cap.most for (cap, counts), values in pairs for value in values):
            return False
        for (_, counts), values in pairs:
            counts.update(values)
        return True

    def still_open(self, among: Choice) -> Choice:
        """Without the rows that it would not take now."""
        for cap, counts in self._counts:
            if full := tuple(value for value, count in counts.items() if count >= cap.most):
                among = Choice(among.flags & ~self._offer.passes(Test(cap.attribute, "in", full)))
        return among
