"""From corpora to the shipped encoders, verifiers and bank. Run it again to resume."""

import argparse
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from popword import spotting
from popword.building.streaming import bank
from popword.building.streaming.encoders import files_of, load_encoder
from popword.rom.shipped import ENCODERS
from tools.corpora import DATA, corpora
from tools.encoder.align import align
from tools.encoder.bank import make_bank
from tools.encoder.dequantise import dequantise
from tools.encoder.features import Alignment, Shard, alignment_path, energies_of, replacing
from tools.encoder.manifest import write_manifest
from tools.encoder.mixing import Backgrounds
from tools.encoder.model import SIZES, Model, Size
from tools.encoder.prepare import Store, prepare
from tools.encoder.sampler import Sampler
from tools.encoder.scenes import Stage
from tools.encoder.ship import ship_encoder
from tools.encoder.spoken import Speech
from tools.encoder.train import train
from tools.encoder.verifying import ship_phrase_verifier, ship_sentence_verifier

_STEPS = 20_000
_ALIGNER_STEPS = 750, 1500  # on the labelled seed, and then on all that the first one aligned


def speech_of(store: Store, part: str) -> list[Path]:
    return [*store.get(f"{part}-english", []), *store.get(f"{part}-other", [])]


def _audio_of(store: Store, round: int) -> tuple[list[tuple[Shard, Alignment]], Backgrounds]:
    paths = speech_of(store, "train") if round else store["seed"]
    speech = [(Shard.load(each), Alignment.load(alignment_path(each, round))) for each in paths]
    sounds, music = ([*map(Shard.load, store.get(kind, []))] for kind in ("sounds", "train-music"))
    return speech, Backgrounds(sounds, music)


def sampler_of(store: Store, round: int, size: Size) -> Sampler:
    return Sampler(*_audio_of(store, round), size.lag)


def stage_of(store: Store, round: int) -> Stage:
    speech, backgrounds = _audio_of(store, round)
    return Stage(Speech(speech), backgrounds)


def scaled(steps: int, length: float) -> int:
    return max(round(steps * length), 4)


def align_by_earlier(store: Store, folder: Path) -> int:
    """With the largest encoder in the folder. Returns the round of alignment."""
    name = next(name for name in SIZES if files_of(name, folder)[0].exists())
    speech = speech_of(store, "train")
    energies = energies_of(Shard.load(speech[0]).view(0)).astype(np.uint32)
    inputs = spotting.normalise(energies[: len(energies) // 2 * 2], halves=2)
    aligner = dequantise(load_encoder(name, folder), SIZES[name], torch.from_numpy(inputs))
    align(aligner, speech, len(_ALIGNER_STEPS) + 1)
    return len(_ALIGNER_STEPS) + 1


def align_anew(store: Store, work: Path, length: float) -> int:
    """Returns the last round of alignment."""
    for done, steps in enumerate(_ALIGNER_STEPS):
        size = replace(SIZES["medium"], sparsity=SIZES["large"].sparsity)
        path, sampler = work / f"aligner-{done + 1}.pt", sampler_of(store, done, size)
        (aligner,) = train(path, {"aligner": size}, scaled(steps, length), sampler, {}).values()
        align(aligner, speech_of(store, "train"), done + 1)
    return len(_ALIGNER_STEPS)


def starts_in(folder: Path, names: list[str], sampler: Sampler) -> dict[str, Model]:
    """A size that the folder lacks is made from the widest that is no wider."""
    inputs = torch.from_numpy(sampler.batch(np.random.default_rng(0), harsh=True).inputs)
    starts = {}
    for name in names:
        narrower = (each for each, size in SIZES.items() if size.units <= SIZES[name].units)
        present = (each for each in (name, *narrower) if files_of(each, folder)[0].exists())
        starts[name] = dequantise(load_encoder(next(present, name), folder), SIZES[name], inputs)
    return starts


def trained(
    names: list[str], store: Store, aligned: int, work: Path, earlier: Path | None, length: float
) -> dict[str, Model]:
    sizes, sampler = (
        {name: SIZES[name] for name in names},
        sampler_of(store, aligned, SIZES[names[0]]),
    )
    starts = starts_in(earlier, names, sampler) if earlier else {}
    checkpoint = work / f"{'-'.join(names)}{'-further' * bool(earlier)}.pt"
    return train(checkpoint, sizes, scaled(_STEPS, length), sampler, starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, help="the folder that holds the corpora")
    parser.add_argument("work", type=Path, help="a folder for features and checkpoints")
    parser.add_argument("--output", type=Path, default=DATA, help="default: the package's data")
    parser.add_argument("--size", choices=SIZES, action="append", help="default: all but huge")
    parser.add_argument("--length", type=float, default=1, help="multiplies the steps of training")
    parser.add_argument("--music-hours", type=float, default=5.25, help="to compose and render")
    parser.add_argument(
        "--further", type=Path, metavar="FOLDER", help="go on from the encoders in this folder"
    )
    parser.add_argument(
        "--only",
        choices=("verifiers", "sentences"),
        help="keep the encoders of --further, and train both verifiers or that of sentences",
    )
    arguments = parser.parse_args()
    work, earlier, names = (
        arguments.work,
        arguments.further,
        [name for name in SIZES if name in (arguments.size or ENCODERS)],
    )
    if earlier and earlier.resolve() == arguments.output.resolve():
        parser.error("--further needs another folder than --output, or the run could not resume")
    if arguments.only and not earlier:
        parser.error("--only needs --further, for the encoders to keep")
    arguments.output.mkdir(parents=True, exist_ok=True)
    store = prepare(
        arguments.audio, corpora(), work / "features", arguments.music_hours, not earlier
    )
    aligned = (
        align_by_earlier(store, earlier) if earlier else align_anew(store, work, arguments.length)
    )
    length = min(arguments.length, 1)
    if arguments.only:
        for name in names:
            load_encoder(name, earlier).rom.save(files_of(name, arguments.output)[0])
            shutil.copy(files_of(name, earlier)[1], arguments.output)
    else:
        for name, model in trained(names, store, aligned, work, earlier, arguments.length).items():
            sampler = sampler_of(store, aligned, model.size)
            ship_encoder(model, name, sampler, arguments.output, length)
    stage = partial(stage_of, store, aligned)
    for name in names:
        if arguments.only != "sentences":
            ship_phrase_verifier(name, stage, work, arguments.output, length)
        ship_sentence_verifier(name, stage, work, arguments.output, length)
    write_manifest(arguments.audio, corpora(), arguments.music_hours, earlier, arguments.output)
    if not earlier:
        held = ([*map(Shard.load, store[f"held-{kind}"])] for kind in ("english", "other", "music"))
        with replacing(arguments.output / bank.PATH.name) as file:
            file.write(bank.to_bytes(make_bank(*held)))


if __name__ == "__main__":
    main()
