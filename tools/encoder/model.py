"""The encoder and the text network in floats, and the loss that joins them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from popword.rom.causal_layers import BLOCK_SPAN
from popword.rom.format import BANDS
from popword.text.features import ANY, FEATURES, STATES

INPUTS = 2 * BANDS + 1
INPUT_STEP = 1 / 32
CEILING = 8.0
"""Activations stop here, as they do at 255 in the engine."""
_SOUND_UNITS, _TEXT_UNITS = 48, 160
_NORMALISING_WEIGHT, _PHONE_WEIGHT = 0.25, 0.3


@dataclass(frozen=True)
class Size:
    """An embedding has `outputs` numbers, and describes the frame `lag` frames back.

    `sparsity` weighs the share of units that are not 0 in the loss. The first layer reads `span`
    frames, and the layers run once in `stride` frames, which is also the step of the dilations.
    """

    units: int
    dilations: tuple[int, ...]
    outputs: int
    lag: int
    sparsity: float
    span: int = 4
    stride: int = 2


SIZES = {
    "huge": Size(256, (1, 1, 1, 1, 2, 2, 3, 1, 2, 4), 32, 7, 0.1),
    "large": Size(144, (1, 1, 2, 2, 3, 4, 5), 32, 7, 0.15, span=3, stride=1),
    "fast": Size(144, (1, 1, 1, 1, 2, 2, 3), 32, 7, 0.15),
    "medium": Size(80, (1, 1, 1, 2, 2), 32, 6, 0.7),
    "small": Size(48, (1, 2, 4), 24, 5, 0.5, span=3, stride=1),  # too narrow for two frames a run
}


def delayed(frames: Tensor, count: int) -> Tensor:
    return functional.pad(frames, (0, 0, count, 0))[: len(frames)]


def spans_of(inputs: Tensor, size: Size) -> Tensor:
    """For each run of the layers, the inputs of the frames that it reads, the earliest first."""
    frames = [delayed(inputs, back)[:: size.stride] for back in reversed(range(size.span))]
    return torch.cat(frames, -1).float()


class Block(nn.Module):
    def __init__(self, units: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.taps = nn.Parameter(torch.randn(BLOCK_SPAN, units) * 0.5)
        self.depthwise_norm, self.dense_norm = nn.BatchNorm1d(units), nn.BatchNorm1d(units)
        self.dense = nn.Linear(units, units, bias=False)
        nn.init.constant_(self.dense_norm.weight, 0.4)

    def mix(self, trunk: Tensor, taps: Tensor) -> Tensor:
        earlier, earliest = delayed(trunk, self.dilation), delayed(trunk, 2 * self.dilation)
        return taps[0] * earliest + taps[1] * earlier + taps[2] * trunk

    def unclamped(self, trunk: Tensor) -> Tensor:
        branch = self.depthwise_norm(self.mix(trunk, self.taps)).clamp(0, CEILING)
        return trunk + self.dense_norm(self.dense(branch).float())

    def forward(self, trunk: Tensor) -> Tensor:
        return self.unclamped(trunk).clamp(0, CEILING)


class Encoder(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size
        self.first = nn.Linear(size.span * INPUTS, size.units, bias=False)
        self.first_norm = nn.BatchNorm1d(size.units)
        self.blocks = nn.ModuleList(Block(size.units, each) for each in size.dilations)
        self.last = nn.Linear(size.units, size.stride * size.outputs, bias=False)
        self.last_norm = nn.BatchNorm1d(size.outputs, affine=False)

    def unclamped(self, inputs: Tensor) -> Tensor:
        """The first layer's output."""
        return self.first_norm(self.first(spans_of(inputs, self.size) * INPUT_STEP).float())

    def embed(self, trunk: Tensor) -> Tensor:
        """A row for each frame. A run's embeddings share one norm, as they share the scores."""
        return self.last_norm(self.last(trunk).float().view(-1, self.size.outputs))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Each frame's embedding, and the last block's output for each run."""
        trunk = self.unclamped(inputs).clamp(0, CEILING)
        for block in self.blocks:
            trunk = block(trunk)
        return self.embed(trunk)[: len(inputs)], trunk

    def activity(self) -> Tensor:
        """About what share of the branches is above 0, given that each unit is normalised."""
        norms = [block.depthwise_norm for block in self.blocks if isinstance(block, Block)]
        margins = torch.cat([each.bias / (each.weight.abs() + 1e-3) for each in norms])
        return torch.special.ndtr(margins).mean()


class States(nn.Module):
    """From a sound between its neighbours to a row for each of its states."""

    def __init__(self) -> None:
        super().__init__()
        self.sound = nn.Linear(FEATURES, _SOUND_UNITS, bias=False)
        self.context = nn.Linear(3 * _SOUND_UNITS, STATES * _TEXT_UNITS)
        self.hidden = nn.Linear(_TEXT_UNITS, _TEXT_UNITS)
        with torch.no_grad():  # a feature that training never sees then changes nothing
            self.sound.weight.zero_()[:, : ANY + 1].normal_()

    def forward(self, features: Tensor) -> Tensor:
        mixed = functional.relu(self.context(self.sound(features).flatten(1)))
        states = mixed.view(-1, _TEXT_UNITS)
        return states + functional.relu(self.hidden(states))


class TextNetwork(nn.Module):
    """From a sound between its neighbours to weights and a bias for each of its states."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.states, self.last = States(), nn.Linear(_TEXT_UNITS, outputs + 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.last(self.states(features)).float()


class Loss(nn.Module):
    """Its normalising term is held near 0. A score is then the log of how much likelier a state is
    than chance, and the device needs no softmax.
    """

    def forward(
        self,
        embeddings: Tensor,
        own: Tensor,
        others: Tensor,
        logits: Tensor,
        phones: Tensor,
        weights: Tensor,
    ) -> tuple[Tensor, Tensor]:
        frames = functional.pad(embeddings, (0, 1), value=1.0)
        normaliser = (frames @ others.T).float().clamp(-30, 30).exp().mean(1).log()
        contrast = normaliser - (frames * own).sum(1).clamp(max=12)
        phone = functional.cross_entropy(logits, phones, reduction="none")
        each = contrast + _NORMALISING_WEIGHT * normaliser**2 + _PHONE_WEIGHT * phone
        return each @ weights, contrast.detach() @ weights


class Model(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size, self.encoder, self.text = size, Encoder(size), TextNetwork(size.outputs)
        self.phones, self.loss = nn.Linear(size.units, size.stride * ANY), Loss()

    def compile_parts(self) -> None:
        """Compiled whole, it is slower: each block's output is then computed thrice."""
        for part in *self.encoder.blocks, self.loss:
            part.compile(dynamic=False)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Each frame's embedding, and the logits of its plain phone."""
        embeddings, trunk = self.encoder(inputs)
        return embeddings, self.phones(trunk).view(-1, ANY)
