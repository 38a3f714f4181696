"""Connections: each has a session, and none can hold up the others."""

import asyncio
from contextlib import suppress
from typing import cast
from urllib.parse import urlsplit

from wyoming.event import async_read_event, async_write_event

from popword.errors import PopwordError
from popword.serving.session import Service, Session

MOST_CLIENTS, MOST_BYTES, PATIENCE_SECONDS = 500, 1 << 20, 60


class _Limited:
    """The package would read as many bytes as a header names."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, count: int) -> bytes:
        if count > MOST_BYTES:
            raise OverflowError(f"an event has at most {MOST_BYTES >> 20} MB")
        return await self._reader.readexactly(count)


def address_of(uri: str) -> tuple[str, int]:
    """With no host, it is this computer alone."""
    with suppress(ValueError):
        if (parts := urlsplit(uri)).scheme == "tcp" and parts.port is not None:
            return parts.hostname or "127.0.0.1", parts.port
    raise PopwordError(f"{uri} is not like tcp://127.0.0.1:10400")


async def start(service: Service, uri: str, patience: float = PATIENCE_SECONDS) -> asyncio.Server:
    for name, each in service.models.items():
        if not each.rom.wake_phrases and not each.rom.grammar:
            raise PopwordError(f"{name} has no wake phrase and no grammar, so nothing to serve")
    places = asyncio.Semaphore(MOST_CLIENTS)

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        session = Session(service, writer.get_extra_info("peername")[0])
        limited = cast(asyncio.StreamReader, _Limited(reader))
        while True:
            async with asyncio.timeout(patience):
                if not (event := await async_read_event(limited)):
                    return
                for answer in await session.answer(event):
                    await async_write_event(answer.event(), writer)
            await asyncio.sleep(0)  # reading does not yield while a flood fills the buffer

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            if places.locked():
                raise OverflowError(f"there are {MOST_CLIENTS} already")
            async with places:
                await converse(reader, writer)
            writer.close()
        except (ConnectionError, asyncio.CancelledError):
            writer.transport.abort()
        except Exception as error:  # rubbish fails in the package in many ways
            cause = "it stalled" if isinstance(error, TimeoutError) else repr(error)[:200]
            service.tell(f"Dropped a client: {cause}")
            writer.transport.abort()

    return await asyncio.start_server(connected, *address_of(uri), backlog=MOST_CLIENTS)
