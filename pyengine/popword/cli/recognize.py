"""`popword recognize`"""

from typer import Exit

from popword.cli import options
from popword.cli.output import note, say_utterance, warn
from popword.errors import AudioError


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
    from popword.runtime.recognizer import longest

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
                elif (not utterance or utterance.word in fork.wake_phrases) and (
                    refused := longest(fork.refusals)
                ):
                    note(f"{file}: no sentence heard; {refused.refusal}")
                elif not utterance:
                    sought = (
                        "wake phrase" if fork.rom.wake_phrases and not open_commands else "word"
                    )
                    nothing = f"no {sought if fork.rom.spots else 'speech'} found"
                    note(f"{file}: {fork.faintness.cause or nothing}")
        except AudioError as error:
            note(f"error: {error}")
            failed = True
    raise Exit(failed)
