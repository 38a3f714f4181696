"""The scenes that wake phrases are scored on, and their words."""

import csv
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from popword import load_corpus
from tools.corpora import corpora
from tools.measuring import OUT

SCENES = "quiet", "noise", "talk", "inside"
PHRASES = "alexa", "computer", "smart mirror", "view glass"
ENGLISH = "yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"
ARABIC = (
    *("zero=صفر", "one=واحد", "two=اثنان", "three=ثلاثة", "four=أربعة", "five=خمسة", "six=ستة"),
    *("seven=سبعة", "eight=ثمانية", "nine=تسعة", "yes=نعم", "no=لا", "stop=توقف"),
)


def scene(name: str, with_commands: bool = False) -> Path:
    """Mixed once, by the script that lies beside the corpora."""
    folder = OUT / ("scenes-with-commands" if with_commands else "scenes")
    if not (folder / f"{SCENES[-1]}.txt").exists():
        script, takes = corpora().parent / "scenes.py", corpora() / "wake" / "test.csv"
        then = ["--then", str(corpora() / "commands" / "test.csv")] * with_commands
        subprocess.run([sys.executable, script, takes, folder, *then], check=True)
    return folder / f"{name}.wav"


def command_scene(name: str) -> Path:
    """The same, with the test clips of commands in place of wake phrases."""
    if not ((folder := OUT / "command-scenes") / f"{SCENES[-1]}.txt").exists():
        script, takes = corpora().parent / "scenes.py", corpora() / "commands" / "test.csv"
        subprocess.run([sys.executable, script, takes, folder], check=True)
    return folder / f"{name}.wav"


def joined_list(names: Sequence[str], renamed: Mapping[str, str] = {}) -> Path:
    OUT.mkdir(exist_ok=True)
    clips = load_corpus([corpora() / name / "train.csv" for name in names])
    with (path := OUT / f"{'-and-'.join(names)}{'-renamed' * bool(renamed)}.csv").open(
        "w", newline=""
    ) as file:
        rows = (
            (clip.path.resolve(), renamed.get(clip.word, clip.word), clip.speaker) for clip in clips
        )
        csv.writer(file).writerows([("path", "word", "speaker"), *rows])
    return path
