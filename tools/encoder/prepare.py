"""Recordings to shards of features. A shard that exists is not made again."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from popword import PopwordError, read_audio
from popword.rom.format import FRAME_SAMPLES, SAMPLE_RATE
from popword.text.features import ENGLISH, SILENCE, Codes, codes_of
from popword.text.pronouncing import transcribe
from popword.text.sounds import PHONE_NAMES, sounds_of
from popword.work import thread_count
from tools.encoder import channels, music
from tools.encoder.corpora import Recording, find_audio, find_sounds, find_speech, labelled_speech
from tools.encoder.features import Alignment, Floats, Shard, alignment_path, levels_of
from tools.encoder.unheard import refuse_test_audio

_FILES_A_SHARD = 500
_PIECES_A_SHARD = 45
_MOST_HELD_FILES = 4500  # of each kind; the bank has no room for more
_NO_CODES = np.empty(0, np.int32)

Store = dict[str, list[Path]]
"""The shards of each kind, such as "train-english" or "held-music"."""


def _signal(path: Path) -> Floats:
    try:
        return read_audio(path).samples.astype(np.float32)
    except PopwordError as error:
        print(f"Left out {error}", flush=True)
        return np.empty(0, np.float32)


def _codes(text: str, language: str) -> Codes:
    """None for a sentence with a sound that popword does not know."""
    english = language.startswith("en")
    try:
        return codes_of(sounds_of(transcribe(text, language), english), english)
    except PopwordError:
        return _NO_CODES


def _seed_labels(recording: Recording, start: int, end: int) -> tuple[Codes, Codes]:
    own = [(last - start, name) for first, last, name in recording.phones if start <= first < end]
    numbers = [PHONE_NAMES.index(name) if name in PHONE_NAMES else SILENCE for _, name in own]
    codes = [number | ENGLISH * (number != SILENCE) for number in numbers]
    return np.array(codes, np.int32), np.array([last for last, _ in own], np.int32)


def _prepare_speech(path: Path, recordings: Sequence[Recording], rng: np.random.Generator) -> None:
    views, speeds, codes, labels = [], [], [], []
    for recording in recordings:
        whole = _signal(recording.path)
        for start, end, text in recording.sentences or [(0, 0, "")]:
            signal = whole[start * FRAME_SAMPLES : end * FRAME_SAMPLES or None]
            if len(signal) < SAMPLE_RATE // 2:
                continue
            others = channels.other_views(signal, rng) if recording.part != "held" else []
            views.append([levels_of(signal), *(levels_of(view) for view, _ in others)])
            speeds.append([1, *(speed for _, speed in others)])
            if recording.part == "seed":
                labels.append(_seed_labels(recording, start, end))
            codes.append(
                _codes(text, recording.language) if text and not recording.phones else _NO_CODES
            )
    if labels:
        Alignment([each for each, _ in labels], [each for _, each in labels]).save(
            alignment_path(path, 0)
        )
    Shard.save(path, views, speeds, codes)


def _save_sounds(path: Path, signals: Sequence[Any]) -> None:
    views = [[levels_of(each)] for each in signals if len(each) >= SAMPLE_RATE and each.any()]
    Shard.save(path, views, [[1]] * len(views), [_NO_CODES] * len(views))


def _prepare_sounds(path: Path, files: Sequence[tuple[Path, int | None]], _: object) -> None:
    """In pieces of 10 s, up to each file's given end."""
    signals = [_signal(file)[:end] for file, end in files]
    pieces = (np.array_split(each, len(each) // (10 * SAMPLE_RATE) + 1) for each in signals)
    _save_sounds(path, [piece for each in pieces for piece in each])


def _prepare_music(path: Path, pieces: Sequence[object], rng: np.random.Generator) -> None:
    _save_sounds(path, [each.astype(np.float32) for each in music.render(len(pieces), rng)])


def _with_ends(recordings: Sequence[Recording]) -> list[tuple[Path, int | None]]:
    return [
        (each.path, each.sentences[0][1] * FRAME_SAMPLES if each.sentences else None)
        for each in recordings
    ]


def recordings_of(root: Path, corpora: Path, anew: bool) -> dict[str, list[Recording]]:
    """All that a run reads, by kind. The seed and what is held are needed only `anew`."""
    groups = defaultdict[str, list[Recording]](list)
    speech, tracks = find_speech(root, corpora), find_audio(root, "music")
    given = *speech, *tracks, *find_audio(root, "sounds")
    refuse_test_audio((each.path for each in given), root, corpora)
    for each in *labelled_speech(corpora / "speech"), *speech:
        if each.part == "train" or (anew and each.part != "test"):
            language = "english" if each.language.partition("-")[0] == "en" else "other"
            groups[f"{each.part}-{language}"].append(each)
    for kind in "held-english", "held-other":
        # Transcribed speakers and whole files come first, and then a fair draw of the rest.
        groups[kind].sort(key=lambda r: (r.language != "en-us", zlib.crc32(r.path.name.encode())))
        del groups[kind][_MOST_HELD_FILES:]
    groups["sounds"], groups["train-music"] = find_sounds(root, corpora), tracks
    return groups


def prepare(root: Path, corpora: Path, work: Path, music_hours: float, anew: bool = True) -> Store:
    """A third of the music is for training. The rest, like the seed, is needed only `anew`."""
    store, jobs = Store(), []

    def plan(kind: str, make: Callable[..., None], items: Sequence[Any], size: int) -> None:
        for first in range(0, len(items), size):
            own = items[first : first + size]
            names = [each.path.name if isinstance(each, Recording) else each for each in own]
            seed = zlib.crc32(repr((kind, names)).encode())
            store.setdefault(kind, []).append(path := work / f"{kind}-{seed:08x}.npz")
            if not path.exists():
                jobs.append(delayed(make)(path, own, np.random.default_rng(seed)))

    groups = recordings_of(root, corpora, anew)
    plan("seed", _prepare_speech, groups["seed-english"], 60)
    plan("sounds", _prepare_sounds, _with_ends(groups["sounds"]), _FILES_A_SHARD)
    pieces = range(int(music_hours * 3600 / music.PIECE_SECONDS))
    plan("train-music", _prepare_music, pieces[: len(pieces) // 3], _PIECES_A_SHARD)
    plan("train-music", _prepare_sounds, _with_ends(groups["train-music"]), 20)
    for kind in "train-english", "train-other", "held-english", "held-other":
        plan(kind, _prepare_speech, groups[kind], _FILES_A_SHARD)
    if anew:
        plan("held-music", _prepare_music, pieces[len(pieces) // 3 :], _PIECES_A_SHARD)
    work.mkdir(parents=True, exist_ok=True)
    Parallel(thread_count(), verbose=10 * bool(jobs))(jobs)
    return store
