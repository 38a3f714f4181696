"""An evaluation as one self-contained HTML page."""

import base64
import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.image import imsave
from numpy.typing import NDArray

from popword import matching
from popword.audio.reading import encode_wav, open_audio
from popword.corpus.clips import Clip
from popword.files import PathLike, write_atomically
from popword.rom.format import SAMPLE_RATE
from popword.rom.image import Rom
from popword.runtime.cached_features import needed_sensitivity
from popword.runtime.recognizer import Utterance
from popword.scoring.clips import Evaluation, Outcome
from popword.scoring.streams import Streams

_WORST_CLIPS = 12
_MOST_PLAYED = 200
_PLAYED_SECONDS = 3


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _picture(cells: NDArray[Any]) -> str:
    file = io.BytesIO()
    imsave(
        file,
        cells.T,
        vmin=0,
        vmax=1,
        cmap="Greys",
        origin="lower",
        format="png",
        metadata={"Software": "popword"},
    )
    return _data_url("image/png", file.getvalue())


def _clusters(evaluation: Evaluation) -> dict[str, list[dict[str, Any]]]:
    """Each template, with the mean of its word's clips that lie nearest to it."""
    rom, members = evaluation.rom, defaultdict(list)
    owners = np.array([rom.words[template.word] for template in rom.templates])
    answered = [(each.clip.word, each.answer.bits) for each in evaluation.spoken if each.answer]
    if answered and not rom.spots:
        distances = matching.template_distances(rom, [bits for _, bits in answered])
        for (word, bits), row in zip(answered, distances, strict=True):
            members[int(np.where(owners == word, row, np.inf).argmin())].append(
                matching.to_cells(bits)
            )
    clusters = defaultdict(list)
    for index, (word, bits) in enumerate(zip(owners, rom.template_bits, strict=True)):
        mean = _picture(np.mean(members[index], axis=0)) if members[index] else None
        template = _picture(matching.to_cells(bits))
        clusters[str(word)].append(
            {"template": template, "mean": mean, "clips": len(members[index])}
        )
    return clusters


def _excerpts(clip: Clip, starts: Sequence[float]) -> list[str]:
    """The sound from a second before each of `starts`, in one pass, as a file may be hours long."""
    firsts = [round(max(start - 1, 0) * SAMPLE_RATE) for start in starts]
    parts, at, length = [[np.empty(0, np.int16)] for _ in firsts], 0, _PLAYED_SECONDS * SAMPLE_RATE
    with open_audio(clip.path, channel=clip.channel) as source:
        for block in source.blocks:
            for first, kept in zip(firsts, parts, strict=True):
                if first - len(block) < at < first + length:
                    kept.append(block[max(first - at, 0) : first + length - at])
            if (at := at + len(block)) >= max(firsts) + length:
                break
    return [_data_url("audio/wav", encode_wav(np.concatenate(kept))) for kept in parts]


def _false_accepts(streams: Streams, rom: Rom) -> list[tuple[Clip, Utterance, str]]:
    """With their sounds: false wakes first, and the surest of each kind first."""
    ranked = sorted(
        streams.mistakes,
        key=lambda each: (each[1].word not in rom.wake_phrases, needed_sensitivity(each[1])),
    )[:_MOST_PLAYED]
    sounds = {}
    for clip in {clip for clip, _ in ranked}:
        starts = [heard.start for other, heard in ranked if other == clip]
        sounds[clip] = iter(_excerpts(clip, starts))
    return [(clip, heard, next(sounds[clip])) for clip, heard in ranked]


def _worst(evaluation: Evaluation) -> list[Outcome]:
    """Wrong answers, the surest first, then the right ones that were least sure."""
    at = evaluation.sensitivity
    wrong = [each for each in evaluation.spoken if not each.correct]
    wrong += [each for each in evaluation.rejects if each.accepted_from <= at]
    right = [each for each in evaluation.spoken if each.correct]
    by_sureness = [sorted(group, key=lambda each: each.accepted_from) for group in (wrong, right)]
    return (by_sureness[0] + by_sureness[1][::-1])[:_WORST_CLIPS]


def write_report(evaluation: Evaluation, path: PathLike, title: str = "popword") -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    environment.filters["percent"] = "{:.1%}".format
    environment.filters["log10"] = np.log10
    page = environment.get_template("report.html.jinja").render(
        title=title,
        evaluation=evaluation,
        by_word=evaluation.accuracy_by("word"),
        confusions=evaluation.confusions,
        false_accepts=_false_accepts(evaluation.streams, evaluation.rom)
        if evaluation.streams
        else [],
        clusters=_clusters(evaluation),
        worst=[
            (each, *_excerpts(each.clip, [each.answer.start if each.answer else 0]))
            for each in _worst(evaluation)
        ],
    )
    write_atomically(path, page.encode(errors="replace"))
