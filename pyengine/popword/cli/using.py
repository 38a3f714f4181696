"""Commands that run or describe a ROM."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

import popword
from popword.cli import options
from popword.cli.output import note, progress_bars, say, say_json, say_utterance, warn
from popword.errors import AudioError
from popword.files import check_output

if TYPE_CHECKING:
    from popword.scoring.clips import Evaluation, Rate

_CONFUSIONS_SHOWN = 10


def recognize(
    rom: options.RomPath,
    audio: options.AudioFiles,
    json: options.Json = False,
    sensitivity: options.Sensitivity = 50,
    active: options.Active = None,
    raw: options.Raw = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    channel: options.Channel = None,
) -> None:
    """Print the words in recordings of any length."""
    from popword.audio.reading import open_audio

    pcm = options.raw_format(raw, rate, channels)
    recognizer = popword.Recognizer(popword.Rom.load(rom), sensitivity)
    recognizer.set_active(active)
    failed = False
    for file in audio:
        try:
            with open_audio(file, pcm, channel) as source:
                if shortfall := source.quality.shortfall(recognizer.rom):
                    warn([f"{file}: {shortfall}"])
                utterance = None
                for utterance in recognizer.fork().stream(source.blocks):
                    say_utterance(file, utterance, json)
                if not utterance:
                    note(f"{file}: no speech found")
        except AudioError as error:
            note(f"error: {error}")
            failed = True
    raise Exit(failed)


def why(
    rom: options.RomPath,
    audio: Annotated[str, Argument(help="One clip.")],
    output: options.Output = "why.png",
    sensitivity: options.Sensitivity = 50,
    raw: options.Raw = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    channel: options.Channel = None,
) -> None:
    """Draw how one clip came to its answer."""
    from popword.scoring.why import MAX_SECONDS, explain

    check_output(output, [audio])
    samples = popword.read_audio(
        audio, options.raw_format(raw, rate, channels), MAX_SECONDS, channel
    ).samples
    say(f"{explain(popword.Rom.load(rom), samples, output, sensitivity)}\nWrote {output}")


def _headlines(evaluation: "Evaluation") -> list[tuple[str, "Rate"]]:
    names = "accuracy", "correct_accepts", "false_accepts"
    rates = [(name.replace("_", " "), getattr(evaluation, name)) for name in names]
    return [(name, rate) for name, rate in rates if rate.total]


def _say_evaluation(evaluation: "Evaluation") -> None:
    for name, rate in _headlines(evaluation):
        say(f"{name.capitalize():17}{rate}")
    say(f"{'Unusable':17}{len(evaluation.unusable)} recordings")
    tables = {
        "False accepts by kind": evaluation.false_accepts_by_word,
        "Accuracy by word": evaluation.accuracy_by("word"),
        "Accuracy by speaker": evaluation.accuracy_by("speaker"),
    }
    for title, rates in tables.items():
        if any(rates):
            say(f"\n{title}")
            for name, rate in rates.items():
                say(f"  {name or '(not named)':20} {rate.value:6.1%}  {rate.count} of {rate.total}")
    if confusions := evaluation.confusions.most_common(_CONFUSIONS_SHOWN):
        say("\nCommonest confusions")
        for (word, other), count in confusions:
            say(f"  {count:4}  {word} -> {other or '(no speech)'}")
    if (crossing := evaluation.correct_accepts_at(0.1)) is not None:
        say("\nSensitivity  Correct accepts  False accepts of unknown words")
        for sensitivity, right, wrong in evaluation.curve[30:71:5]:
            say(f"  {sensitivity:9}  {right:15.1%}  {wrong:13.1%}")
        say(f"Correct accepts at 10% false accepts: {crossing:.1%}")


def eval_(
    rom: options.RomPath,
    corpus: options.Corpus,
    unknown: options.Unknown = None,
    json: options.Json = False,
    report: Annotated[str | None, Option(metavar="FILE.html", help="Also write a page.")] = None,
    sensitivity: options.Sensitivity = 50,
    split: options.Split = "test",
    channel: options.Channel = None,
    simulate: options.Simulate = None,
    sweep: options.Sweep = None,
) -> None:
    """Score a ROM on recordings."""
    if report and sweep:
        raise BadParameter("a report shows one run, so it cannot go with --sweep")
    if report:
        from popword.corpus.listing import files_of

        check_output(report, chain(files_of(corpus, unknown), options.noises(simulate)))
    loaded = popword.Rom.load(rom)
    for setting, simulation in options.simulations(simulate, sweep).items():
        with progress_bars() as progress:
            evaluation = popword.evaluate(
                loaded,
                corpus,
                unknown,
                sensitivity=sensitivity,
                channel=simulation,
                audio_channel=channel,
                split=split,
                progress=progress,
            )
        warn(evaluation.inferred, "inferred")
        warn(evaluation.unusable, "unusable")
        warn(evaluation.warnings)
        if json:
            say_json(({"sweep": setting} if sweep else {}) | evaluation.to_json())
        elif sweep:
            say(
                f"{setting:20}"
                + "".join(f"  {name} {rate.value:6.1%}" for name, rate in _headlines(evaluation))
            )
        else:
            _say_evaluation(evaluation)
    if report:
        from popword.scoring.report import write_report

        write_report(evaluation, report, f"{Path(rom).name} on {Path(corpus).resolve().name}")


def inspect(rom: options.RomPath, json: options.Json = False) -> None:
    """Show what a ROM holds."""
    from popword.rom.inspection import describe

    facts = describe(popword.Rom.load(rom))
    if json:
        say_json(facts)
        return
    say(f"{rom}: format {facts['format_version']}, {facts['bytes']} bytes")
    say(
        f"Zones: {facts['zones']}, {facts['zones_bytes']} bytes, fingerprint {facts['fingerprint']}"
    )
    say(f"Bands: {' '.join(map(str, facts['bands_hz']))} Hz")
    for number, (word, thresholds) in enumerate(facts["thresholds"].items()):
        threshold = max(thresholds, default=0)
        say(f"{number:4}  {word:20} {len(thresholds)} templates, threshold {threshold}")
    if facts["credit"]:
        say(facts["credit"])
