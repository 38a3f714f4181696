"""A trained model to what ships: the encoder in whole numbers, and its text network."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn

from popword.building.streaming.text_network import TextNetwork
from popword.rom import causal_layers
from popword.rom.causal_layers import (
    BLOCK_SPAN,
    DEPTHWISE_BIAS_STEP,
    DEPTHWISE_SHIFT,
    LARGEST_BIAS,
    LARGEST_SHIFT,
    Kind,
    Layer,
)
from popword.text.features import SILENCE, STATES
from tools.encoder.model import CEILING, INPUT_STEP, Block, Model, Size, spans_of
from tools.encoder.sampler import Batch

_MOST_SHIFT = 7
EMBEDDING_SCALE, EMBEDDING_ZERO = 24, 128
_RIDGE = 3.0


@torch.no_grad()
def whiten(model: Model, batches: Sequence[Batch]) -> None:
    """Turns the embedding so that its numbers vary apart and alike. No score changes.

    The angle between two embeddings then tells how alike they sound, which enrolment relies on.
    """
    last, norm, text = model.encoder.last, model.encoder.last_norm, model.text.last
    heard = torch.cat([model.encoder(torch.from_numpy(each.inputs))[0] for each in batches])
    shares = torch.from_numpy(np.concatenate([each.weights for each in batches]))
    mean = shares @ heard / shares.sum()
    variances, axes = torch.linalg.eigh(heard.T.cov(aweights=shares))
    turning, back = (axes * variances.clamp(min=1e-6) ** power @ axes.T for power in (-0.5, 0.5))
    for weights in last.weight.chunk(model.size.stride):
        weights.copy_(turning @ (_gains(norm)[:, None] * weights))
    norm.running_mean = turning @ (_gains(norm) * norm.get_buffer("running_mean") + mean)
    norm.running_var = torch.full_like(mean, 1 - norm.eps)
    for values in text.weight, text.bias:
        values[-1] += mean @ values[:-1]
        values[:-1] = back @ values[:-1]


def _gains(norm: nn.BatchNorm1d) -> Tensor:
    assert norm.running_var is not None
    return (norm.weight if norm.affine else 1) / (norm.running_var + norm.eps).sqrt()


def dense_layer(weights: Tensor, inputs: Tensor, wanted: Tensor) -> tuple[bytes, Tensor]:
    """The layer, and its sums. A bias takes up the mean error that rounding has made so far."""
    shifts = (127.49 / weights.abs().amax(1).clamp(min=1e-6)).log2().floor().clamp(0, LARGEST_SHIFT)
    whole = (weights * 2 ** shifts[:, None]).round().clamp(-127, 127)
    sums = (inputs @ whole.T / 2**shifts).floor()
    biases = (wanted - sums).mean(0).round().clamp(-LARGEST_BIAS, LARGEST_BIAS)
    parts = (each.numpy().astype(int) for each in (whole.T, shifts, biases))
    return causal_layers.dense_bytes(*parts), sums + biases


def _depthwise(
    block: Block, trunk: Tensor, exact: Tensor, scale: Tensor
) -> tuple[bytes, Tensor, Tensor]:
    """The layer, its outputs and their scales: the largest that its numbers round well at."""
    wanted = block.depthwise_norm(block.mix(exact, block.taps))
    taps = block.taps * _gains(block.depthwise_norm) * 2**DEPTHWISE_SHIFT / scale
    offsets = (wanted - block.mix(trunk, taps) / 2**DEPTHWISE_SHIFT).mean(0)
    limits = [
        127 / taps.abs().amax(0),
        126 * DEPTHWISE_BIAS_STEP / offsets.abs(),
        255 / wanted.amax(0).clamp(0.5, CEILING),
    ]
    scales = torch.stack(limits).amin(0) * torch.linspace(1, 0.75, 48)[:, None]
    whole = (taps * scales[:, None]).round()
    errors = (whole / scales[:, None] - taps) / 2**DEPTHWISE_SHIFT
    centres = (offsets - errors.sum(1) * trunk.mean(0)) * scales + 0.5
    biases = (centres / DEPTHWISE_BIAS_STEP).round()
    misses = ((biases * DEPTHWISE_BIAS_STEP - centres) / scales) ** 2 + 1 / (12 * scales**2)
    best = (misses + errors.square().sum(1) * trunk.var(0)).argmin(0)
    units = torch.arange(len(best))
    whole, biases = whole[best, :, units].T, biases[best, units].clamp(-127, 127)
    out = (block.mix(trunk, whole) / 2**DEPTHWISE_SHIFT).floor() + DEPTHWISE_BIAS_STEP * biases
    layer = causal_layers.depthwise_bytes(whole.numpy(), biases.numpy())
    return layer, out.clamp(0, 255), scales[best, units]


def _trunk_scales(trunks: Sequence[Tensor]) -> tuple[Tensor, list[int]]:
    """Each unit's scale between the blocks, and the bits that each block drops."""
    peaks = torch.stack([each.quantile(0.9995, dim=0) for each in trunks]).clamp(min=0.05)
    finer = (
        (peaks[-1] / peaks).median(1).values.log2().round().clamp(0, _MOST_SHIFT).cummin(0).values
    )
    factors = 2 ** finer[:, None]
    return factors * 255 / (peaks * factors).amax(0), (-finer.diff()).int().tolist()


def _table(size: Size, shifts: Sequence[int], layers: Sequence[bytes]) -> tuple[Layer, ...]:
    first, *blocks, last = accumulate(map(len, layers[:-1]), initial=0)
    rows = zip(size.dilations, shifts, blocks, strict=True)
    return (
        Layer(Kind.INPUT, size.span, size.stride, 1, 0, size.units, first),
        *(Layer(Kind.BLOCK, BLOCK_SPAN, 1, by, shift, size.units, at) for by, shift, at in rows),
        Layer(Kind.OUTPUT, 1, 1, 1, 0, size.stride * size.outputs, last),
    )


@torch.no_grad()
def quantise_encoder(model: Model, inputs: Tensor) -> tuple[tuple[Layer, ...], bytes]:
    """The table of layers and the ZONE section, with its scales set on `inputs`."""
    encoder, size, spans = model.encoder, model.size, spans_of(inputs, model.size)
    blocks = [each for each in encoder.blocks if isinstance(each, Block)]
    unclamped = [encoder.unclamped(inputs)]
    for block in blocks:
        unclamped.append(block.unclamped(unclamped[-1].clamp(0, CEILING)))
    exact = [each.clamp(0, CEILING) for each in unclamped]
    scales, shifts = _trunk_scales(exact)
    gains = _gains(encoder.first_norm) * INPUT_STEP * scales[0]
    layer, sums = dense_layer(
        encoder.first.weight * gains[:, None], spans, unclamped[0] * scales[0]
    )
    layers, trunk = [layer], sums.clamp(0, 255)
    for at, (block, shift) in enumerate(zip(blocks, shifts, strict=True)):
        depthwise, branch, own = _depthwise(block, trunk, exact[at], scales[at])
        trunk, gains = (trunk / 2**shift).floor(), _gains(block.dense_norm) * scales[at + 1]
        wanted = unclamped[at + 1] * scales[at + 1] - trunk
        layer, sums = dense_layer(block.dense.weight * gains[:, None] / own, branch, wanted)
        layers.append(depthwise + layer)
        trunk = (trunk + sums).clamp(0, 255)
    wanted = encoder.embed(exact[-1]).view(len(trunk), -1) * EMBEDDING_SCALE + EMBEDDING_ZERO
    gains = _gains(encoder.last_norm).repeat(size.stride) * EMBEDDING_SCALE
    layer, sums = dense_layer(encoder.last.weight * gains[:, None] / scales[-1], trunk, wanted)
    error = (sums.clamp(0, 255) - wanted).abs().median() / (wanted - EMBEDDING_ZERO).abs().median()
    print(f"Rounding moves an embedding by {error:.1%} of its spread", flush=True)
    layers.append(layer)
    return _table(size, shifts, layers), b"".join(layers)


def _with_biases(layer: nn.Linear) -> np.ndarray:
    return torch.cat([layer.weight.T, layer.bias[None]]).numpy()


@torch.no_grad()
def text_network(model: Model, batches: Sequence[Batch]) -> TextNetwork:
    """Its scores take the engine's embeddings as they are. Its statistics are fitted here."""
    text, scores = model.text.states, _with_biases(model.text.last)
    scores[:, :-1] /= EMBEDDING_SCALE
    scores[:, -1] -= EMBEDDING_ZERO * scores[:, :-1].sum(1)
    layers = text.sound.weight.T.numpy(), _with_biases(text.context), _with_biases(text.hidden)
    network = TextNetwork(*layers, scores, scores)
    gram, moments = _RIDGE * np.eye(len(scores)), np.zeros(scores.shape)
    for batch in batches:
        heard = model.encoder(torch.from_numpy(batch.inputs))[0].numpy()
        frames, sounds = np.flatnonzero(batch.weights), batch.states // STATES
        lengths = np.bincount(sounds)[sounds] * (batch.sounds[sounds, 1] != SILENCE) / STATES
        wanted = np.c_[heard * EMBEDDING_SCALE + EMBEDDING_ZERO, np.log(lengths.clip(1 / STATES))]
        rows = np.pad(network.describe(batch.sounds), ((0, 0), (0, 1)), constant_values=1)
        rows = rows[batch.states[frames]].astype(float)
        gram, moments = gram + rows.T @ rows, moments + rows.T @ wanted[frames]
    return replace(network, statistics=np.linalg.solve(gram, moments).astype(np.float32))
