"""`popword serve`"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from popword.cli import options
from popword.cli.output import note
from popword.errors import PopwordError


def serve(
    roms: Annotated[list[str], Argument(metavar="ROM...", help="With wake phrases or a grammar.")],
    uri: Annotated[
        str, Option(help="Where to listen. tcp://0.0.0.0:10400 lets in the whole network.")
    ] = "tcp://127.0.0.1:10400",
    sensitivity: options.Sensitivity = None,
) -> None:
    """Serve wake words and speech to text to Home Assistant, over the Wyoming protocol."""
    import asyncio

    from popword.serving.server import start

    models = {Path(rom).stem: options.recognizer(rom, sensitivity, None) for rom in roms}
    if len(models) < len(roms):
        raise PopwordError("a ROM is served under its file's name, so those must differ")

    async def run() -> None:
        server = await start(models, uri, note)
        host, port, *_ = server.sockets[0].getsockname()
        note(f"Serving on {host}, port {port}. Ctrl-C stops.")
        await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
