"""From corpora to the shipped encoders and bank. Run it again to resume."""

import argparse
from dataclasses import replace
from pathlib import Path

from tools.corpora import DATA, corpora
from tools.encoder.align import align
from tools.encoder.features import Alignment, Shard, alignment_path
from tools.encoder.mixing import Backgrounds
from tools.encoder.model import SIZES, Size
from tools.encoder.prepare import Store, prepare
from tools.encoder.sampler import Sampler
from tools.encoder.train import train

_SEED_STEPS = 2000
_BEFORE_REALIGNING = 0.125  # of the large encoder's steps


def speech_of(store: Store, part: str) -> list[Path]:
    return [*store.get(f"{part}-english", []), *store.get(f"{part}-other", [])]


def sampler_of(store: Store, round: int, size: Size) -> Sampler:
    paths = speech_of(store, "train") if round else store["seed"]
    speech = [(Shard.load(each), Alignment.load(alignment_path(each, round))) for each in paths]
    sounds, music = ([*map(Shard.load, store.get(kind, []))] for kind in ("sounds", "train-music"))
    return Sampler(speech, Backgrounds(sounds, music), size.lag)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, help="the folder that holds the corpora")
    parser.add_argument("work", type=Path, help="a folder for features and checkpoints")
    parser.add_argument("--output", type=Path, default=DATA, help="default: the package's data")
    parser.add_argument("--size", choices=SIZES, action="append", help="default: all three")
    parser.add_argument("--length", type=float, default=1, help="multiplies the steps of training")
    parser.add_argument("--music-hours", type=float, default=5.25, help="to compose and render")
    arguments = parser.parse_args()
    work = arguments.work
    store = prepare(arguments.audio, corpora(), work / "features", arguments.music_hours)

    def scaled(size: Size, steps: int) -> Size:
        return replace(size, steps=max(round(steps * arguments.length), 8))

    seed, large = scaled(SIZES["medium"], _SEED_STEPS), scaled(SIZES["large"], SIZES["large"].steps)
    align(train(work / "seed.pt", seed, sampler_of(store, 0, seed)), speech_of(store, "train"), 1)
    until = round(_BEFORE_REALIGNING * large.steps)
    align(
        train(work / "large.pt", large, sampler_of(store, 1, large), until),
        speech_of(store, "train"),
        2,
    )
    for name in arguments.size or SIZES:
        size = scaled(SIZES[name], SIZES[name].steps)
        train(work / f"{name}.pt", size, sampler_of(store, 2, size))


if __name__ == "__main__":
    main()
