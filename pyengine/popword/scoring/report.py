"""An evaluation as one self-contained HTML page."""

import base64
import io
from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.image import imsave
from numpy.typing import NDArray

from popword import matching
from popword.audio.reading import encode_wav, open_audio
from popword.files import PathLike, write_atomically
from popword.rom.format import SAMPLE_RATE
from popword.scoring.clips import Evaluation, Outcome

_WORST_CLIPS = 12
_PLAYED_SECONDS = 4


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
    if answered:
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


def _sound(outcome: Outcome) -> str:
    """The part around the answer, since a clip to reject may be an hour long."""
    skip = round(max(outcome.answer.start - 1, 0) * SAMPLE_RATE) if outcome.answer else 0
    kept = np.empty(0, np.int16)
    with open_audio(outcome.clip.path, channel=outcome.clip.channel) as source:
        for block in source.blocks:
            kept, skip = np.concatenate([kept, block[skip:]]), max(skip - len(block), 0)
            if len(kept) >= _PLAYED_SECONDS * SAMPLE_RATE:
                break
    return _data_url("audio/wav", encode_wav(kept[: _PLAYED_SECONDS * SAMPLE_RATE]))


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
    page = environment.get_template("report.html.jinja").render(
        title=title,
        evaluation=evaluation,
        by_word=evaluation.accuracy_by("word"),
        confusions=evaluation.confusions,
        clusters=_clusters(evaluation),
        worst=[(each, _sound(each)) for each in _worst(evaluation)],
    )
    write_atomically(path, page.encode(errors="replace"))
