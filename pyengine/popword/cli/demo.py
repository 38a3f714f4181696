"""`popword demo`"""

from typing import Annotated

from typer import Option

import popword
from popword.cli.output import progress_bars, say, say_utterance
from popword.cli.summaries import say_build
from popword.files import check_output

DEMO_SENTENCE = "I have had enough of this, computer. Stop"


def demo(
    output: Annotated[str | None, Option("--output", "-o", help="Keep the ROM here.")] = None,
) -> None:
    """Build a ROM from the example corpus, try it on other voices, and spot a wake phrase."""
    from popword.rom.shipped import DATA, EXAMPLE_CORPUS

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
