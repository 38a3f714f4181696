"""Finds the recordings under a folder, in their publishers' layouts, and gives each its part."""

import csv
import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from popword.files import RECORDING_SUFFIXES
from popword.text.espeak import languages
from tools.corpora import TRAIN_BUCKETS, bucket_of

Part = Literal["seed", "train", "held", "test"]
"""The seed trains the first aligner. What is held goes into the bank, and is never trained on."""

TEST_LANGUAGES = frozenset({"cs", "et", "eu", "hu", "ka", "lt", "lv", "mt", "ro", "ta"})
# espeak-ng reads these badly, so they are held, like those that it does not know.
_HELD_LANGUAGES = frozenset({"ab", "ja", "th", "zh-hk", "zh-tw"})
_HELD_SPEAKERS = 0.08
_SINGLE_WORDS = "bed", "cat", "happy"  # of Speech Commands, whose other words are measured on
_BRITISH_ACCENTS = "england", "australia", "newzealand", "new zealand", "african", "indian"


class Corpus(NamedTuple):
    name: str
    licence: str


_COMMON_VOICE = Corpus("Common Voice (Mozilla)", "CC0")
_COMMON_VOICE_1 = Corpus("Common Voice 1 (Mozilla)", "CC0")
_SPEECH_COMMANDS = Corpus("Speech Commands (Warden)", "CC BY 4.0")
_SPEECHOCEAN = Corpus("speechocean762 (Zhang and others)", "CC BY 4.0")
_ESC_10 = Corpus("ESC-10 (Piczak)", "CC BY 3.0")
_NOISE = Corpus("Noise from Arabic Speech Commands (Ghandoura, Hjabo, Al Dakkak)", "CC BY 4.0")
_NOISE_FRAMES = 6000  # the rest is for testing


@dataclass(frozen=True)
class Recording:
    """`sentences` are (start, end, text) in frames of 10 ms, where an end of 0 is the file's.

    `phones` are (start, end, ARPAbet), for a recording of the seed.
    """

    corpus: Corpus
    path: Path
    language: str
    part: Part
    sentences: tuple[tuple[int, int, str], ...] = ()
    phones: tuple[tuple[int, int, str], ...] = ()


def _librispeech_part(name: str) -> Corpus:
    return Corpus(f"LibriSpeech {name} (Panayotov, Chen, Povey and Khudanpur)", "CC BY 4.0")


def _corpus_in(folder: Path, root: Path) -> Corpus:
    """For a layout that tells nothing of its publisher. The folder's licence.txt may."""
    file = folder / "licence.txt"
    licence = file.read_text("utf-8").strip() if file.exists() else "not stated"
    return Corpus(folder.relative_to(root).as_posix(), licence)


def _part_of(speaker: str) -> Part:
    return "held" if zlib.crc32(speaker.encode()) % 1000 < 1000 * _HELD_SPEAKERS else "train"


def _table(path: Path, delimiter: str) -> list[dict[str, str]]:
    """Common Voice leaves the quotes in its tab-separated sentences bare."""
    with path.open(encoding="utf-8", newline="") as file:
        if delimiter == ",":
            return list(csv.DictReader(file))
        return list(csv.DictReader(file, delimiter=delimiter, quoting=csv.QUOTE_NONE))


def _english(accent: str) -> str:
    return "en-gb" if any(each in accent.lower() for each in _BRITISH_ACCENTS) else "en-us"


def _librispeech(transcript: Path) -> Iterator[Recording]:
    corpus = _librispeech_part(transcript.absolute().parent.parent.parent.name)
    for line in transcript.read_text("utf-8").splitlines():
        name, _, text = line.partition(" ")
        part = _part_of("ls" + name.partition("-")[0])
        yield Recording(
            corpus, transcript.with_name(f"{name}.flac"), "en-us", part, ((0, 0, text.lower()),)
        )


def _common_voice(table: Path) -> Iterator[Recording]:
    """Clips that are not validated have no text to trust, so they are held."""
    rows = {row["path"]: row for row in _table(table, "\t")}
    locale = next((row.get("locale") for row in rows.values()), None) or table.parent.name
    locale = locale.lower()
    language = locale if locale in languages() else locale.partition("-")[0]
    for path in sorted(table.parent.glob("clips/*")):
        row = rows.get(path.name)
        if language in TEST_LANGUAGES:
            yield Recording(_COMMON_VOICE, path, language, "test")
        elif not row or locale in _HELD_LANGUAGES or language not in languages():
            yield Recording(_COMMON_VOICE, path, language, "held")
        else:
            accent = row.get("accents") or row.get("accent") or ""
            spoken = _english(accent) if language == "en" else language
            yield Recording(_COMMON_VOICE, path, spoken, "train", ((0, 0, row["sentence"]),))


def _common_voice_1(table: Path) -> Iterator[Recording]:
    for row in _table(table, ","):
        path = table.parent / row["filename"]
        language = _english(row["accent"])
        yield Recording(_COMMON_VOICE_1, path, language, "train", ((0, 0, row["text"]),))


def _lj_speech(table: Path, language: str, corpus: Corpus) -> Iterator[Recording]:
    audio = {path.stem: path for path in audio_under(table.parent)}
    for line in table.read_text("utf-8").splitlines():
        name, *_, text = line.split("|")
        if name in audio:
            yield Recording(corpus, audio[name], language, "train", ((0, 0, text),))


def _speech_commands(root: Path, corpora: Path) -> Iterator[Recording]:
    tested = {path.stem for path in corpora.glob("commands/_unknown_/*")}
    for path in sorted(root.rglob("*_nohash_*.wav")):
        word, speaker = path.parent.name, path.name.partition("_")[0]
        unheard = bucket_of(speaker) >= TRAIN_BUCKETS or f"{word}_{path.stem}" in tested
        if word in _SINGLE_WORDS and not unheard:
            yield Recording(_SPEECH_COMMANDS, path, "en-us", "train", ((0, 0, word),))


def _sentences(rows: list[dict[str, str]]) -> Iterator[tuple[int, int, str]]:
    """Runs of labelled phones, cut at a pause once they have lasted 5 s."""
    run: list[dict[str, str]] = []
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        run.append(row)
        start, end = int(run[0]["start"]), int(row["end"])
        gap = not following or int(following["start"]) > end
        if gap or (row["phone"] == "SIL" and end - start > 500):
            if text := " ".join(word for word, _ in groupby(r["word"] for r in run) if word):
                yield start, end, text
            run = []


def labelled_speech(folder: Path) -> Iterator[Recording]:
    """`speech/` of the corpora. Its `ls` speakers are LibriSpeech's, so they are only a seed."""
    with gzip.open(folder / "train-phones.csv.gz", "rt", encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: (row["speaker"], int(row["start"])))
    by_speaker = {name: list(own) for name, own in groupby(rows, lambda row: row["speaker"])}
    for path in audio_under(folder / "train"):
        own, learner = by_speaker.get(path.stem, []), not path.stem.startswith("ls")
        corpus = _SPEECHOCEAN if learner else _librispeech_part("train-clean-5")
        if _part_of(path.stem) == "held":
            yield from [Recording(corpus, path, "en-us", "held")] * learner
        elif sentences := tuple(_sentences(own)):
            phones = tuple((int(row["start"]), int(row["end"]), row["phone"]) for row in own)
            yield Recording(corpus, path, "en-us", "seed", sentences, phones)
            yield from [Recording(corpus, path, "en-us", "train", sentences)] * learner


def audio_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in RECORDING_SUFFIXES)


def find_audio(root: Path, name: str) -> list[Recording]:
    """Whatever lies in that folder, which has no text."""
    paths = audio_under(root / name)
    return [Recording(_corpus_in(path.parent, root), path, "", "train") for path in paths]


def find_sounds(root: Path, corpora: Path) -> list[Recording]:
    minute = ((0, _NOISE_FRAMES, ""),)
    return [
        *(Recording(_ESC_10, path, "", "train") for path in audio_under(corpora / "sounds/train")),
        *find_audio(root, "sounds"),
        *(Recording(_NOISE, path, "", "train", minute) for path in audio_under(corpora / "noise")),
    ]


def find_speech(root: Path, corpora: Path) -> list[Recording]:
    """A corpus in LJ Speech's layout lies under a folder that is named after its language."""
    found = list[Recording]()
    for path in sorted(root.rglob("*.trans.txt")):
        found += _librispeech(path)
    for path in sorted(root.rglob("validated.tsv")):
        found += _common_voice(path)
    for path in sorted(root.rglob("cv-valid-*.csv")):
        found += _common_voice_1(path)
    for path in sorted(root.rglob("metadata.csv")):
        if (language := path.relative_to(root).parts[0]) not in languages():
            raise SystemExit(f"Move {path.parent} under a folder such as {root / 'de'}.")
        found += _lj_speech(path, language, _corpus_in(path.parent, root))
    found += _speech_commands(root, corpora)
    return [each for each in found if each.path.exists()]
