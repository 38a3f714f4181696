"""Trains a model, and goes on from its last checkpoint."""

import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from popword.text.features import PHONE_MASK, STATES, features_of
from tools.encoder.features import replacing
from tools.encoder.model import Model, Size
from tools.encoder.sampler import Batch, Sampler

_RATE, _FURTHER_RATE, _DECAY = 0.004, 0.0025, 0.03
_WARM_UP_STEPS = 150
_FALLING_SHARE = 0.7
_CHECKPOINT_STEPS = 1000
_WORTH_COMPILING = 1000  # steps


class Muon:
    """Momentum, orthogonalised by Newton and Schulz's iteration.

    PyTorch's own works in bfloat16, which most processors only emulate.
    """

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        groups: dict[torch.Size, list[Tensor]] = {}
        for each in matrices:
            groups.setdefault(each.shape, []).append(each)
        self._groups = list(groups.values())
        self.momenta = [torch.zeros(len(each), *each[0].shape) for each in self._groups]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group, momentum in zip(self._groups, self.momenta, strict=True):
            gradients = torch.stack([each.grad for each in group if each.grad is not None])
            update = gradients.lerp(momentum.lerp_(gradients, 0.05), 0.95)
            tall = update.shape[1] > update.shape[2]
            update = (update.mT if tall else update) / (
                update.norm(dim=(1, 2), keepdim=True) + 1e-9
            )
            for _ in range(4):
                gram = update @ update.mT
                factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
                update = torch.baddbmm(update, factor, update, beta=3.4445)
            for matrix, own in zip(group, update.mT if tall else update, strict=True):
                matrix.mul_(1 - rate * _DECAY).sub_(own, alpha=rate * 0.2 * max(own.shape) ** 0.5)
                matrix.grad = None


def lr_schedule(step: int, steps: int, further: bool) -> float:
    share = min((step + 1) / _WARM_UP_STEPS, 1, (steps - step) / (_FALLING_SHARE * steps))
    return share * (_FURTHER_RATE if further else _RATE)


def _losses(model: Model, batch: Batch) -> tuple[Tensor, Tensor]:
    table = model.text(torch.from_numpy(features_of(batch.sounds)))
    own, others = (
        table.index_select(0, torch.from_numpy(each)) for each in (batch.states, batch.others)
    )
    phones = torch.from_numpy(batch.sounds[batch.states // STATES, 1] & PHONE_MASK).long()
    return model(
        torch.from_numpy(batch.inputs), own, others, phones, torch.from_numpy(batch.weights)
    )


def load(path: Path, size: Size) -> Model:
    model = Model(size)
    model.load_state_dict(torch.load(path)["model"])
    return model.eval()


def train(path: Path, size: Size, sampler: Sampler, start: Model | None = None) -> Model:
    """A step's batch depends only on its number. A model to `start` from learns more slowly."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    model = start.train() if start else Model(size)
    inner = ("first.weight", "dense.weight", "context.weight", "hidden.weight")
    named = dict(model.named_parameters())
    muon = Muon(value for name, value in named.items() if name.endswith(inner))
    rest = [value for name, value in named.items() if not name.endswith(inner)]
    adam, done = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True), 0
    if path.exists():
        saved = torch.load(path)
        model.load_state_dict(saved["model"])
        adam.load_state_dict(saved["adam"])
        muon.momenta, done = saved["muon"], saved["step"]
    if size.steps >= _WORTH_COMPILING:
        torch.compiler.reset()  # or earlier models use up the compilations that it allows
        model.compile_parts()
    began, contrasts = time.monotonic(), []
    for step in range(done, size.steps):
        batch = sampler.batch(np.random.default_rng([step, bool(start)]), harsh=bool(start))
        loss, contrast = _losses(model, batch)
        loss.backward()
        adam.param_groups[0]["lr"] = rate = lr_schedule(step, size.steps, bool(start))
        adam.step()
        adam.zero_grad()
        muon.step(rate)
        contrasts.append(float(contrast))
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == size.steps:
            state = {"model": model.state_dict(), "adam": adam.state_dict(), "muon": muon.momenta}
            with replacing(path) as file:
                torch.save(state | {"step": step + 1}, file)
            each_ms = 1000 * (time.monotonic() - began) / len(contrasts)
            print(
                f"{path.stem} {step + 1}: {-np.mean(contrasts):.3f} nats, {each_ms:.0f} ms a step",
                flush=True,
            )
            began, contrasts = time.monotonic(), []
    return load(path, size)
