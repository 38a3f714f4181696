"""Commands that make a new ROM."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import popword
from popword.cli import options
from popword.cli.output import note, progress_bars, say, say_json, say_utterance
from popword.cli.summaries import say_build, say_outlook
from popword.files import check_output

DEMO_SENTENCE = "I was just going to ask the computer to stop the music"


def demo(
    output: Annotated[str | None, Option("--output", "-o", help="Keep the ROM here.")] = None,
) -> None:
    """Build a ROM from the example corpus, try it on other voices, and spot a wake phrase."""
    from popword.rom.format import DATA, EXAMPLE_CORPUS

    if output:
        check_output(output, rom=True)
    say("Building from the example corpus, which is synthetic speech")
    with progress_bars() as progress:
        built = popword.build(EXAMPLE_CORPUS / "train", progress=progress)
    if output:
        built.rom.save(output)
    say_build(output or "The ROM", built)
    say("\nOn voices that it never heard:")
    evaluation = popword.evaluate(built.rom, EXAMPLE_CORPUS / "test")
    for outcome in (*evaluation.spoken, *evaluation.rejects):
        for utterance in outcome.utterances:
            say_utterance(
                f"{outcome.clip.word + '/' + outcome.clip.path.name:22}", utterance, False
            )
    say(f"Accuracy {evaluation.accuracy}")
    sentence = EXAMPLE_CORPUS.with_name("sentence.flac")
    say(f'\nThe shipped ROM `computer`, on "{DEMO_SENTENCE}"')
    for utterance in popword.Recognizer(DATA / "computer.rom").recognize_file(sentence):
        say_utterance("", utterance, False)
    say("\nNow with your own words:")
    say('  popword build --wake "hey lamp" --say "lights on" --say "lights off" -o lamp.rom')
    say("  popword listen lamp.rom")


def build(
    output: options.Output,
    corpus: Annotated[
        str | None,
        Argument(help="A folder of word folders, a flat folder, or a CSV. --say needs none."),
    ] = None,
    say_: Annotated[
        list[str] | None,
        Option(
            "--say",
            metavar="TEXT",
            help="A word to learn from its spelling; repeatable. WORD=TEXT or WORD=/IPA/ says "
            "how to pronounce it.",
        ),
    ] = None,
    language: Annotated[
        str | None, Option(help="Of the typed words, as espeak-ng names it; en-us unless given.")
    ] = None,
    voice: Annotated[
        list[str] | None,
        Option(metavar="NAME_OR_FILE", help="A Piper voice to say the typed words; repeatable."),
    ] = None,
    wake: Annotated[
        list[str] | None,
        Option(
            metavar="PHRASE",
            help="Spot this word in running speech; repeatable. The others become its commands.",
        ),
    ] = None,
    false_wakes_per_hour: Annotated[
        float | None,
        Option(
            metavar="RATE", help="For each wake phrase; 0.5 unless given, or 1 for recorded ones."
        ),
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
    templates: Annotated[
        int | None, Option(min=1, help="The most for each word; usually 5.")
    ] = None,
    unknown: options.Unknown = None,
    size: Annotated[
        Literal["small", "medium", "large"] | None,
        Option(help="Of the encoder for typed words; the largest that fits unless given."),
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
    """Make a ROM from recordings, from typed words, or from both."""
    from popword.corpus.listing import files_of

    simulation = options.simulations(simulate)[""]
    models = [Path(file) for each in voice or () for file in (each, f"{each}.json")]
    models += [file for each in voice or () for file in Path(each).rglob("*.onnx*")]
    check_output(
        output, chain(files_of(corpus, unknown), options.noises(simulate), models), rom=True
    )
    with progress_bars() as progress:
        built = popword.build(
            corpus,
            unknown,
            say=say_ or (),
            language=language,
            voices=voice or (),
            announce=lambda word, way: note(f'Will listen for "{word}": {way}'),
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
