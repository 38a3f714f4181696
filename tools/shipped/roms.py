"""Remake the starting zones and the shipped ROMs, from the train parts alone."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from popword import Recognizer, Rom, build, load_corpus
from popword.building.isolated.examples import make_examples, read_rejects
from popword.building.isolated.front_ends import learned_front_end
from popword.building.isolated.loss import Loss
from popword.building.isolated.pool import training_pool
from popword.building.isolated.quantisation import shape_with
from popword.building.isolated.refinement import Recipe
from popword.building.isolated.training import Plan, copies_of
from popword.corpus.takes import patterns_of, read_takes
from popword.rom.marks import pack_marks
from popword.work import silent
from tools.corpora import CREDITS, DATA, corpora, credit, word_in_name

WIDEST = {"commands": "more-commands"}
# Few templates and a wide margin draw a word's takes together, which is what enrolment needs.
_STARTING_LOSS = Loss(temperature=18, margin=45)


def starting_zones(names: Sequence[str] = tuple(CREDITS)) -> Rom:
    """Trained to tell these corpora's words apart, with the unknown ones by their names."""
    spoken, noise = [], []
    for name in names:
        for clip in load_corpus(corpora() / WIDEST.get(name, name) / "train.csv"):
            spoken.append(replace(clip, word=f"{name} {clip.word}"))
        for clip in load_corpus(corpora() / name / "train-unknown.csv"):
            if clip.is_noise:
                noise.append(clip)
            else:
                spoken.append(replace(clip, word=f"{name} {word_in_name(clip)}"))
    front = learned_front_end()
    takes, _ = read_takes(spoken, Recognizer(front))
    words, labels = np.unique([take.clip.word for take in takes], return_inverse=True)
    rejects = read_rejects(noise, front, silent)
    plan = Plan(replace(front, words=tuple(words)), templates=2, shape=shape_with(30))
    patterns = patterns_of(take.utterance for take in takes)
    with training_pool(len(takes)) as pool:
        examples = make_examples(takes, labels, rejects, front, copies_of(labels), pool)
        rom = plan.train(examples, patterns, labels, Recipe(24_000, loss=_STARTING_LOSS))
    marks = pack_marks((take.mark for take in takes), kept=None)
    return replace(front, zones=rom.zones, credit=credit(*names), training_marks=marks)


def computer() -> Rom:
    """Each word is both typed and recorded."""
    wake = [c for c in load_corpus(corpora() / "wake" / "train.csv") if c.word == "computer"]
    commands = corpora() / "commands" / "train.csv"
    note = f"{credit('commands')} Wake phrase: Picovoice's wake-word-benchmark, Apache 2.0."
    words = ["computer", *Rom.load("english").words]
    return build([*wake, commands], say=words, wake="computer", credit=note).rom


def commands(name: str) -> Rom:
    train, unknown = (
        corpora() / WIDEST.get(name, name) / "train.csv",
        corpora() / name / "train-unknown.csv",
    )
    return build(train, unknown, credit=credit(name)).rom


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["starting", "computer", "english", "arabic"])
    only = parser.parse_args().only
    if only in (None, "starting"):
        starting_zones().save(DATA / "starting.rom")
    if only in (None, "computer"):
        computer().save(DATA / "computer.rom")
    if only in (None, "english"):
        commands("commands").save(DATA / "english.rom")
    if only in (None, "arabic"):
        commands("arabic").save(DATA / "arabic.rom")


if __name__ == "__main__":
    main()
