"""The verifier's network in floats, its training, and its bytes for the engine."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from popword.rom.phrases import EVEN_DISTANCE, STEPS_A_NAT
from popword.runtime.examining import ROW_INPUTS
from tools.encoder.examples import Examples
from tools.encoder.model import CEILING
from tools.encoder.quantise import dense_layer
from tools.encoder.texts import Truth

_ROW_UNITS, _MIXED_UNITS, _JUDGING_UNITS = 32, 24, 32
_SCALE = 255 / CEILING
_BATCH, _BATCHES_A_STEP = 128, 4
_RATE, _DECAY = 0.008, 0.02
_WEIGHTS = {
    Truth.SAID: 1.0,
    Truth.TALK: 1.0,
    Truth.PART: 2.0,
    Truth.OTHER_WORD: 0.5,
    Truth.ACCENTED: 1.0,
    Truth.OTHER_PHRASE: 1.0,
    Truth.PREFACED: 1.0,
}
_CLEAR_PART_WEIGHT = 5  # times as much, since in noise a sound that is missing may just be hidden
_SENTENCES_A_STEP, _WRONG_SENTENCE_WEIGHT = 256, 0.4
_TOLERANCE = 0.2  # it caps the loss of an example that is hopeless, or wrongly labelled


def _beside(rows: Tensor) -> Tensor:
    """Each sound's units, after those of the next sound and before those of the last."""
    padded = functional.pad(rows, (0, 0, 1, 1))
    return torch.cat([padded[:, 2:], rows, padded[:, :-2]], -1)


def _pooled(mixed: Tensor) -> Tensor:
    return torch.cat([mixed.mean(1), mixed.amax(1)], -1)


class Verifier(nn.Module):
    """Gives the log of the odds that a phrase was said. The `examples` scale its inputs."""

    def __init__(self, examples: Examples) -> None:
        super().__init__()
        self.row = nn.Linear(ROW_INPUTS, _ROW_UNITS)
        self.mixing = nn.Linear(3 * _ROW_UNITS, _MIXED_UNITS)
        self.judging = nn.Linear(2 * _MIXED_UNITS + examples.summaries.shape[1], _JUDGING_UNITS)
        self.last = nn.Linear(_JUDGING_UNITS, 1)
        rows, summaries = (
            torch.from_numpy(e[::7]).float() for e in (examples.rows, examples.summaries)
        )
        self.centres = rows.mean(0), summaries.mean(0)
        self.gains = 1 / rows.std(0).clamp(min=8), 1 / summaries.std(0).clamp(min=8)

    def layers(self, rows: Tensor, summaries: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each layer's sums, for examples with equally many sounds."""
        first = self.row((rows - self.centres[0]) * self.gains[0])
        mixed = self.mixing(_beside(first.clamp(0, CEILING)))
        summaries = (summaries - self.centres[1]) * self.gains[1]
        judged = self.judging(torch.cat([_pooled(mixed.clamp(0, CEILING)), summaries], -1))
        return first, mixed, judged, self.last(judged.clamp(0, CEILING))[:, 0]

    def forward(self, rows: Tensor, summaries: Tensor) -> Tensor:
        return self.layers(rows, summaries)[-1]


def batches_of(
    examples: Examples, order: np.ndarray, size: int
) -> Iterator[tuple[np.ndarray, Tensor, Tensor]]:
    """The examples' numbers, rows and summaries, in batches with equally many sounds."""
    firsts = np.cumsum(examples.sounds) - examples.sounds
    for sounds in np.unique(examples.sounds[order]):
        own = order[examples.sounds[order] == sounds]
        for part in np.array_split(own, -(-len(own) // size)):
            rows = examples.rows[firsts[part, None] + np.arange(sounds)]
            yield part, torch.from_numpy(rows), torch.from_numpy(examples.summaries[part])


def _optimiser(model: Verifier) -> torch.optim.Optimizer:
    return torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=_DECAY, fused=True)


def _loss(logits: Tensor, said: Tensor, weights: Tensor) -> Tensor:
    surprises = functional.binary_cross_entropy_with_logits(logits, said, reduction="none")
    return weights @ (1 - (-_TOLERANCE * surprises).exp()) / _TOLERANCE


def _step(model: Verifier, adam: torch.optim.Optimizer, share_done: float) -> None:
    adam.param_groups[0]["lr"] = _RATE * min(30 * share_done, 1 - share_done)
    nn.utils.clip_grad_norm_(model.parameters(), 1)
    adam.step()
    adam.zero_grad()


def _started(examples: Examples) -> tuple[Verifier, np.random.Generator]:
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the batches are too small to share out
    return Verifier(examples), np.random.default_rng(0)


def train_verifier(examples: Examples, epochs: int) -> Verifier:
    model, rng = _started(examples)
    said = torch.from_numpy(np.isin(examples.truths, [Truth.SAID, Truth.ACCENTED])).float()
    clear_part = (examples.truths == Truth.PART) & examples.in_quiet
    shares = np.array([_WEIGHTS[each] for each in Truth])[examples.truths]
    shares[clear_part] *= _CLEAR_PART_WEIGHT
    weights, adam = torch.from_numpy(examples.weights * shares).float(), _optimiser(model)
    for epoch in range(epochs):
        batches = list(batches_of(examples, rng.permutation(len(said)), _BATCH))
        for done, at in enumerate(rng.permutation(len(batches)), 1):
            own, rows, summaries = batches[at]
            loss = _loss(model(rows, summaries), said[own], weights[own])
            (loss / (_BATCH * _BATCHES_A_STEP)).backward()
            if done % _BATCHES_A_STEP == 0:
                _step(model, adam, (epoch + done / len(batches)) / epochs)
    return model


def train_on_sentences(words: Examples, owners: np.ndarray, epochs: int) -> Verifier:
    """Only whole sentences have labels. The odds that one is wrong are the mean of its words'."""
    model, rng = _started(words)
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    said = torch.from_numpy(words.truths[firsts] == Truth.SAID).float()
    weights, adam = said + (1 - said) * _WRONG_SENTENCE_WEIGHT, _optimiser(model)
    lengths = torch.from_numpy(np.bincount(owners))
    steps = -(-len(firsts) // _SENTENCES_A_STEP)
    for epoch in range(epochs):
        turns = rng.permutation(len(firsts)) % steps
        for turn in range(steps):
            sentences = np.flatnonzero(turns == turn)
            odds = torch.zeros(len(sentences))
            for own, *inputs in batches_of(words, np.flatnonzero(turns[owners] == turn), 1 << 16):
                places = torch.from_numpy(sentences.searchsorted(owners[own]))
                odds = odds.index_add(0, places, (-model(*inputs).clamp(-30, 30)).exp())
            (
                _loss((lengths[sentences] / odds).log(), said[sentences], weights[sentences])
                / len(sentences)
            ).backward()
            _step(model, adam, (epoch + (turn + 1) / steps) / epochs)
    return model


@torch.no_grad()
def quantise_verifier(model: Verifier, examples: Examples) -> bytes:
    """The VRFY section. Its biases are set on the examples of the commonest length."""
    usual = np.flatnonzero(examples.sounds == np.bincount(examples.sounds).argmax())
    _, rows, summaries = next(batches_of(examples, usual[:: len(usual) // 8000 + 1], 8000))
    wanted = model.layers(rows, summaries)

    def layer(weights: Tensor, inputs: Tensor, sums: Tensor) -> tuple[bytes, Tensor]:
        packed, whole = dense_layer(weights, inputs.flatten(0, -2).float(), sums.flatten(0, -2))
        return packed, whole.view(sums.shape).clamp(0, 255)

    first, units = layer(model.row.weight * model.gains[0] * _SCALE, rows, wanted[0] * _SCALE)
    mixing, mixed = layer(model.mixing.weight, _beside(units), wanted[1] * _SCALE)
    gains = torch.cat([torch.ones(2 * _MIXED_UNITS), model.gains[1] * _SCALE])
    inputs = torch.cat([_pooled(mixed).round(), summaries], -1)
    judging, judged = layer(model.judging.weight * gains, inputs, wanted[2] * _SCALE)
    distances = EVEN_DISTANCE - STEPS_A_NAT * wanted[3][:, None]
    last, found = layer(model.last.weight * -STEPS_A_NAT / _SCALE, judged, distances)
    error = (found - distances.clamp(0, 255)).abs().mean()
    print(f"Rounding moves the verifier's distance by {error:.1f}", flush=True)
    return bytes([_ROW_UNITS, _MIXED_UNITS, _JUDGING_UNITS]) + first + mixing + judging + last
