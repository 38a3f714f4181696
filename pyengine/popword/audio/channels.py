"""Several channels to one: those that carry the speech, and no others."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from popword.errors import AudioError

Block = NDArray[np.float32]

_LEVELS = 90  # whole decibels up to full scale; anything fainter counts as the first
_FRAMES_A_SECOND = 50
_SOUND_DB = 12  # over a channel's floor


class _Channels:
    """What each channel has carried so far."""

    def __init__(self, count: int, rate: int) -> None:
        self._frame = max(rate // _FRAMES_A_SECOND, 2)
        self._scatter = np.zeros((count, count))
        self._frames_at = np.zeros((count, _LEVELS + 1), int)
        self._peak = np.zeros(count)
        self._rest = np.empty((0, count), np.float32)

    def add(self, block: Block) -> None:
        centred = block - block.mean(axis=0)
        self._scatter += centred.T @ centred
        samples = np.concatenate([self._rest, block])
        if (count := len(samples) // self._frame) < 3:
            self._rest = samples
            return
        frames = samples[: count * self._frame].reshape(count, self._frame, -1)
        self._rest = samples[(count - 2) * self._frame :]
        # Differences leave hum and rumble out, and the least of three frames leaves clicks out.
        power = np.square(np.diff(frames, axis=1)).mean(axis=1)
        levels = np.clip(10 * np.log10(power + 1e-20) + _LEVELS, 0, _LEVELS).astype(int)
        sustained = np.minimum.reduce([levels[:-2], levels[1:-1], levels[2:]])
        self._peak = np.maximum(self._peak, sustained.max(axis=0))
        np.add.at(self._frames_at, (np.arange(len(self._peak)), levels[2:]), 1)

    @property
    def _floor(self) -> NDArray[np.int64]:
        """Of the frames in which any channel had sound, since encoders add silence to all."""
        counts = self._frames_at.copy()
        counts[:, 0] -= counts[:, 0].min()
        below = counts.cumsum(axis=1)
        return (below * 5 >= below[:, -1:]).argmax(axis=1)

    @property
    def in_doubt(self) -> bool:
        """Until someone speaks, a microphone beside static is like a dead channel beside one."""
        power = self._scatter.diagonal()
        return bool((self._peak - self._floor).max() < _SOUND_DB and power.max() > 4 * power.min())

    @property
    def weights(self) -> Block:
        """For the mean of the live channels, with an inverted one turned back."""
        floor, power = self._floor, self._scatter.diagonal()
        swing = self._peak - floor
        static = (swing + _SOUND_DB <= swing.max()) & (floor > floor[swing.argmax()])
        live = ~static & (power >= power[~static].max() / 1000)
        first = live.argmax()
        inverted = self._scatter[first] < -0.3 * np.sqrt(power[first] * power)
        return (np.where(inverted, -1, 1) * live / live.sum()).astype(np.float32)


class Mixer:
    """`channel` counts from 1. Without it, dead channels and static are left out.

    Up to `held_seconds` of audio are held back while it is in doubt which channels those are.
    """

    def __init__(self, rate: int, channel: int | None, held_seconds: int) -> None:
        self._rate, self._channel, self._most_held = rate, channel, held_seconds * rate
        self._channels: _Channels | None = None
        self._held, self._held_samples = deque[Block](), 0

    def add(self, block: Block) -> list[Block]:
        count, channel = block.shape[1], self._channel
        if channel is not None and not 1 <= channel <= count:
            raise AudioError(f"there is no channel {channel}: it has {count}, counted from 1")
        if channel or count == 1:
            return [np.ascontiguousarray(block[:, (channel or 1) - 1])]
        self._channels = self._channels or _Channels(count, self._rate)
        self._channels.add(block)
        self._held.append(block)
        self._held_samples += len(block)
        return self.release(self._most_held * self._channels.in_doubt)

    def release(self, kept_samples: int = 0) -> list[Block]:
        if not self._channels:
            return []
        mixed, weights = [], self._channels.weights
        while self._held_samples > kept_samples:
            self._held_samples -= len(self._held[0])
            mixed.append(self._held.popleft() @ weights)
        return mixed
