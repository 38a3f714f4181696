"""A spotter's zones from their float form to the whole numbers that the engine runs."""

import numpy as np
from numpy.typing import NDArray

from popword.rom.causal_layers import (
    DEPTHWISE_BIAS_STEP,
    DEPTHWISE_SHIFT,
    FIRST_INPUTS,
    LARGEST_SHIFT,
    OUTPUTS,
    dense_bytes,
    depthwise_bytes,
)
from popword.training.model.causal import INPUT_STEP, CausalNetwork, Pass
from popword.training.model.network import Floats

_OUTPUT_STEP = 1 / 64


def _steps(outputs: Floats) -> Floats:
    """For each unit, what a step of its byte stands for."""
    return np.maximum(outputs.max(axis=0), 0.05) / np.float32(240)


def _dense(weights: Floats, bias: Floats, input_steps: Floats, steps: Floats) -> bytes:
    scaled = weights * input_steps[:, None] / steps
    largest = np.maximum(np.abs(scaled).max(axis=0), 1e-9)
    shifts = np.floor(np.log2(127 / largest)).clip(0, LARGEST_SHIFT)
    whole = np.rint(scaled * 2**shifts).clip(-127, 127)
    return dense_bytes(whole, shifts, np.rint(bias / steps + 0.5))  # the shift rounds down


def encode(network: CausalNetwork, sample: NDArray[np.uint8]) -> bytes:
    """`sample` is inputs like training's. It fixes the normalisation and the activations' range."""
    run = Pass(network)
    run.forward(sample)
    plain = []
    for layer, (weights, (gain, bias)) in enumerate(network.layers()):
        mean, inverse = run.moments[layer]
        plain.append((weights * gain * inverse, bias - mean * gain * inverse))
    trunk = np.max([_steps(run.outputs(layer)) for layer in range(0, len(plain), 2)], axis=0)
    out = bytes([network.shape.units, len(network.shape.dilations)])
    out += _dense(*plain[0], np.full(FIRST_INPUTS, INPUT_STEP, np.float32), trunk)
    for block, dilation in enumerate(network.shape.dilations):
        (taps, bias), pointwise = plain[2 * block + 1 : 2 * block + 3]
        taps = taps * trunk * 2**DEPTHWISE_SHIFT
        fitting = np.maximum(np.abs(taps).max(axis=0), np.abs(bias) / DEPTHWISE_BIAS_STEP) / 126
        branch = np.maximum(_steps(run.outputs(2 * block + 1)), fitting)
        whole = np.rint(taps / branch)
        # The bias makes up for what rounding the taps did to the mean.
        mean = run.outputs(2 * block).mean(axis=0) / trunk
        lost = (taps / branch - whole).sum(axis=0) * mean / 2**DEPTHWISE_SHIFT
        biases = np.rint((bias / branch + lost + 0.5) / DEPTHWISE_BIAS_STEP)
        out += depthwise_bytes(dilation, whole, biases) + _dense(*pointwise, branch, trunk)
    weights, bias = plain[-1]
    steps = np.full(OUTPUTS, _OUTPUT_STEP, np.float32)
    return out + _dense(weights, bias + steps / 2, trunk, steps)  # a bit is set from 1 up
