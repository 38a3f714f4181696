"""Remake the starting zones and the shipped ROMs, from the train parts alone."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from popword import Recognizer, Rom, build, load_corpus
from popword.corpus.takes import patterns_of, read_takes
from popword.rom.marks import pack_marks
from popword.training.learning import Plan
from popword.training.material.examples import make_examples, read_rejects
from popword.training.model.front_ends import learned_front_end
from popword.training.model.quantisation import shape_with
from popword.training.model.refine import Recipe
from popword.training.pool import training_pool
from popword.work import silent
from tools.corpora import CREDITS, DATA, corpora, credit, word_in_name

LANGUAGES = {"english": "commands", "arabic": "arabic"}


def starting_zones(names: Sequence[str] = tuple(CREDITS)) -> Rom:
    """Trained to tell these corpora's words apart, with the unknown ones by their names."""
    spoken, noise = [], []
    for name in names:
        for clip in load_corpus(corpora() / name / "train.csv"):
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
    plan = Plan(replace(front, words=tuple(words)), templates=4, shape=shape_with(30))
    patterns = patterns_of(take.utterance for take in takes)
    with training_pool(len(takes)) as pool:
        examples = make_examples(takes, labels, rejects, front, 24, pool)
        rom = plan.train(examples, patterns, labels, Recipe(steps=20_000))
    marks = pack_marks((take.mark for take in takes), kept=None)
    return replace(front, zones=rom.zones, credit=credit(*names), training_marks=marks)


def computer() -> Rom:
    """The other three wake phrases are words to reject."""
    wake = load_corpus(corpora() / "wake" / "train.csv", words=["computer"])
    commands, unknown = (corpora() / "commands" / f"train{part}.csv" for part in ("", "-unknown"))
    note = f"{credit('commands')} Wake phrase: Picovoice's wake-word-benchmark, Apache 2.0."
    return build([*wake, commands], unknown, wake="computer", credit=note).rom


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["starting", "computer", *LANGUAGES])
    only = parser.parse_args().only
    if only in (None, "starting"):
        starting_zones().save(DATA / "starting.rom")
    if only in (None, "computer"):
        computer().save(DATA / "computer.rom")
    for language, name in LANGUAGES.items():
        if only in (None, language):
            train, unknown = (corpora() / name / f"train{part}.csv" for part in ("", "-unknown"))
            build(train, unknown, credit=credit(name)).rom.save(DATA / f"{language}.rom")


if __name__ == "__main__":
    main()
