"""`serve`: the models, the server, and its announcement on the network."""

import asyncio
import ipaddress
import signal
import socket
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from popword.errors import PopwordError
from popword.files import PathLike
from popword.rom.image import Rom, RomLike
from popword.rom.tuning import tune
from popword.runtime.recognizer import DEFAULT_SENSITIVITY, Recognizer
from popword.serving.fallback import Fallback
from popword.serving.server import address_of, start
from popword.serving.session import Service

DEFAULT_URI = "tcp://127.0.0.1:10400"
_HOUSE = "house"


async def _announce(server: asyncio.Server, tell: Callable[[str], object]) -> None:
    """So that Home Assistant offers to add it, unless only this computer can reach it."""
    addresses = [ipaddress.ip_address(each.getsockname()[0]) for each in server.sockets]
    if not (
        open_ones := [each for each in addresses if not each.is_loopback and each.version == 4]
    ):
        return
    try:
        from wyoming.zeroconf import HomeAssistantZeroconf

        host = None if open_ones[0].is_unspecified else str(open_ones[0])
        port, computer = server.sockets[0].getsockname()[1], socket.gethostname().partition(".")[0]
        await HomeAssistantZeroconf(port, f"popword-{computer[:40]}-{port}", host).register_server()
        tell("Announced by zeroconf.")
    except (
        Exception
    ) as error:  # with no library, no network or a name that is taken, it still serves
        tell(f"Not announced by zeroconf, so add it by its address: {error!r}")


def _stop_on_signals() -> None:
    """A KeyboardInterrupt could come up inside any library's task, and be lost there."""
    task = asyncio.current_task()
    for each in signal.SIGINT, signal.SIGTERM:
        if task and signal.getsignal(each) != signal.SIG_IGN:
            with suppress(NotImplementedError, RuntimeError):  # on Windows, and in another thread
                task.get_loop().add_signal_handler(each, task.cancel)


def _fallback(uri: str | None, own: str) -> Fallback | None:
    if uri is None:
        return None
    (host, port), (own_host, own_port) = address_of(uri), address_of(own)
    if port == own_port and host in (own_host, "127.0.0.1", "localhost"):
        raise PopwordError("the fallback must be another service than this one")
    return Fallback(host, port)


def serve(
    roms: Iterable[PathLike] = (),
    *,
    uri: str = DEFAULT_URI,
    home_assistant: str | None = None,
    token_file: PathLike | None = None,
    wake: Iterable[str] = (),
    all_sentences: bool = False,
    fallback: str | None = None,
    sensitivity: int = DEFAULT_SENSITIVITY,
    sensitivities: Mapping[str, int] | None = None,
    announce: bool = True,
    tell: Callable[[str], object] = lambda line: None,
) -> None:
    """Serve wake phrases and sentences over the Wyoming protocol, until Ctrl-C.

    Args:
        roms: Files or shipped names of ROMs with wake phrases or a grammar.
        uri: Where to listen.
        home_assistant: The address of a Home Assistant, whose house is built and followed.
        token_file: A file with its access token. Without it, that is taken from HASS_TOKEN.
        wake: Wake phrases to build with the house.
        all_sentences: Take all of its sentences, and not only the short list for speech.
        fallback: Another Wyoming service, which gets the speech that the grammar refuses.
        sensitivity: From 0 to 100. Higher accepts more, and 50 is as built.
        sensitivities: Those of single words, as `tune` takes them.
        announce: Whether to do so by zeroconf, when it listens beyond loopback.
        tell: Called with each line of the log.
    """
    files = [roms] if isinstance(roms, str | Path) else list(roms)
    phrases = [wake] if isinstance(wake, str) else list(wake)
    if home_assistant is None and (phrases or token_file or all_sentences):
        raise PopwordError("--wake, --token-file and --all-sentences are for --home-assistant")
    if home_assistant is None and not files:
        raise PopwordError("give a ROM to serve, or --home-assistant")
    names = [Path(each).stem for each in files]
    if len({*names, *[_HOUSE] * bool(home_assistant)}) < len(files) + bool(home_assistant):
        raise PopwordError("a ROM is served under its file's name, so those must differ")

    def listener(rom: RomLike) -> Recognizer:
        return Recognizer(tune(rom, sensitivities or {}), sensitivity)

    given = {name: listener(each) for name, each in zip(names, files, strict=True)}
    models = dict[str, Recognizer]()
    service = Service(models, tell, _fallback(fallback, uri))
    if fallback and home_assistant is None and not any(m.rom.grammar for m in given.values()):
        raise PopwordError("a fallback gets what a grammar refuses, and no ROM here has one")

    def use(rom: Rom) -> None:
        models[_HOUSE] = listener(rom)

    async def run() -> None:
        _stop_on_signals()
        follower = None
        if home_assistant is not None:
            from popword.home_assistant.client import HomeAssistant  # needs the extra
            from popword.serving.houses import Follower

            options = {"wake": phrases, "all_sentences": all_sentences}
            follower = Follower(HomeAssistant.at(home_assistant, token_file), options, use, tell)
            await follower.start()
        models.update(given)
        server = await start(service, uri)
        host, port, *_ = server.sockets[0].getsockname()
        tell(f"Serving on {host}, port {port}. Ctrl-C stops.")
        if announce:
            await _announce(server, tell)
        await (follower.follow() if follower else asyncio.Event().wait())

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(run())
