"""The filters and endpoint settings that new ROMs begin with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from popword.audio.reading import Quality
from popword.building.filters import log_spaced_bands
from popword.rom.format import Settings
from popword.rom.image import IsolatedRom, Rom


def classic_front_end() -> Rom:
    """The paper's range. Fixed zones do best where faint cells are levelled by a high floor."""
    settings = Settings(trim_q4=26, range_q8=8)
    return IsolatedRom(log_spaced_bands(75, 4800, settings.preemphasis_q8), settings)


def learned_front_end() -> Rom:
    """Higher bands would tell words apart better, but break the Cortex-M4's budget."""
    settings = Settings(
        enrol_threshold=170,
        enrol_spread=228,
        enrol_clash=105,
        range_q8=6,
        margin_frames=6,
        pattern_floor_q10=100,
    )
    return IsolatedRom(log_spaced_bands(140, 5350, settings.preemphasis_q8), settings)


def limited_to(front: Rom, qualities: Sequence[Quality]) -> Rom:
    """Mutes the bands that most of a corpus lacks: a device would hear what training never did."""
    nyquist = np.median([quality.rate for quality in qualities]) / 2
    bands = (band._replace(gain=0) if band.centre_hz > nyquist else band for band in front.bands)
    return replace(front, bands=tuple(bands))
