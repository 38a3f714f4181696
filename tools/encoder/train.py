"""Trains a model, and goes on from its last checkpoint."""

import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from popword.text.features import PHONE_MASK, STATES, features_of
from tools.encoder import checkpoints
from tools.encoder.model import Model, Size
from tools.encoder.reshape import reshaped
from tools.encoder.sampler import Batch, Sampler

_RATE, _FURTHER_RATE, _DECAY = 0.003, 0.002, 0.03
_WARM_UP_STEPS = 150
_STEADY_SHARE = 0.8
_CHECKPOINT_SECONDS = 180
_WORTH_COMPILING = 1000  # steps
_SOUNDS_MULTIPLE = 32  # each new shape of a product in bfloat16 has its kernel compiled


def _has_bfloat16(device: torch.device) -> bool:
    """Where it is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


class Muon:
    """Momentum, orthogonalised by Newton and Schulz's iteration.

    PyTorch's own always works in bfloat16, which most processors only emulate.
    """

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        groups: dict[torch.Size, list[Tensor]] = {}
        for each in matrices:
            groups.setdefault(each.shape, []).append(each)
        self._groups = list(groups.values())
        self.momenta = [each[0].new_zeros(len(each), *each[0].shape) for each in self._groups]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group, momentum in zip(self._groups, self.momenta, strict=True):
            gradients = torch.stack([each.grad for each in group if each.grad is not None])
            update = gradients.lerp(momentum.lerp_(gradients, 0.05), 0.95)
            tall = update.shape[1] > update.shape[2]
            update = (update.mT if tall else update) / (
                update.norm(dim=(1, 2), keepdim=True) + 1e-9
            )
            if _has_bfloat16(update.device):
                update = update.bfloat16()
            for _ in range(4):
                gram = update @ update.mT
                factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
                update = torch.baddbmm(update, factor, update, beta=3.4445)
            for matrix, own in zip(group, update.mT if tall else update, strict=True):
                matrix.mul_(1 - rate * _DECAY).sub_(own, alpha=rate * 0.2 * max(own.shape) ** 0.5)
                matrix.grad = None


def lr_schedule(step: int, warm: int, falling: int, steps: int) -> float:
    """The share of the rate: it rises from the step `warm`, holds, and falls from `falling` on."""
    rising = min(_WARM_UP_STEPS, steps / 10)
    return min((step + 1 - warm) / rising, 1, (steps - step) / (steps - falling))


def _losses(model: Model, batch: Batch, device: torch.device) -> tuple[Tensor, Tensor]:
    sounds = np.pad(
        features_of(batch.sounds), ((0, -len(batch.sounds) % _SOUNDS_MULTIPLE), (0, 0), (0, 0))
    )
    phones = (batch.sounds[batch.states // STATES, 1] & PHONE_MASK).astype(np.int64)
    arrays = sounds, batch.states, batch.others, batch.inputs, phones, batch.weights
    features, own, others, inputs, *labels = (torch.from_numpy(a).to(device) for a in arrays)
    with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
        table = model.text(features)
        return model(inputs, table.index_select(0, own), table.index_select(0, others), *labels)


def _optimisers(model: Model) -> tuple[Muon, torch.optim.AdamW]:
    inner = ("first.weight", "dense.weight", "context.weight", "hidden.weight")
    named = dict(model.named_parameters())
    muon = Muon(value for name, value in named.items() if name.endswith(inner))
    rest = [value for name, value in named.items() if not name.endswith(inner)]
    return muon, torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def load(path: Path, size: Size) -> Model:
    model = Model(size)
    model.load_state_dict(checkpoints.read(path)["model"])
    return model.eval()


def train(path: Path, size: Size, sampler: Sampler, start: Model | None = None) -> Model:
    """A step's batch depends only on its number. A model to `start` from learns more slowly."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = (reshaped(start, size) if start else Model(size)).to(device)
    muon, adam = _optimisers(model)
    saved, steady = checkpoints.resume(path, size.steps)
    done: int = saved.get("step", 0)
    falling = max(int(_STEADY_SHARE * size.steps), steady)
    warm: int = saved.get("warm", done)  # new optimisers warm up again
    if saved:
        model.load_state_dict(saved["model"])
    if "adam" in saved:
        adam.load_state_dict(saved["adam"])
        muon.momenta = [each.to(device) for each in saved["muon"]]
    if size.steps - done >= _WORTH_COMPILING and device.type == "cpu":
        torch.compiler.reset()  # or earlier models use up the compilations that it allows
        model.compile_parts()
    saved_at, began, contrasts = time.monotonic(), time.process_time(), []
    for step in range(done, size.steps):
        batch = sampler.batch(np.random.default_rng([step, bool(start)]), harsh=bool(start))
        loss, contrast = _losses(model, batch, device)
        loss.backward()
        rate = (_FURTHER_RATE if start else _RATE) * lr_schedule(step, warm, falling, size.steps)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        adam.zero_grad()
        muon.step(rate)
        contrasts.append(float(contrast))
        if step + 1 in (falling, size.steps) or time.monotonic() > saved_at + _CHECKPOINT_SECONDS:
            if not np.isfinite(contrasts).all():
                raise SystemExit(f"The loss is no longer a number. {path} is from before that.")
            state = {"model": model.state_dict(), "adam": adam.state_dict(), "muon": muon.momenta}
            progress = {"step": step + 1, "steps": size.steps, "warm": warm}
            checkpoints.save(path, state | progress, steady=step < falling)
            each_ms = 1000 * (time.process_time() - began) / len(contrasts)
            nats = -np.mean(contrasts)
            print(f"{path.stem} {step + 1}: {nats:.3f} nats, {each_ms:.0f} ms a step", flush=True)
            saved_at, began, contrasts = time.monotonic(), time.process_time(), []
    return load(path, size)
