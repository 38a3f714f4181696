"""`popword build`"""

from itertools import chain
from typing import Annotated, Literal

from typer import Argument, Option

import popword
from popword.cli import options
from popword.cli.output import progress_bars, say_json
from popword.cli.summaries import announce, say_build, say_outlook
from popword.files import check_output


def build(
    output: options.Output,
    corpus: Annotated[
        str | None,
        Argument(help="A folder of word folders, a flat folder, or a CSV. --say needs none."),
    ] = None,
    say_: options.Say = None,
    skip: Annotated[
        list[str] | None,
        Option(metavar="WORD", help="Such as please, which may come before a command; repeatable."),
    ] = None,
    language: options.Language = None,
    grammar: Annotated[
        list[str] | None,
        Option(
            metavar="FILE", help="Sentences with slots, as Home Assistant has them; repeatable."
        ),
    ] = None,
    home_assistant: options.HomeAssistant = None,
    token_file: options.TokenFile = None,
    all_sentences: options.AllSentences = False,
    wake: Annotated[
        list[str] | None,
        Option(
            metavar="PHRASE",
            help="Spot this word in running speech; repeatable. The others become its commands.",
        ),
    ] = None,
    false_wakes_per_hour: Annotated[
        float | None,
        Option(metavar="RATE", help="For each wake phrase; 0.5 unless given."),
    ] = None,
    classic: Annotated[
        bool, Option("--classic", help="The 1984 system: no learning, no rejection.")
    ] = False,
    method: Annotated[
        Literal["cex", "cth", "uwa"], Option(help="How to cluster each word.")
    ] = "cex",
    criterion: Annotated[
        str | None, Option(help="Such as FB11+FB1inf for CEX, or H1 for CTh.")
    ] = None,
    representative: Annotated[
        Literal["mean", "minimean", "minimax"], Option(help="Of a cluster.")
    ] = "mean",
    templates: Annotated[int | None, Option(min=1, help="The most for each recorded word.")] = None,
    unknown: options.Unknown = None,
    size: Annotated[
        Literal["small", "medium", "fast", "large"] | None,
        Option(help="Of the encoder; unless given, the best that fits. Fast is a quicker large."),
    ] = None,
    max_bytes: Annotated[
        int | None, Option(min=1, help="The most flash that the ROM may take.")
    ] = None,
    keep_zones: Annotated[
        str | None,
        Option(metavar="ROM", help="Keep its filters and zones, so that enrolments stay valid."),
    ] = None,
    word: Annotated[
        list[str] | None, Option(help="Keep only this word, and reject the rest; repeatable.")
    ] = None,
    split: options.Split = "train",
    channel: options.Channel = None,
    simulate: options.Simulate = None,
    credit: Annotated[str, Option(help="A line about the recordings, to store in the ROM.")] = "",
    seed: Annotated[int, Option(min=0)] = 0,
    json: options.Json = False,
) -> None:
    """Make a ROM from typed words, sentences or recordings."""
    from popword.corpus.listing import files_of

    simulation = options.simulations(simulate)[""]
    texts = filter(None, [*(grammar or ()), token_file])
    check_output(
        output, chain(files_of(corpus, unknown), options.noises(simulate), texts), rom=True
    )
    with progress_bars() as progress:
        built = popword.build(
            corpus,
            unknown,
            say=say_ or (),
            skip=skip or (),
            language=language,
            announce=announce,
            grammar=grammar or (),
            home_assistant=home_assistant,
            token_file=token_file,
            all_sentences=all_sentences,
            wake=wake or (),
            false_wakes_per_hour=false_wakes_per_hour,
            classic=classic,
            method=method,
            criterion=criterion,
            representative=representative,
            templates=templates,
            size=size,
            max_bytes=max_bytes,
            zones=keep_zones,
            words=word,
            split=split,
            audio_channel=channel,
            channel=simulation,
            credit=credit,
            seed=seed,
            progress=progress,
        )
    if not json:
        say_outlook(built)
    built.rom.save(output)
    if json:
        say_json(built.to_json())
    else:
        say_build(output, built)
