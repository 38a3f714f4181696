"""Refuses audio that is kept for testing, or the figures for typed words would not be honest."""

import filecmp
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from tools.encoder.corpora import audio_under

_TEST_CORPORA = frozenset({"dev-clean", "dev-clean-2", "an4"})


def refuse_test_audio(paths: Iterable[Path], root: Path, corpora: Path) -> None:
    """`paths` lie under `root`. What may be heard of `corpora` is read from there, not copied."""
    readers = {path.stem for path in audio_under(corpora / "speech/test")}
    kept = defaultdict[str, list[Path]](list)
    for path in audio_under(corpora):
        kept[path.name].append(path)
    for path in paths:
        reader, dash, _ = path.name.partition("-")
        if folders := _TEST_CORPORA & {part.lower() for part in path.relative_to(root).parts}:
            reason = f"it is part of {min(folders)}"
        elif dash and f"ls{reader}" in readers and any(path.parent.glob("*.trans.txt")):
            reason = "its reader is one of LibriSpeech's dev-clean"
        elif any(filecmp.cmp(path, each, shallow=False) for each in kept[path.name]):
            reason = f"it is a copy of a file under {corpora}"
        else:
            continue
        raise SystemExit(f"{path} is kept for testing: {reason}. Move it out of {root}.")
