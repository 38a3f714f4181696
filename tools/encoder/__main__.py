"""From corpora to the shipped encoders and bank. Run it again to resume."""

import argparse
from dataclasses import replace
from pathlib import Path

from popword.building.streaming import bank
from tools.corpora import DATA, corpora
from tools.encoder.align import align
from tools.encoder.bank import make_bank
from tools.encoder.features import Alignment, Shard, alignment_path, replacing
from tools.encoder.mixing import Backgrounds
from tools.encoder.model import SIZES, Size
from tools.encoder.prepare import Store, prepare
from tools.encoder.sampler import Sampler
from tools.encoder.ship import ship_encoder
from tools.encoder.train import train

_ALIGNER_STEPS = 1500, 3000  # on the labelled seed, and then on all that the first one aligned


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
    arguments.output.mkdir(parents=True, exist_ok=True)
    store = prepare(arguments.audio, corpora(), work / "features", arguments.music_hours)

    def scaled(size: Size, steps: int) -> Size:
        return replace(size, steps=max(round(steps * arguments.length), 8))

    for done, steps in enumerate(_ALIGNER_STEPS):
        size = replace(scaled(SIZES["medium"], steps), sparsity=SIZES["large"].sparsity)
        aligner = train(work / f"aligner-{done + 1}.pt", size, sampler_of(store, done, size))
        align(aligner, speech_of(store, "train"), done + 1)
    for name in arguments.size or SIZES:
        size = scaled(SIZES[name], SIZES[name].steps)
        sampler = sampler_of(store, len(_ALIGNER_STEPS), size)
        ship_encoder(train(work / f"{name}.pt", size, sampler), name, sampler, arguments.output)
    held = ([*map(Shard.load, store[f"held-{kind}"])] for kind in ("english", "other", "music"))
    with replacing(arguments.output / bank.PATH.name) as file:
        file.write(bank.to_bytes(make_bank(*held)))


if __name__ == "__main__":
    main()
