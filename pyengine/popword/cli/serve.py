"""`popword serve`"""

from typing import Annotated

from typer import Argument, Option

import popword
from popword.cli import options
from popword.cli.output import note


def serve(
    roms: Annotated[
        list[str] | None, Argument(metavar="[ROM...]", help="With wake phrases or a grammar.")
    ] = None,
    home_assistant: options.HomeAssistant = None,
    token_file: options.TokenFile = None,
    all_sentences: options.AllSentences = False,
    wake: Annotated[
        list[str] | None, Option(metavar="PHRASE", help="To build with the house; repeatable.")
    ] = None,
    fallback: Annotated[
        str | None,
        Option(metavar="URI", help="Pass what is refused to this service, as in tcp://HOST:PORT."),
    ] = None,
    uri: Annotated[
        str, Option(help="Where to listen. tcp://0.0.0.0:10400 lets in the whole network.")
    ] = "tcp://127.0.0.1:10400",
    sensitivity: options.Sensitivity = None,
) -> None:
    """Serve wake words and speech to text to Home Assistant, over the Wyoming protocol."""
    by_word = options.sensitivities(sensitivity)
    popword.serve(
        roms or (),
        uri=uri,
        home_assistant=home_assistant,
        token_file=token_file,
        wake=wake or (),
        all_sentences=all_sentences,
        fallback=fallback,
        sensitivity=by_word.pop("", 50),
        sensitivities=by_word,
        tell=note,
    )
