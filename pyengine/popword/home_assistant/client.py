"""Reads a house over Home Assistant's websocket API, and follows its changes."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

from popword.errors import PopwordError
from popword.files import PathLike
from popword.home_assistant.house import House, Registries, house_of

try:
    import aiohttp
    from hass_client import HomeAssistantClient, exceptions
except ImportError as error:
    raise PopwordError('that needs an extra: pip install ".[home-assistant]"') from error

TOKEN_VARIABLE = "HASS_TOKEN"
PATIENCE_SECONDS, SETTLING_SECONDS, RETRY_SECONDS = 10, 1, 10
_REREAD_SECONDS = 120  # no event tells of an entity that is in no registry
_MOST_BYTES = 64 << 20
_CHANGES = (
    *(f"{each}_registry_updated" for each in ("entity", "device", "area", "floor")),
    *("automation_reloaded", "core_config_updated", "homeassistant_started"),
)


def _websocket_url(url: str) -> str:
    """Of an address as a browser shows it. That of a websocket is taken as it is."""
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.username or parts.password:
            raise PopwordError(f"give the token in {TOKEN_VARIABLE}, and not in the address")
        if parts.hostname and parts.port != 0 and parts.scheme in ("http", "https", "ws", "wss"):
            path = parts.path.rstrip("/") if parts.scheme.startswith("ws") else ""
            return (
                f"{parts.scheme.replace('http', 'ws')}://{parts.netloc}{path or '/api/websocket'}"
            )
    raise PopwordError("Home Assistant's address is like http://homeassistant.local:8123")


def _token(file: PathLike | None) -> str:
    try:
        content = Path(file).read_bytes() if file else os.getenv(TOKEN_VARIABLE, "").encode()
        token = content.decode(json.detect_encoding(content)).strip()
    except (OSError, UnicodeError) as error:
        # Not with its name, which might be the token itself, given by mistake.
        cause = error.strerror if isinstance(error, OSError) else "It is not text"
        raise PopwordError(f"the token's file cannot be read: {cause}") from None
    if not token:
        raise PopwordError(
            "Home Assistant needs a long-lived access token, from the Security tab of your "
            f"profile there. Put it into {TOKEN_VARIABLE}, or into a file that --token-file names"
        )
    return token


@dataclass(frozen=True)
class HomeAssistant:
    """`url` is that of its websocket."""

    url: str
    token: str = field(repr=False)

    @classmethod
    def at(cls, url: str, token_file: PathLike | None = None) -> "HomeAssistant":
        return cls(_websocket_url(url), _token(token_file))

    def _refusal(self, error: BaseException) -> PopwordError:
        where = f"Home Assistant at {urlsplit(self.url).netloc}"
        if isinstance(error, exceptions.AuthenticationFailed):
            return PopwordError(f"{where} refused the token. Make a new one in your profile there")
        if isinstance(error, exceptions.FailedCommand):
            return PopwordError(
                f"{where} refused a request: {error}. It needs an administrator's token, and Assist"
            )
        if isinstance(error, exceptions.InvalidState):
            return PopwordError(f"{where} is starting or stopping. Try again in a moment")
        if isinstance(error, exceptions.ConnectionFailedDueToLargeMessage):
            return PopwordError(f"the house is too large: {where} sent over {_MOST_BYTES >> 20} MB")
        if isinstance(error.__cause__, aiohttp.ClientSSLError):
            return PopwordError(f"{where} has no certificate that this computer trusts")
        if isinstance(error, TimeoutError) or isinstance(error.__cause__, OSError):
            return PopwordError(f"{where} does not answer. Check the address and its port")
        return PopwordError(f"there is no {where}: it hung up, or answered as something else")

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[HomeAssistantClient]:
        async def redirected(*_: Any) -> NoReturn:
            raise PopwordError(
                "that address leads on to another, where no token is sent. Give that"
            )

        (trace := aiohttp.TraceConfig()).on_request_redirect.append(redirected)
        try:
            async with aiohttp.ClientSession(trace_configs=[trace]) as session:
                client = HomeAssistantClient(self.url, self.token, session, _MOST_BYTES)
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await client.connect()
                async with asyncio.TaskGroup() as tasks:
                    listening = tasks.create_task(_listen(client))
                    yield client
                    listening.cancel()
        except* (
            exceptions.BaseHassClientError,
            OSError,
            LookupError,
            TypeError,
            ValueError,
        ) as own:
            raise self._refusal(own.exceptions[0]) from None

    def house(self) -> House:
        async def read() -> House:
            async with self._connected() as client:
                return await _read(client)

        with ThreadPoolExecutor(1) as thread:  # the caller's may have a loop, as a notebook's has
            return thread.submit(asyncio.run, read()).result()

    async def follow(
        self, seen: Callable[[House], Awaitable[None]], tell: Callable[[str], object]
    ) -> None:
        """Calls `seen` after each change, for ever. `tell` hears once of each outage."""
        changed, fault = asyncio.Event(), ""
        task = asyncio.current_task()
        while task and not task.cancelling():  # a connection's fault may have hidden the cancelling
            try:
                async with self._connected() as client:
                    for kind in _CHANGES:
                        await client.subscribe_events(lambda _: changed.set(), kind)
                    while True:
                        changed.clear()
                        await seen(await _read(client))
                        fault = ""
                        with suppress(TimeoutError):
                            async with asyncio.timeout(_REREAD_SECONDS):
                                await changed.wait()
                        await asyncio.sleep(SETTLING_SECONDS)
            except PopwordError as error:
                if fault != (fault := str(error)):
                    tell(f"The house stays as it was, since {error}")
                await asyncio.sleep(0 if task.cancelling() else RETRY_SECONDS)


async def _listen(client: HomeAssistantClient) -> NoReturn:
    await client.start_listening()
    raise exceptions.NotConnected


async def _read(client: HomeAssistantClient) -> House:
    async def ask(command: str, **more: Any) -> Any:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await client.send_command(command, **more)

    config = await ask("get_config")
    if config.get("state", "RUNNING") != "RUNNING":  # most entities would be missing
        raise exceptions.InvalidState
    exposed = (await ask("homeassistant/expose_entity/list"))["exposed_entities"]
    ids = [key for key, assistants in exposed.items() if assistants.get("conversation")]
    entries = await ask("config/entity_registry/get_entries", entity_ids=ids)
    lists = [await ask(f"config/{each}_registry/list") for each in ("device", "area", "floor")]
    known = Registries({key: entries.get(key) for key in ids}, await ask("get_states"), *lists)
    triggers = (await ask("conversation/sentences/list"))["trigger_sentences"]
    return house_of(config["language"], known, triggers)
