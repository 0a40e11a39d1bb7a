"""How fast a caller without a key may send, and which address it really has."""

import math
from collections import OrderedDict
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

BURST_SECONDS = 10
"""A sender may run this far ahead of its rate, as a page that loads many widgets does."""

MAX_SENDERS = 100_000
"""Bounds the memory of a limiter. The senders forgotten first are those that have been quiet longest."""

Networks = Sequence[IPv4Network | IPv6Network]


class RateLimiter:
    """Remembers, for each sender, the time by which its rate will have paid for all that it sent."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._paid_by: OrderedDict[str, float] = OrderedDict()

    def wait(self, sender: str, now: float) -> int:
        """The whole seconds until this sender may send again, or 0."""
        return max(0, math.ceil(self._paid_by.get(sender, now) - now - BURST_SECONDS))

    def charge(self, sender: str, cost: int, now: float) -> None:
        self._paid_by[sender] = max(now, self._paid_by.pop(sender, now)) + cost / self._rate
        if len(self._paid_by) > MAX_SENDERS:
            self._paid_by.popitem(last=False)


def is_trusted(hop: str, proxies: Networks) -> bool:
    address = _parse(hop)
    return address is not None and any(address in network for network in proxies)


def client_address(peer: str, forwarded_for: Sequence[str], proxies: Networks) -> str:
    """The nearest hop that is not a trusted proxy. Anything further back is only that hop's claim."""
    hops = [hop.strip() for header in forwarded_for for hop in header.split(",") if hop.strip()]
    client = peer
    while hops and is_trusted(client, proxies):
        client = hops.pop()
    address = _parse(client)
    if isinstance(address, IPv6Address):
        # One subscriber commonly has a whole /64 to choose from.
        return str(IPv6Network((int(address), 64), strict=False))
    return str(address or peer)


def _parse(hop: str) -> IPv4Address | IPv6Address | None:
    """Reads an address, also with the port that some proxies add."""
    if hop.startswith("["):
        hop = hop[1:].partition("]")[0]
    elif hop.count(":") == 1:
        hop = hop.partition(":")[0]
    try:
        address = ip_address(hop)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
