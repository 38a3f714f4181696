"""A spotter's part of the `why` picture: its embeddings, and each word's distance over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from popword import matching
from popword.audio.reading import Samples
from popword.rom.format import BANDS, SPOT_FRAME_RATE
from popword.rom.image import StreamingRom
from popword.runtime.cached_features import CachedFeatures
from popword.runtime.recognizer import Recognizer, longest
from popword.runtime.replaying import ROW_HEAD, codes_of
from popword.runtime.tracing import Trace

_WORDS_DRAWN = 6


def _verdict(hearing: CachedFeatures, heard: Trace, opened: bool, sentences: bool) -> str:
    if heard.utterances:
        words = (f'"{each.text}" at {each.end:.2f} s' for each in heard.utterances)
        return f"Heard {', '.join(words)}"
    if hearing.faintness.cause:
        return f"Nothing heard: the clip is {hearing.faintness.cause}"
    if not (miss := hearing.nearest_miss(opened)):
        if sentences:
            return "Nothing heard: the clip is no whole sentence of the grammar"
        return "Nothing heard: the clip has too little sound to match"
    nearest = f'"{miss.nearest}" came nearest at {miss.end:.2f} s'
    figures = f"distance {miss.distance} and threshold {miss.threshold}"
    return f"No {'word' if opened else 'wake phrase'}: {nearest}, with {figures}"


def _draw_distances(
    axes: Any, recognizer: Recognizer, hearing: CachedFeatures, heard: Trace, times: np.ndarray
) -> None:
    rom = recognizer.rom
    shares = np.full((len(rom.words), len(times)), np.inf)
    for own, found in zip(rom.references, hearing.findings(), strict=True):
        percent = np.clip(rom.sensitivities[own.word] + recognizer.sensitivity, 50, 150)
        for each in found:  # a phrase's is drawn over its span, and a template's up to the next
            span = slice(
                max(
                    int(each["end"])
                    - (int(each["frames"]) if isinstance(rom, StreamingRom) else 2),
                    0,
                ),
                each["end"],
            )
            share = 100 * int(each["distance"]) / max(own.threshold * percent / 100, 1)
            shares[own.word, span] = np.minimum(shares[own.word, span], share)
    for each in heard.utterances:
        if each.words:
            within = (times >= each.start) & (times <= each.end)
            shares[rom.words.index(each.word or ""), within] = (
                100 * (each.distance or 0) / each.threshold
            )
    wakes, least = len(rom.wake_phrases), shares.min(axis=1)
    for word in sorted(range(len(shares)), key=lambda w: (w >= wakes, least[w]))[:_WORDS_DRAWN]:
        label = " " + rom.words[word].replace("$", r"\$")  # a leading _ would hide it
        axes.plot(times, shares[word], "-" if word < wakes or not wakes else "--", label=label)
    axes.axhline(100, color="black", linewidth=1)
    axes.set(ylim=(0, 200), xlabel="Time (s)", ylabel="Distance, % of the threshold")
    gated = ". Commands are dashed, and count only in the green span"
    axes.set_title("The nearest words" + gated * bool(wakes))
    axes.legend(fontsize="small", loc="lower left")


def draw_words(axes: Any, heard: Trace) -> None:
    """Each word of each sentence, over its audio."""
    box = {"facecolor": "white", "alpha": 0.85, "pad": 1, "linewidth": 0}
    for at, word in enumerate(word for each in heard.utterances for word in each.words):
        axes.axvspan(word.start, word.end, facecolor="none", edgecolor="white")
        place = (word.start + word.end) / 2, 0.9 - 0.12 * (at % 3)
        style = {"transform": axes.get_xaxis_transform(), "bbox": box, "parse_math": False}
        axes.text(*place, word.text, ha="center", **style)


def draw_spotting(
    axes: Sequence[Any], recognizer: Recognizer, samples: Samples, heard: Trace
) -> str:
    """Draws on two axes, and returns the headline."""
    hearing, (bits, distances) = CachedFeatures(recognizer, [samples]), axes
    lag = hearing.spotting_rom.spotting.lag
    times = (np.arange(len(hearing.rows)) + 1 - lag) / SPOT_FRAME_RATE
    codes, what = (
        codes_of(hearing.rows),
        "embedding" if isinstance(recognizer.rom, StreamingRom) else "14 bits",
    )
    cells = (
        hearing.rows[:, ROW_HEAD:] / 128 - 0.5
        if isinstance(recognizer.rom, StreamingRom)
        else matching.to_cells(codes)
    )
    shown, extent = np.where(codes[:, None] >> BANDS, 0.25, cells).T, (times[0], times[-1], 0, 1)
    bits.imshow(shown, origin="lower", aspect="auto", extent=extent, cmap="Greys", vmin=0, vmax=1)
    bits.set(yticks=[], title=f"The {what} of each frame; grey where the gate was shut")
    _draw_distances(distances, recognizer, hearing, heard, times)
    opened = (heard.spot_frames["open_frames"] > 0) & bool(recognizer.rom.wake_phrases)
    distances.fill_between(times[: len(opened)], 0, 200, where=opened, color="#dcfce7")
    distances.set_xlim(0, hearing.seconds + 0.2)
    fork = recognizer.fork()
    found = list(fork.stream([samples])) if fork.rom.grammar else []
    if all(each.word in fork.wake_phrases for each in found) and (miss := longest(fork.refusals)):
        return f"No sentence heard; {miss.refusal}"
    return _verdict(hearing, heard, recognizer.commands_open, bool(recognizer.rom.grammar))
