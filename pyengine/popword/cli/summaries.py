"""What a build came to, for a person to read."""

from typing import TYPE_CHECKING

from popword.cli.output import counted, note, say, warn, warn_of_some

if TYPE_CHECKING:
    from popword import Build, Rom

_CONFUSED_SHOWN = 5


def announce(word: str, pronunciation: object) -> None:
    note(f'Will listen for "{word}": {pronunciation}')


def say_size(path: str, rom: "Rom") -> None:
    parts = f"{counted(len(rom.words), 'word')}, {counted(len(rom.references), 'template')}"
    if grammar := rom.grammar:
        others = counted(len(rom.words) - len(rom.intents), "other word")
        parts = f"{counted(len(rom.intents), 'intent')} in {len(grammar.arcs)} arcs, {others}"
    say(f"{path}: {parts}, {len(rom.image)} bytes")


def _say_wake_estimate(built: "Build") -> None:
    rate = f"up to about {built.false_wakes_per_hour:g} an hour for each phrase"
    say(f"Expect false wakes: {rate}, during unbroken talk or music")
    if not built.estimate:
        if built.takes and not built.pronunciations:
            say("Too few takes to hold any out, so there is no estimate of the hits")
        return
    say(f"Expect, from {built.estimate.held_out}, in rooms like theirs:")
    accepts, phrases = built.estimate.evaluation.correct_accepts_of, built.rom.wake_phrases
    groups = {f'"{phrase}"': [phrase] for phrase in phrases}
    for name, words in (groups | {"commands": list(built.rom.words[len(phrases) :])}).items():
        if (heard := accepts(words)).total:
            say(f"  {name:20} heard in {heard}")


def _say_confused(built: "Build", verb: str) -> None:
    for first, second, share in built.confused[:_CONFUSED_SHOWN]:
        say(f'{verb} "{first}" and "{second}", in {share:.0%} of their takes')


def say_outlook(built: "Build") -> None:
    """Of typed words with no recordings. It is an estimate, so it is told to the nearest 5%."""
    for word, outlook in built.outlook.items():
        quiet, noisy = (min(5 * round(20 * each), 99) for each in (outlook.quiet, outlook.noisy))
        say(f'Expect "{word}" to be heard {quiet}% of the time in quiet, and {noisy}% in noise')
    if not built.takes:
        _say_confused(built, "Expect to confuse")


def say_build(path: str, built: "Build") -> None:
    warn(built.inferred, "inferred")
    warn_of_some(built.unusable, "unusable")
    warn_of_some(built.suspect, "suspect")
    warn(built.warnings)
    say_size(path, built.rom)
    speakers = f" by {built.speakers} speakers" if built.speakers > 1 else ""
    flagged = f"{len(built.unusable)} unusable, {len(built.suspect)} suspect"
    if built.takes:
        say(f"From {built.takes} takes{speakers}; {flagged}")
    if built.false_wakes_per_hour:
        _say_wake_estimate(built)
    elif estimate := built.estimate:
        say(f"Expect, from {estimate.held_out}:")
        say(f"  accuracy         {estimate.evaluation.accuracy}")
        if not built.rom.zones and not built.pronunciations and not estimate.false_accepts:
            say("  false accepts    all: a classic ROM rejects nothing")
        else:
            say(f"  correct accepts  {estimate.evaluation.correct_accepts}")
        if estimate.false_accepts:
            say(f"  false accepts    {estimate.false_accepts} of {estimate.impostors}")
    elif built.takes and not built.pronunciations:
        say("Too few new takes to hold any out: no estimate")
    if (built.pronunciations or built.rom.grammar) and not built.estimate:
        say("Only real voices show how well typed words are heard: try some with `popword eval`")
    if built.estimate and built.estimate.left_out:
        words = ", ".join(f'"{word}"' for word in built.estimate.left_out)
        say(f"These figures leave out {words}: too few new takes or speakers to hold any out")
    if built.takes:
        _say_confused(built, "Confused:")
