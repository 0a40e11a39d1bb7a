"""Spreads jobs over the turns of the event loop, so that a burst of them holds nothing else up for long."""

import asyncio


class Turnstile:
    def __init__(self, cost_a_turn: int) -> None:
        self._cost_a_turn, self._spent = cost_a_turn, 0
        self._line = asyncio.Lock()

    async def wait(self, cost: int) -> None:
        """In order of arrival."""
        async with self._line:
            if self._spent >= self._cost_a_turn:
                await asyncio.sleep(0)
                self._spent = 0
            self._spent += cost
