"""Curves of misses against false wakes, as a table and as a picture."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from matplotlib.figure import Figure
from PIL import Image

from tools.benchmarks.scenes import SCENES
from tools.measuring import print_table

Setting = TypeVar("Setting")

_RATES = 0, 0.3, 1, 3, 10  # false wakes an hour


class Point(NamedTuple):
    """False wakes an hour, and the misses in each scene in %."""

    false_wakes: float
    misses: Sequence[float]


def swept(
    settings: Iterable[Setting],
    false_wakes: Callable[[Setting], float],
    misses: Callable[[Setting], Sequence[float]],
) -> list[Point]:
    """`settings` go from strict to lenient. Each rate has the most lenient that keeps to it."""
    kept = list[tuple[float, Setting]]()
    for setting in settings:
        if (rate := false_wakes(setting)) > _RATES[-1]:
            break
        kept = [*(each for each in kept if each[0] < rate), (rate, setting)]
    return [Point(rate, misses(setting)) for rate, setting in kept]


def _misses_at(curve: Sequence[Point], rate: float) -> Sequence[float]:
    """An engine that cannot keep to the rate has to be switched off."""
    within = [each.misses for each in curve if each.false_wakes <= rate]
    return within[-1] if within else [100.0] * len(SCENES)


def print_curves(title: str, curves: Mapping[str, Sequence[Point]]) -> None:
    rows = (
        [rate, *(" / ".join(f"{m:.1f}" for m in _misses_at(c, rate)) for c in curves.values())]
        for rate in _RATES
    )
    print_table(f"{title}: {' / '.join(SCENES)}", ["False wakes an hour, at most", *curves], rows)


def draw_curves(title: str, curves: Mapping[str, Sequence[Point]], path: Path) -> None:
    figure = Figure((10, 3), dpi=100, layout="constrained")
    panels = figure.subplots(1, len(SCENES), sharex=True, sharey=True)
    for index, (panel, scene) in enumerate(zip(panels, SCENES, strict=True)):
        for engine, curve in curves.items():
            rates = [*(each.false_wakes for each in curve), _RATES[-1]]
            misses = [_misses_at(curve, rate)[index] for rate in rates]
            panel.step(rates, misses, where="post", label=engine, clip_on=False)
        panel.set_xscale("symlog", linthresh=_RATES[1], linscale=0.4)  # so that 0 has a place
        panel.set_xticks(_RATES, list(map(str, _RATES)))
        panel.minorticks_off()
        panel.set(title=scene, xlabel="False wakes an hour", xlim=(0, _RATES[-1]))
        panel.grid(alpha=0.3)
    panels[0].set(ylabel=title, ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path)
    # With a palette, the file is far smaller.
    Image.open(path).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(path)
