import os
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from popword import Recognizer, Rom, build, load_corpus, read_audio
from popword.hil import Board

REPOSITORY = Path(__file__).parent.parent
RELEASED = REPOSITORY / "tests" / "released"
ROM = RELEASED / "format-1.rom"
WAKE_ROM = RELEASED / "format-2.rom"
TRAIN, TEST = (REPOSITORY / "examples" / "corpus" / part for part in ("train", "test"))
WORDS = "brighter", "dimmer", "lights off", "lights on", "stop"
POPWORD = Path(sys.executable).with_name("popword")


def path_of(word):
    return TEST / word / "m4_1.flac"


@cache
def say(word):
    samples = read_audio(path_of(word)).samples
    samples.flags.writeable = False
    return samples


def noise(seconds, level=10, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * 16000))


def pcm(*parts):
    return np.clip(np.rint(np.concatenate(parts)), -32768, 32767).astype(np.int16)


def spoken(*words, pause=0.5):
    """The words in a quiet room, with a pause before, between and after them."""
    gap = np.zeros(round(pause * 16000))
    speech = np.concatenate([gap, *(part for word in words for part in (say(word), gap))])
    return pcm(speech + noise(len(speech) / 16000, 3))


def tight(word):
    """With no silence at either end."""
    loud = np.flatnonzero(abs(say(word)) > 100)
    return say(word)[loud[0] : loud[-1]]


def chatter(seconds):
    """Other words with no pause between them."""
    others = [np.trim_zeros(read_audio(path).samples) for path in sorted(TEST.glob("_unknown_/*"))]
    return np.resize(np.concatenate(others), round(seconds * 16000))


def numeric_gradient(function, values, rng, step=1e-6):
    """Along a random direction, which is returned too."""
    direction = rng.normal(size=values.shape)
    values += step * direction
    above = function()
    values -= 2 * step * direction
    below = function()
    values += step * direction
    return (above - below) / (2 * step), direction


def strict_wake_rom():
    """Its thresholds are near enough to the test clips' distances for a sensitivity to matter."""
    rom = Rom.load(WAKE_ROM)
    return replace(rom, templates=tuple(each._replace(threshold=84) for each in rom.templates))


@cache
def typed_rom(size=None, wake="brighter"):
    """Of the example corpus's five words."""
    return build(say=WORDS, wake=[wake] * bool(wake), size=size).rom


@cache
def coffee_rom(corpora, size=None):
    return build(grammar=corpora / "orders" / "coffee.yaml", size=size).rom


def order(corpora, row):
    """One of the rows that the corpus gives for tuning."""
    clip = load_corpus(corpora / "orders" / "test.csv")[row]
    return read_audio(clip.path).samples, {k: v for k, v in clip.columns.items() if v}


def with_more_after(corpora, row):
    """An order that runs straight on into its own first second."""
    audio = order(corpora, row)[0]
    (whole,) = Recognizer(coffee_rom(corpora)).recognize(audio)
    start, end = round(16000 * whole.start), round(16000 * whole.end)
    return pcm(audio[:end], audio[start : start + 16000], audio[end:])


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=600, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    assert "Traceback" not in done.stderr
    return done


def popword(*arguments, **options):
    return run(POPWORD, *arguments, **options)


def tool(name, *arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    return run(sys.executable, "-m", f"tools.{name}", *arguments, env=environment, **options)


def need(program, package):
    if not shutil.which(program):
        pytest.skip(f"needs {program}: install {package}")


def available(name):
    if missing := Board.named(name).missing_tools:
        pytest.skip(missing)
    return name


def copy_takes(folder, words=WORDS, pattern="m1_*"):
    for word in words:
        (folder / word).mkdir(parents=True, exist_ok=True)
        for path in (TRAIN / word).glob(pattern):
            shutil.copy(path, folder / word)
    return folder
