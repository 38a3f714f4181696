"""A spotter's zones from their float form to the whole numbers that the engine runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword.rom.causal_layers import (
    DEPTHWISE_BIAS_STEP,
    DEPTHWISE_SHIFT,
    LARGEST_SHIFT,
    OUTPUTS,
    dense_bytes,
    depthwise_bytes,
)
from popword.training.model.causal import INPUT_STEP, CausalNetwork, Pass
from popword.training.model.network import Floats

_OUTPUT_STEP = 1 / 64
_UNCLIPPED = 0.998


def _steps(outputs: Floats) -> Floats:
    """For each unit, what a step of its byte stands for. Its rare peaks are clipped."""
    peaks: Any = np.quantile(outputs[::4], _UNCLIPPED, axis=0)
    return np.maximum(peaks, 0.05) / np.float32(240)


def _rounded(weights: Floats, inputs: Floats) -> Floats:
    """Row by row, with each row's error made up for by the later inputs that vary with it."""
    spread = np.cov(inputs[::4], rowvar=False)
    spread += (0.01 * spread.diagonal().mean() + 1e-6) * np.eye(len(spread))
    shares, whole = np.linalg.cholesky(np.linalg.inv(spread)).T, weights.astype(float)
    for row in range(len(whole)):
        error = whole[row] - np.rint(whole[row]).clip(-127, 127)
        whole[row:] -= np.outer(shares[row, row:] / shares[row, row], error)
    return np.rint(whole).astype(np.float32)


def _dense(
    weights: Floats, bias: Floats, inputs: Floats, input_steps: Floats, steps: Floats
) -> bytes:
    scaled, inputs = weights * input_steps[:, None] / steps, inputs / input_steps
    largest = np.maximum(np.abs(scaled).max(axis=0), 1e-9)
    shifts = np.floor(np.log2(127 / largest)).clip(0, LARGEST_SHIFT)
    whole = _rounded(scaled * 2**shifts, inputs)
    lost = inputs.mean(axis=0) @ (scaled - whole / 2**shifts)
    return dense_bytes(whole, shifts, np.rint(bias / steps + lost + 0.5))  # the shift rounds down


def encode(network: CausalNetwork, sample: NDArray[np.uint8]) -> bytes:
    """`sample` is inputs like training's. It fixes the normalisation and the activations' range."""
    run = Pass(network)
    run.forward(sample)
    plain = []
    for layer, (weights, (gain, bias)) in enumerate(network.layers()):
        mean, inverse = run.moments[layer]
        plain.append(
            (weights * gain * inverse, bias - mean * gain * inverse, run.outputs(layer - 1))
        )
    trunk = np.max([_steps(run.outputs(layer)) for layer in range(0, len(plain) - 1, 2)], axis=0)
    out = bytes([network.shape.units, len(network.shape.dilations)])
    out += _dense(*plain[0], np.full(len(plain[0][0]), INPUT_STEP, np.float32), trunk)
    for block, dilation in enumerate(network.shape.dilations):
        (taps, bias, inputs), pointwise = plain[2 * block + 1 : 2 * block + 3]
        taps = taps * trunk * 2**DEPTHWISE_SHIFT
        fitting = np.maximum(np.abs(taps).max(axis=0), np.abs(bias) / DEPTHWISE_BIAS_STEP) / 126
        branch = np.maximum(_steps(run.outputs(2 * block + 1)), fitting)
        whole = np.rint(taps / branch)
        # The bias makes up for what rounding the taps did to the mean.
        lost = (
            (taps / branch - whole).sum(axis=0) * inputs.mean(axis=0) / trunk / 2**DEPTHWISE_SHIFT
        )
        biases = np.rint((bias / branch + lost + 0.5) / DEPTHWISE_BIAS_STEP)
        out += depthwise_bytes(dilation, whole, biases) + _dense(*pointwise, branch, trunk)
    weights, bias, inputs = plain[-1]
    steps = np.full(OUTPUTS, _OUTPUT_STEP, np.float32)
    return out + _dense(weights, bias + steps / 2, inputs, trunk, steps)  # a bit is set from 1 up
