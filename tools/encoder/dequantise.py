"""What ships, back to a model in floats, so that it can be trained further."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from popword.building.streaming.encoders import Encoder
from popword.rom.causal_layers import DEPTHWISE_BIAS_STEP, DEPTHWISE_SHIFT
from popword.rom.layers import ZERO
from tools.encoder.model import CEILING, INPUT_STEP, Block, Model, Size, spans_of
from tools.encoder.quantise import EMBEDDING_SCALE

_ROW_NORM = 2.5  # about where the weight decay of training holds a unit's weights
_BRANCH_SCALE = 255 / CEILING


class _Layer:
    """Reads a layer's numbers in their order."""

    def __init__(self, zones: bytes, offset: int) -> None:
        self._rest = zones[offset:]

    def take(self, kind: str, *shape: int) -> Tensor:
        values = np.frombuffer(self._rest, kind, int(np.prod(shape)))
        self._rest = self._rest[values.nbytes :]
        return torch.from_numpy(values.astype(np.float32).reshape(shape))

    def dense(self, layer: nn.Linear) -> tuple[Tensor, Tensor]:
        """The engine rounds a sum down, which takes a half from each bias."""
        weights = self.take("u1", layer.in_features, layer.out_features).T - ZERO
        heads = self.take("<i2", layer.out_features)
        return weights / 2 ** (heads % 16)[:, None], (heads / 16).floor() - 0.5


def _fit(norm: nn.BatchNorm1d, sums: Tensor, gains: Tensor, biases: Tensor) -> None:
    """So that it gives `gains * sums + biases`, whether it is training or not."""
    norm.running_mean, norm.running_var = sums.mean(0), sums.var(0)
    norm.weight.copy_(gains * (norm.running_var + norm.eps).sqrt())
    norm.bias.copy_(gains * norm.running_mean + biases)


def _set_dense(
    layer: nn.Linear, norm: nn.BatchNorm1d, inputs: Tensor, weights: Tensor, biases: Tensor
) -> None:
    gains = weights.norm(dim=1).clamp(min=1e-6) / _ROW_NORM
    layer.weight.copy_(weights / gains[:, None])
    _fit(norm, layer(inputs), gains, biases)


def _set_text(model: Model, shipped: Encoder, means: Tensor, spreads: Tensor) -> None:
    """The engine's embeddings have these `means` and `spreads`."""
    text, given = model.text, {k: torch.from_numpy(v) for k, v in vars(shipped.text).items()}
    weights, biases = given["scores"][:, :-1], given["scores"][:, -1]
    given["scores"] = torch.column_stack([weights * spreads, biases + weights @ means])
    text.states.sound.weight.copy_(given["sound"].T)
    layers = {"context": text.states.context, "hidden": text.states.hidden, "scores": text.last}
    for name, layer in layers.items():
        layer.weight.copy_(given[name][:-1].T)
        layer.bias.copy_(given[name][-1])


def _size_of(shipped: Encoder, size: Size) -> Size:
    first, *blocks, _ = shipped.rom.layers
    return replace(
        size,
        units=first.width,
        dilations=tuple(each.dilation for each in blocks),
        outputs=shipped.outputs,
        lag=shipped.rom.spotting.lag,
        span=first.span,
        stride=first.stride,
    )


@torch.no_grad()
def dequantise(shipped: Encoder, size: Size, inputs: Tensor) -> Model:
    """It has the ROM's shape, and of `size` only the sparsity.

    The batch norms take their statistics from `inputs`.
    """
    size, table = _size_of(shipped, size), shipped.rom.layers
    model, layers = Model(size).eval(), [_Layer(shipped.rom.zones, row.offset) for row in table]
    encoder, blocks = model.encoder, [b for b in model.encoder.blocks if isinstance(b, Block)]
    first = layers[0].dense(encoder.first)
    stored = [
        (row.shift, layer.take("i1", size.units, 4).T, layer.dense(block.dense))
        for block, row, layer in zip(blocks, table[1:-1], layers[1:-1], strict=True)
    ]
    scale = 255 / CEILING * 2 ** sum(shift for shift, _, _ in stored)
    spans = spans_of(inputs, size) * INPUT_STEP
    _set_dense(
        encoder.first, encoder.first_norm, spans, first[0] / INPUT_STEP / scale, first[1] / scale
    )
    trunk = encoder.unclamped(inputs).clamp(0, CEILING)
    for block, (shift, taps, (weights, biases)) in zip(blocks, stored, strict=True):
        norms = taps[:3].norm(dim=0).clamp(min=1)
        block.taps.copy_(taps[:3] / norms)
        mixed, gains = block.mix(trunk, block.taps), norms * scale / 2**DEPTHWISE_SHIFT
        offsets = DEPTHWISE_BIAS_STEP * taps[3] - 0.5
        _fit(block.depthwise_norm, mixed, gains / _BRANCH_SCALE, offsets / _BRANCH_SCALE)
        branch, scale = block.depthwise_norm(mixed).clamp(0, CEILING), scale / 2**shift
        biases = (biases - (1 - 0.5**shift) / 2) / scale
        _set_dense(block.dense, block.dense_norm, branch, weights * _BRANCH_SCALE / scale, biases)
        trunk = block(trunk)
    weights, biases = layers[-1].dense(encoder.last)
    encoder.last.weight.copy_(weights * scale / EMBEDDING_SCALE)
    # A run's embeddings had one bias before rounding, so little is lost by their mean.
    sums, biases = encoder.last(trunk).view(-1, size.outputs), biases.view(size.stride, -1).mean(0)
    encoder.last_norm.running_mean, encoder.last_norm.running_var = sums.mean(0), sums.var(0)
    _set_text(
        model, shipped, EMBEDDING_SCALE * sums.mean(0) + biases, EMBEDDING_SCALE * sums.std(0)
    )
    model.phones.weight.zero_()  # it does not ship, and a random one would shake the rest
    return model
