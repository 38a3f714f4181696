"""What followed a wake phrase, kept for the request for a transcript that comes next.

A detection comes a third of a second after its phrase. Home Assistant does not send that audio
again, so a command that follows at once would lose its start.
"""

import time
from dataclasses import dataclass, field

from popword.audio.reading import Samples

_KEPT_SECONDS = 1.0


@dataclass(eq=False)
class Tail:
    """The connection that woke goes on adding to `blocks`."""

    peer: str
    blocks: list[Samples]
    made: float = field(default_factory=time.monotonic)

    @property
    def fresh(self) -> bool:
        return time.monotonic() < self.made + _KEPT_SECONDS


class Handover:
    def __init__(self) -> None:
        self._tails = list[Tail]()

    def leave(self, tail: Tail) -> None:
        self._tails = [*(each for each in self._tails if each.fresh), tail]

    def take(self, peer: str) -> list[Samples]:
        """Nothing if two satellites of that host have woken, since it cannot be told which asks."""
        own = [each for each in self._tails if each.fresh and each.peer == peer]
        self._tails = [each for each in self._tails if each.fresh and each.peer != peer]
        return list(own[0].blocks) if len(own) == 1 else []
