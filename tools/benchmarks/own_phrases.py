"""Wake phrases that are enrolled from three takes, as a device does it: with no bank."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from popword import Enroller, Recognizer, Rom, TakeRefused, load_corpus
from popword.audio.reading import Samples
from popword.building.streaming.encoders import Size
from popword.rom.format import SAMPLE_RATE
from popword.rom.shipped import EARLIER_ENCODERS
from popword.work import map_threads
from tools.benchmarks import effects
from tools.benchmarks.conditions import NEGATIVES, hours_of, measuring, negatives
from tools.benchmarks.hearing import encoded, heard_by
from tools.benchmarks.joined_words import WORD_RMS, in_quiet_room, run_together
from tools.benchmarks.sizes import asked_sizes
from tools.corpora import corpora, numbered_takes
from tools.measuring import print_columns

_PHRASES_A_SPEAKER = 3


def phrase_takes(part: str) -> list[list[Samples]]:
    """For each Arabic speaker some phrases, whose takes are two of their words with no pause."""
    rng, phrases = np.random.default_rng(0), []
    for rounds in numbered_takes(load_corpus(corpora() / "arabic" / f"{part}.csv")).values():
        for pair in rng.permutation(len(rounds[0]))[: 2 * _PHRASES_A_SPEAKER].reshape(-1, 2):
            said = (run_together(clips[at] for at in pair) for clips in rounds)
            phrases.append([in_quiet_room(each, SAMPLE_RATE * 6 // 10, rng) for each in said])
    return phrases


def _enrolled(
    size: str, takes: list[Samples], refused: Counter[str], heard_under: str | None = None
) -> tuple[Rom, int] | None:
    """With the number of takes that it used. A refused take is followed by the next, up to five."""
    enroller = Enroller(size)
    for used, take in enumerate(takes[:5], 1):
        try:
            enroller.enrol("mine", take, wake=True)
        except TakeRefused as refusal:
            refused[str(refusal).partition(":")[0]] += 1
        if enroller.enrolled() == {"mine": 3}:
            (later := Enroller(heard_under or size)).restore(enroller.save())
            return later.to_rom(), used
    return None


def _changes() -> dict[str, Callable[[Samples], Samples]]:
    """A phrase is seldom said or heard as it was when it was enrolled."""
    living_room = next(each for each in measuring("rooms") if "LivingRoom" in each.stem)
    noise_rms, rng = WORD_RMS * 10 ** (-10 / 20), np.random.default_rng(0)
    return {
        "at tempo 0.75": partial(effects.at_tempo, tempo=0.75),
        "at tempo 1.3": partial(effects.at_tempo, tempo=1.3),
        "with the pitch 12% higher": partial(effects.higher, percent=12),
        "in noise, 10 dB down": partial(effects.in_noise, noise_rms=noise_rms, rng=rng),
        "in the living room": partial(effects.in_room, room=living_room),
    }


def figures(size: Size, phrases: list[list[Samples]], earlier: bool = False) -> dict[str, object]:
    """With `earlier`, the phrases are enrolled under the encoder that this one replaced."""
    refused, under = Counter[str](), EARLIER_ENCODERS[size] if earlier else size
    made = [(each, takes) for takes in phrases if (each := _enrolled(under, takes, refused, size))]
    others = [(Recognizer(rom), take) for (rom, used), own in made for take in own[used:]]

    def hits(change: Callable[[Samples], Samples]) -> float:
        return 100 * float(np.mean([bool(own.recognize(change(take))) for own, take in others]))

    found: dict[str, object] = {
        "Phrases that were enrolled": f"{len(made)} of {len(phrases)}",
        "Takes that were refused": ", ".join(f"{n} {why}" for why, n in refused.items()) or 0,
        "Other takes that are heard, %": hits(lambda take: take),
        **{f"... {name}": hits(change) for name, change in _changes().items()},
    }
    roms = [rom for (rom, _), _ in made]
    # The Arabic words are those of the phrases, so by chance they sometimes make one, with a pause.
    false = map_threads(lambda kind: heard_by(roms, encoded(size, negatives(kind))), NEGATIVES)
    for kind, wakes in zip(NEGATIVES, false, strict=True):
        rates = np.array(list(map(len, wakes))) / hours_of(kind)
        found[f"False wakes an hour: {kind}"] = f"{rates.mean():.2f} ({rates.max():.1f})"
    return found


def main() -> None:
    sizes, phrases = asked_sizes(), phrase_takes("test")
    columns = [figures(size, phrases) for size in sizes]
    print_columns("Enrolled wake phrases", sizes, columns)
    sizes = tuple(size for size in sizes if size in EARLIER_ENCODERS)
    print_columns("Enrolled under 0.3.0", sizes, [figures(s, phrases, True) for s in sizes])


if __name__ == "__main__":
    main()
