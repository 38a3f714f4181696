"""The list of the corpora, hours and licences that a run read, which ships beside its encoders."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import soundfile

from popword.building.streaming.encoders import SIZES, files_of, load_encoder
from popword.rom.format import FRAME_SAMPLES, SAMPLE_RATE
from tools.encoder.corpora import Corpus, Recording
from tools.encoder.features import replacing
from tools.encoder.prepare import recordings_of

NAME = "encoder-manifest.json"
_COMPOSED = Corpus("Music composed by the recipe, played with FluidR3 GM", "MIT")


def _hours(recording: Recording) -> float:
    try:
        frames = soundfile.info(recording.path).duration * SAMPLE_RATE / FRAME_SAMPLES
    except soundfile.SoundFileError:  # preparing leaves it out too
        return 0
    spans = recording.sentences or [(0, 0, "")]
    read = sum(min(end or frames, frames) - start for start, end, _ in spans)
    return float(read * FRAME_SAMPLES / SAMPLE_RATE / 3600)


def _inherited(earlier: Path) -> Any:
    """Encoders from before there were manifests have only their credits."""
    if (earlier / NAME).exists():
        return json.loads((earlier / NAME).read_text("utf-8"))
    sizes = [size for size in SIZES if files_of(size, earlier)[0].exists()]
    return {"credits": sorted({load_encoder(size, earlier).rom.credit for size in sizes})}


def write_manifest(
    root: Path, corpora: Path, music_hours: float, earlier: Path | None, folder: Path
) -> None:
    """`earlier` has the encoders that the run went on from, which heard audio of their own."""
    hours = defaultdict[tuple[str, Corpus], float](float)
    for recordings in recordings_of(root, corpora, not earlier).values():
        for each in recordings:
            hours[each.part, each.corpus] += _hours(each)
    hours["train", _COMPOSED] = music_hours / 3
    if not earlier:
        hours["held", _COMPOSED] = music_hours * 2 / 3
    rows = [
        {"corpus": corpus.name, "licence": corpus.licence, "part": part, "hours": round(own, 2)}
        for (part, corpus), own in sorted(hours.items())
    ]
    manifest = {"corpora": rows, "earlier": _inherited(earlier) if earlier else None}
    with replacing(folder / NAME) as file:
        file.write(json.dumps(manifest, indent=2).encode() + b"\n")
