"""Commands that run or describe a ROM."""

from typing import Annotated

from typer import Argument, Exit

import popword
from popword.cli import options
from popword.cli.output import note, say, say_json, say_utterance, warn
from popword.errors import AudioError
from popword.files import check_output


def recognize(
    rom: options.RomPath,
    audio: options.AudioFiles,
    json: options.Json = False,
    sensitivity: options.Sensitivity = None,
    active: options.Active = None,
    open_commands: options.OpenCommands = False,
    raw: options.Raw = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    channel: options.Channel = None,
) -> None:
    """Print the words in recordings of any length."""
    from popword.audio.reading import open_audio

    pcm = options.raw_format(raw, rate, channels)
    recognizer = options.recognizer(rom, sensitivity, active, open_commands)
    failed = False
    for file in audio:
        try:
            with open_audio(file, pcm, channel) as source:
                if shortfall := source.quality.shortfall(recognizer.rom):
                    warn([f"{file}: {shortfall}"])
                utterance, fork = None, recognizer.fork()
                for utterance in fork.stream(source.blocks):
                    say_utterance(file, utterance, json)
                if dropped := fork.dropped.worth_telling(bool(utterance)):
                    note(f"{file}: {dropped}")
                elif not utterance:
                    sought = "wake phrase" if fork.rom.wake_phrases else "word"
                    nothing = f"no {sought if fork.rom.spotting else 'speech'} found"
                    note(f"{file}: {fork.faintness.cause or nothing}")
        except AudioError as error:
            note(f"error: {error}")
            failed = True
    raise Exit(failed)


def why(
    rom: options.RomPath,
    audio: Annotated[str, Argument(help="One clip.")],
    output: options.Output = "why.png",
    sensitivity: options.Sensitivity = None,
    open_commands: options.OpenCommands = False,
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
    loaded, overall = options.tuned(rom, sensitivity)
    say(f"{explain(loaded, samples, output, overall, open_commands)}\nWrote {output}")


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
        line = f"{number:4}  {word:20} {len(thresholds)} templates, threshold {threshold}"
        if facts["spotting"]:
            kind = "wake phrase" if word in facts["wake_phrases"] else "command"
            line += f", sensitivity {facts['sensitivities'][word]}, {kind}"
        say(line)
    if facts["spotting"]:
        say(f"Memory: {facts['memory_bytes']} bytes beside the spotter's state")
    if facts["credit"]:
        say(facts["credit"])
