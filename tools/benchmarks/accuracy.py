"""Accuracy and rejection on the test parts, from the integer engine."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from popword import Enroller, Recognizer, Rom, TakeRefused, build, evaluate, load_corpus, read_audio
from popword.audio.reading import Samples
from popword.rom.format import SAMPLE_RATE
from popword.rom.marks import mark_of
from popword.scoring.evaluating import Channel
from tools.corpora import corpora, numbered_takes, word_in_name
from tools.measuring import built, print_table

SEEDS = 0, 1, 2
NAMES = "arabic", "commands"
SENSITIVITIES = 30, 40, 50, 60


def test_noises() -> list[Samples]:
    paths = sorted((corpora() / "noise").glob("*.flac"))
    return [read_audio(path).samples[60 * SAMPLE_RATE :] for path in paths]


def in_noise(snr_db: float) -> Channel:
    """Clip RMS over noise RMS."""
    noises = test_noises()

    def mix(samples: Samples) -> Samples:
        rng = np.random.default_rng(mark_of(samples))
        source = noises[rng.integers(len(noises))]
        noise = source[rng.integers(len(source) - len(samples)) :][: len(samples)].astype(float)
        gain = np.sqrt(np.mean(samples.astype(float) ** 2) / np.mean(noise**2)) / 10 ** (
            snr_db / 20
        )
        return np.clip(np.rint(samples + gain * noise), -32768, 32767).astype(np.int16)

    return mix


def figures(name: str, rom: Rom) -> dict[str, float]:
    test = corpora() / name / "test.csv"
    scored = evaluate(rom, test, test.with_name("test-unknown.csv"))
    accepted = {word: 100 * rate.value for word, rate in scored.false_accepts_by_word.items()}
    in_noise_alone = [each for noise in test_noises() for each in Recognizer(rom).recognize(noise)]
    return {
        "Accuracy, %": 100 * scored.accuracy.value,
        "... in noise at 10 dB": 100 * evaluate(rom, test, channel=in_noise(10)).accuracy.value,
        "Correct accepts at 10% false accepts, %": 100 * (scored.correct_accepts_at(0.1) or 0),
        "Correct accepts at the default sensitivity, %": 100 * scored.correct_accepts.value,
        "False accepts of unknown words there, %": accepted["_unknown_"],
        "False accepts of `_silence_` clips, %": accepted.get("_silence_", np.nan),
        "Words accepted in the test noise": sum(each.word is not None for each in in_noise_alone),
        "ROM, bytes": len(rom.image),
    }


def print_builds(title: str, kind: str, seeds: tuple[int, ...]) -> None:
    rows = defaultdict(list)
    for name in NAMES:
        runs = []
        for rom, cost in (built(name, kind, seed) for seed in seeds):
            runs.append(
                figures(name, rom) | {"Build, s": cost.seconds, "Build, MB": cost.megabytes}
            )
        for figure in runs[0]:
            values = [each[figure] for each in runs]
            digits = int("%" in figure or "dB" in figure)
            spread = f" ({min(values):.{digits}f} to {max(values):.{digits}f})" * (
                min(values) < max(values)
            )
            rows[figure].append(f"{np.mean(values):.{digits}f}{spread}".replace("nan", ""))
    print_table(title, ["", *NAMES], ([figure, *cells] for figure, cells in rows.items()))


def print_unseen_words() -> None:
    """Each build lacks two of arabic's six unknown train words, and a third of its speakers."""
    takes, unknown = (load_corpus(corpora() / f"arabic/train{end}.csv") for end in ("", "-unknown"))
    speakers, words = sorted({c.speaker for c in takes}), sorted(set(map(word_in_name, unknown)))
    rows = []
    for fold in range(3):
        strangers, unseen = speakers[fold::3], words[fold::3]
        hidden = [clip for clip in unknown if word_in_name(clip) in unseen]
        given = [c for c in takes + unknown if c.speaker not in strangers and c not in hidden]
        theirs = [clip for clip in takes + hidden if clip.speaker in strangers]
        scored = evaluate(rom := build(given).rom, theirs)
        rates = scored.correct_accepts, scored.false_accepts, evaluate(rom, hidden).false_accepts
        rows.append([", ".join(unseen), *(100 * each.value for each in rates)])
    heading = "Not shown", "Correct accepts, %", "False accepts, %", "... from all 18 speakers"
    print_table("Unknown words that a build was not shown", heading, rows)


def print_plain_accuracy() -> None:
    def accuracy(name: str, kind: str, seed: int = 0) -> float:
        return (
            100 * evaluate(built(name, kind, seed)[0], corpora() / name / "test.csv").accuracy.value
        )

    names = *NAMES, "digits"
    rows = [
        ["`--classic --templates 5`, %", *(accuracy(name, "classic") for name in names)],
        ["... build, s", *(built(name, "classic")[1].seconds for name in names)],
        [
            "Default, three seeds, %",
            "",
            "",
            np.mean([accuracy("digits", "no-unknown", s) for s in SEEDS]),
        ],
    ]
    print_table(
        "The 1984 system, and a corpus that the starting zones never saw", ["", *names], rows
    )


def print_three_takes() -> None:
    rows = []
    for name, part in ("arabic", "test.csv"), ("digits", "train.csv"):
        hits = defaultdict(list)
        for takes in numbered_takes(load_corpus(corpora() / name / part)).values():
            given, rest = (list(chain(*each)) for each in (takes[:3], takes[3:]))
            enroller = Enroller(Rom.load_starting())
            for clip in given:
                with suppress(TakeRefused):
                    enroller.enrol(clip.word, read_audio(clip.path).samples)
            hits["refused"].append(1 - sum(enroller.enrolled().values()) / len(given))
            roms = build(given, classic=True).rom, build(given).rom, enroller.to_rom()
            for way, rom in zip(("classic", "build", "enroll"), roms, strict=True):
                scored = evaluate(rom, rest)  # over all of `rest`, so that a refused word is errors
                hits[way].append(scored.accuracy.count / len(rest))
                hits[f"{way} accepts"].append(scored.correct_accepts.count / len(rest))
        columns = "classic", "build", "enroll", "build accepts", "enroll accepts", "refused"
        rows.append([name, *(100 * np.mean(hits[column]) for column in columns)])
    heading = (
        "",
        "`--classic`",
        "`build`",
        "`enroll`",
        "`build`, correct accepts",
        "`enroll`, correct accepts",
    )
    print_table(
        "One speaker's first 3 takes a word, tested on the other 7, %",
        [*heading, "Takes refused"],
        rows,
    )


def an_hour_of(name: str) -> Iterator[Samples]:
    """Its clips of about a second each, in a random order with nothing between them."""
    clips = load_corpus(corpora() / name / "train.csv") + load_corpus(corpora() / name / "test.csv")
    left, rng = 3600 * SAMPLE_RATE, np.random.default_rng(0)
    for index in np.tile(rng.permutation(len(clips)), 2):
        yield (samples := read_audio(clips[index].path).samples[:left])
        if not (left := left - len(samples)):
            return


def print_false_accepts_an_hour() -> None:
    rows = []
    for name, other in zip(NAMES, reversed(NAMES), strict=True):
        rom, hour = built(name, "default")[0], list(an_hour_of(other))
        streams = (Recognizer(rom, each).stream(hour) for each in SENSITIVITIES)
        rows.append([name, *(sum(each.word is not None for each in heard) for heard in streams)])
        test = corpora() / name / "test.csv"
        accepts = (
            evaluate(rom, test, sensitivity=each).correct_accepts.value for each in SENSITIVITIES
        )
        rows.append([f"{name}, correct accepts, %", *(100 * each for each in accepts)])
    print_table(
        "False accepts in an hour of the other corpus", ["Sensitivity", *SENSITIVITIES], rows
    )


def main() -> None:
    print_builds("Default builds with `--unknown`: mean and range of three seeds", "default", SEEDS)
    print_builds("Built with no `--unknown`, one seed", "no-unknown", SEEDS[:1])
    print_unseen_words()
    print_plain_accuracy()
    print_three_takes()
    print_false_accepts_an_hour()


if __name__ == "__main__":
    main()
