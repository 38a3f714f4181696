"""Keeps a recognizer in step with a house."""

import asyncio
import multiprocessing
import signal
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from popword.home_assistant.client import HomeAssistant
from popword.home_assistant.house import House
from popword.rom.image import Rom


def _built(house: House, options: Mapping[str, Any]) -> tuple[Rom, list[str]]:
    from popword.building.entry import build  # so that only the builder's process loads it

    built = build(home_assistant=house, **options)
    return built.rom, built.warnings


class Follower:
    """`options` are those of `build`, and `use` is given each ROM."""

    def __init__(
        self,
        home: HomeAssistant,
        options: Mapping[str, Any],
        use: Callable[[Rom], object],
        tell: Callable[[str], object],
    ) -> None:
        self._home, self._options, self._use, self._tell = home, options, use, tell
        self._house: House | None = None
        self._warned = set[str]()

    async def _build(self, house: House) -> None:
        """In a process of its own, so that the clients go on being served."""
        if house == self._house:
            return
        self._house, context = house, multiprocessing.get_context("spawn")
        pool = ProcessPoolExecutor(1, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
        try:
            rom, warnings = await asyncio.wrap_future(pool.submit(_built, house, self._options))
        finally:
            pool.shutdown(wait=False)
        for each in (each for each in warnings if each not in self._warned):
            self._tell(f"warning: {each}")
        self._warned = set(warnings)
        self._use(rom)
        self._tell(f"Built for {len(house.names)} names and {len(house.triggers)} triggers.")

    async def start(self) -> None:
        await self._build(await asyncio.to_thread(self._home.house))

    async def follow(self) -> None:
        async def seen(house: House) -> None:
            try:
                await self._build(house)
            except Exception as error:  # whatever went wrong in that process, serving goes on
                self._tell(f"The house stays as it was, since {error}")

        await self._home.follow(seen, self._tell)
