"""Why this answer? One clip's way through the engine, as a picture."""

import io
import textwrap
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from popword import matching
from popword.audio.reading import as_samples
from popword.errors import PopwordError
from popword.files import PathLike, check_output, write_atomically
from popword.rom.format import BANDS, FRAMES, Bits
from popword.rom.image import Rom
from popword.runtime.recognizer import (
    DEFAULT_SENSITIVITY,
    FRAME_RATE,
    Recognizer,
    Utterance,
    best_of,
)
from popword.runtime.tracing import Trace, trace
from popword.scoring.why_spotted import draw_spotting, draw_words

MAX_SECONDS = 60
_BIT_COLOURS = ListedColormap(
    ["#f3f4f6", "#1f2937", "#fcae91", "#cb181d"]
)  # 0, 1, and both differing


def _draw_energies(axes: Any, rom: Rom, heard: Trace) -> None:
    extent = 0, len(heard.frames) / FRAME_RATE, -0.5, BANDS - 0.5
    decibels = 20 * np.log10(heard.frames["energy"].T + 1.0)
    axes.imshow(
        decibels,
        origin="lower",
        aspect="auto",
        extent=extent,
        cmap="magma",
        vmin=decibels.max() - 65,
    )
    axes.set_yticks(range(1, BANDS, 3), [f"{band.centre_hz:.0f}" for band in rom.bands[1::3]])
    axes.set(ylabel="Band (Hz)", title="Band energies")
    for utterance in heard.utterances:
        axes.vlines([utterance.start, utterance.end], *extent[2:], color="white")


def _draw_levels(axes: Any, rom: Rom, heard: Trace) -> None:
    times = (np.arange(len(heard.frames)) + 0.5) / FRAME_RATE
    groups = np.split(heard.frames["energy"], [rom.settings.low_bands], axis=1)
    for name, bands, floor in zip(("low", "high"), groups, heard.frames["floor"].T, strict=True):
        (line,) = axes.plot(times, 20 * np.log10(bands.sum(axis=1) + 1), label=f"{name} bands")
        trigger = 20 * np.log10(floor * rom.settings.trigger_q4 / 16 + 1)
        axes.plot(times, trigger, "--", color=line.get_color(), label="their threshold")
    for utterance in heard.utterances:
        axes.axvspan(utterance.start, utterance.end, color="0.9", zorder=0)
    axes.set(xlim=(0, len(times) / FRAME_RATE), xlabel="Time (s)", ylabel="Level (dB)")
    axes.set_title("Thresholds and endpoints")
    axes.legend(fontsize="small")


def _draw_bits(axes: Any, bits: Bits, differing: ArrayLike, title: str) -> None:
    cells = matching.to_cells(bits) + 2 * np.asarray(differing)
    axes.imshow(cells.T, origin="lower", cmap=_BIT_COLOURS, vmin=0, vmax=3)
    axes.set(xticks=[], yticks=[])
    axes.set_title(title, parse_math=False, fontsize="medium")


def _draw_matches(figure: Any, rom: Rom, answer: Utterance) -> None:
    grid = figure.add_gridspec(2, 3, width_ratios=[3, 3, 2.4])
    _draw_bits(figure.add_subplot(grid[0, 0]), answer.bits, 0, "The clip's 420 bits")
    templates, path_axes = rom.template_bits, figure.add_subplot(grid[:, 2])
    distances = matching.template_distances(rom, [answer.bits])[0]
    best_of_word: dict[int, int] = {}
    for index in np.argsort(distances, kind="stable"):
        best_of_word.setdefault(rom.templates[index].word, index)
    for place, (word, index) in zip([(0, 1), (1, 0), (1, 1)], best_of_word.items(), strict=False):
        ours, theirs = matching.alignment(answer.bits, templates[index], rom.settings)
        differing = np.zeros((FRAMES, BANDS), bool)
        np.logical_or.at(
            differing, theirs, matching.to_cells(answer.bits[ours] ^ templates[index][theirs])
        )
        title = f"{rom.words[word]}: {distances[index]} (red bits differ)"
        _draw_bits(figure.add_subplot(grid[place]), templates[index], differing, title)
        if place == (0, 1):
            path_axes.plot(ours, theirs, "o-", markersize=3)
    path_axes.plot([0, FRAMES - 1], [0, FRAMES - 1], ":", color="0.6")
    path_axes.set(xlabel="Clip's frame", ylabel="Nearest template's frame", title="DTW path")


def _verdict(rom: Rom, answer: Utterance | None, heard: Trace) -> str:
    if not answer:
        nothing = (
            "the ROM has no words"
            if heard.utterances
            else "no sound stayed above a threshold for 50 ms"
        )
        return f"No answer: {heard.dropped or nothing}"
    outcome = "Accepted as" if answer.word else "Rejected, though nearest to"
    remarks = [
        f'{outcome} "{answer.nearest}": distance {answer.distance}, threshold {answer.threshold}'
    ]
    stored = {each.threshold for each in rom.templates if rom.words[each.word] == answer.nearest}
    if answer.threshold not in stored:
        remarks.append(
            f"lowered {'amid talk or other sound' if answer.in_babble else 'as one part differs'}"
        )
    return "; ".join(filter(None, [*remarks, str(heard.dropped.worth_telling(True))]))


def _between_pauses(rom: Rom, heard: Trace) -> tuple[Figure, str]:
    answer = best_of(heard.utterances)
    figure = Figure((11, 8 if answer else 3.5), layout="constrained")
    top, *bottom = figure.subfigures(2 if answer else 1, squeeze=False)[:, 0]
    energies, levels = top.subplots(1, 2)
    _draw_energies(energies, rom, heard)
    energies.set_xlabel("Time (s)")
    _draw_levels(levels, rom, heard)
    if answer:
        _draw_matches(bottom[0], rom, answer)
    return figure, _verdict(rom, answer, heard)


def explain(
    rom: Rom,
    audio: ArrayLike,
    path: PathLike,
    sensitivity: int = DEFAULT_SENSITIVITY,
    open_commands: bool = False,
) -> str:
    """Write the picture as PNG, SVG or PDF, and return its headline."""
    check_output(path)
    if (kind := Path(path).suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise PopwordError(f"{path}: a picture ends in .png, .svg or .pdf")
    recognizer = Recognizer(rom, sensitivity)
    if open_commands:
        recognizer.open_commands()
    heard = trace(recognizer, audio)
    if not len(heard.frames):
        raise PopwordError("the clip is shorter than one frame")
    if rom.spots:
        figure = Figure((11, 8), layout="constrained")
        energies, *others = figure.subplots(3, sharex=True, height_ratios=[2, 2, 3])
        _draw_energies(energies, rom, heard)
        draw_words(energies, heard)
        verdict = draw_spotting(others, recognizer, as_samples(audio), heard)
    else:
        figure, verdict = _between_pauses(rom, heard)
    figure.suptitle(textwrap.shorten(verdict, 110), parse_math=False, fontweight="bold")
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a script the font lacks
        figure.savefig(file, format=kind, dpi=90)
    write_atomically(path, file.getvalue())
    return verdict
