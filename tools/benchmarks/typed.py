"""ROMs from typed words, scored on real voices. No build here hears a test word's recording."""

from itertools import chain
from unittest.mock import patch

from popword import Rom, build, evaluate, load_corpus
from popword.scoring.clips import Evaluation
from popword.work import map_threads
from tools.benchmarks.scenes import SCENES, WAKE_OPTIONS, scene
from tools.benchmarks.spotting import scored
from tools.benchmarks.typed_gap import HEADING, gap
from tools.corpora import corpora, numbered_takes
from tools.measuring import OUT, built_from, print_table
from tools.shipped.roms import starting_zones

VOICES = "--voice", "en_US-ljspeech-medium", "--voice", "en_US-john-medium"
ENGLISH = "yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"
ARABIC = (
    *("zero=صفر", "one=واحد", "two=اثنان", "three=ثلاثة", "four=أربعة", "five=خمسة", "six=ستة"),
    *("seven=سبعة", "eight=ثمانية", "nine=تسعة", "yes=نعم", "no=لا", "stop=توقف"),
)
LAMP = "lights on", "lights off", "brighter", "dimmer"


def print_wake_phrases() -> None:
    rows = []
    for name, options in ("Spliced", ()), ("With two Piper voices", VOICES):
        rom, cost = built_from(f"typed-wake-{len(options)}", *WAKE_OPTIONS, *options)
        scenes = map_threads(lambda each: scored(rom, scene(each)), SCENES)  # noqa: B023
        false_wakes = scored(rom, corpora() / "speech/test").false_accepts().value / len(rom.words)
        hits = (100 * each.hits().value for each in scenes)
        rows.append([name, *hits, f"{false_wakes:.2f}", round(cost.seconds)])
    heading = "Hits, %", *SCENES, "False wakes an hour a phrase", "Build, s"
    print_table("The four wake phrases, typed", heading, rows)


def zones_of(corpus: str) -> Rom:
    """Starting zones that have heard only this corpus."""
    if not (path := OUT / f"starting-{corpus}.rom").exists():
        starting_zones([corpus]).save(path)
    return Rom.load(path)


def figures(name: str, rom: Rom) -> list[float]:
    test = corpora() / name / "test.csv"
    result: Evaluation = evaluate(rom, test, test.with_name("test-unknown.csv"))
    rates = result.accuracy, result.correct_accepts, result.false_accepts_by_word["_unknown_"]
    return [*(100 * rate.value for rate in rates), 100 * (result.correct_accepts_at(0.15) or 0)]


def print_commands() -> None:
    with patch.object(Rom, "load_starting", return_value=zones_of("arabic")):
        english = build(say=ENGLISH).rom
    rows = [["English, typed", *figures("commands", english)]]
    speakers = numbered_takes(load_corpus(corpora() / "arabic/train.csv"))
    takes = list(chain(*next(iter(speakers.values()))[:3]))
    with patch.object(Rom, "load_starting", return_value=zones_of("commands")):
        builds = {
            "Arabic, typed": build(say=ARABIC, language="ar"),
            "... with one speaker's 3 takes a word": build(takes, say=ARABIC, language="ar"),
            "... those takes without `--say`": build(takes),
        }
    rows += [[name, *figures("arabic", built.rom)] for name, built in builds.items()]
    print_table(
        "Commands between pauses, %",
        ["", "Accuracy", "Correct accepts", "False accepts", "Correct at 15% false"],
        rows,
    )
    gaps = [
        ["English", *gap(english, ENGLISH, "en-us", "commands")],
        ["Arabic", *gap(builds["Arabic, typed"].rom, ARABIC, "ar", "arabic")],
    ]
    print_table("Distances on the train parts", HEADING, gaps)


def print_lamp() -> None:
    commands = (part for word in LAMP for part in ("--say", word))
    _, cost = built_from("typed-lamp", "--wake", "hey lamp", *commands)
    print_table(
        "One phrase and four commands",
        ["Seconds", "MB"],
        [[round(cost.seconds), round(cost.megabytes)]],
    )


if __name__ == "__main__":
    print_lamp()
    print_wake_phrases()
    print_commands()
