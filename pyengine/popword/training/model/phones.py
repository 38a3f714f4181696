"""Telling phones apart from a frame's 14 bits. It trains the starting zones and steadies builds."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from popword.rom.causal_layers import Shape
from popword.rom.format import BANDS, DATA
from popword.training.material.bank import PHONES
from popword.training.material.tape import NO_PHONE, PHONE_PARTS
from popword.training.model.causal import CausalNetwork
from popword.training.model.network import Floats

SHAPES = {"large": Shape(88, (1, 2, 3, 2)), "small": Shape(48, (1, 2, 4))}


def phone_gradients(
    signs: Floats, phones: NDArray[np.int8], head: Floats
) -> tuple[float, Floats, Floats]:
    """The mean cross-entropy over the frames with a phone, and its gradients for signs and head."""
    known = np.flatnonzero(phones != NO_PHONE)
    rows, wanted = np.arange(len(known)), phones[known]
    inputs = np.c_[signs[known], np.ones(len(known), signs.dtype)]
    odds = np.exp(inputs @ head)
    odds /= odds.sum(axis=1, keepdims=True)
    loss = float(-np.log(odds[rows, wanted] + 1e-30).sum() / max(len(known), 1))
    odds[rows, wanted] -= 1
    odds /= max(len(known), 1)
    of_signs = np.zeros_like(signs)
    of_signs[known] = odds @ head[:BANDS].T
    return loss, of_signs, inputs.T @ odds


@dataclass(frozen=True)
class StartingZones:
    """`head` turns the 14 signs and a constant into each part of each phone's logit."""

    network: CausalNetwork
    head: Floats

    @classmethod
    def random(cls, shape: Shape, rng: np.random.Generator) -> "StartingZones":
        head = rng.normal(0, 0.05, (BANDS + 1, PHONES * PHONE_PARTS)).astype(np.float32)
        return cls(CausalNetwork.random(shape, rng), head)

    @classmethod
    def load(cls, size: str) -> "StartingZones":
        with np.load(DATA / f"spotting-{size}.npz") as file:
            weights, norms, head = (
                file[name].astype(np.float32) for name in ("weights", "norms", "head")
            )
        return cls(CausalNetwork(SHAPES[size], weights, norms), head)

    def to_bytes(self) -> bytes:
        arrays = self.network.weights, self.network.norms, self.head
        weights, norms, head = (each.astype(np.float16) for each in arrays)
        np.savez(file := io.BytesIO(), weights=weights, norms=norms, head=head)
        return file.getvalue()
