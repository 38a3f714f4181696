"""Trains the sizes, and goes on from their last checkpoint."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from popword.text.features import PHONE_MASK, STATES, features_of
from tools.encoder import checkpoints
from tools.encoder.family import Family
from tools.encoder.model import Model, Size
from tools.encoder.reshape import reshaped
from tools.encoder.sampler import Batch, Sampler

_RATE, _FURTHER_RATE, _DECAY = 0.003, 0.002, 0.03
_WARM_UP_STEPS = 150
_STEADY_SHARE = 0.3
_BATCHES_A_STEP = 2  # one fits the processor's cache, and two share the cost of an update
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


def _losses(model: Family, batch: Batch, device: torch.device) -> tuple[Tensor, Tensor]:
    sounds = np.pad(
        features_of(batch.sounds), ((0, -len(batch.sounds) % _SOUNDS_MULTIPLE), (0, 0), (0, 0))
    )
    phones = (batch.sounds[batch.states // STATES, 1] & PHONE_MASK).astype(np.int64)
    arrays = sounds, batch.states, batch.others, batch.inputs, phones, batch.weights
    with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
        return model(*(torch.from_numpy(each).to(device) for each in arrays))


def _optimisers(model: Family) -> tuple[Muon, torch.optim.AdamW]:
    inner = ("first.weight", "dense.weight", "context.weight", "hidden.weight")
    named = dict(model.named_parameters())
    muon = Muon(value for name, value in named.items() if name.endswith(inner))
    rest = [value for name, value in named.items() if not name.endswith(inner)]
    return muon, torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def load(path: Path, sizes: Mapping[str, Size]) -> dict[str, Model]:
    family = Family({name: Model(size) for name, size in sizes.items()})
    family.load_state_dict(checkpoints.read(path)["model"])
    return family.eval().models


def _family(sizes: Mapping[str, Size], sampler: Sampler, starts: Mapping[str, Model]) -> Family:
    torch.manual_seed(0)
    family = Family(
        {
            name: reshaped(starts[name], size) if starts else Model(size)
            for name, size in sizes.items()
        }
    )
    sounds = [sampler.batch(np.random.default_rng([2, at])).sounds for at in range(8)]
    family.share_text(torch.from_numpy(features_of(np.concatenate(sounds))))
    return family


def train(
    path: Path, sizes: Mapping[str, Size], steps: int, sampler: Sampler, starts: Mapping[str, Model]
) -> dict[str, Model]:
    """A step's batches depend only on its number. Models with `starts` learn more slowly."""
    torch.set_flush_denormal(True)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = _family(sizes, sampler, starts).to(device)
    muon, adam = _optimisers(model)
    saved, steady = checkpoints.resume(path, steps)
    done: int = saved.get("step", 0)
    falling = max(int(_STEADY_SHARE * steps), steady)
    warm: int = saved.get("warm", done)  # new optimisers warm up again
    if saved:
        model.load_state_dict(saved["model"])
    if "adam" in saved:
        adam.load_state_dict(saved["adam"])
        muon.momenta = [each.to(device) for each in saved["muon"]]
    if steps - done >= _WORTH_COMPILING and device.type == "cpu":
        torch.compiler.config.recompile_limit = 64  # each width and dilation is compiled apart
        for each in model.models.values():
            each.compile_parts()
    saved_at, began, contrasts = time.monotonic(), time.process_time(), []
    for step in range(done, steps):
        rng = np.random.default_rng([step, bool(starts)])
        for _ in range(_BATCHES_A_STEP):
            loss, contrast = _losses(model, sampler.batch(rng, harsh=bool(starts)), device)
            loss.backward()
            contrasts.append(contrast.tolist())
        rate = (_FURTHER_RATE if starts else _RATE) * lr_schedule(step, warm, falling, steps)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        adam.zero_grad()
        muon.step(rate)
        if step + 1 in (falling, steps) or time.monotonic() > saved_at + _CHECKPOINT_SECONDS:
            if not np.isfinite(contrasts).all():
                raise SystemExit(f"The loss is no longer a number. {path} is from before that.")
            state = {"model": model.state_dict(), "adam": adam.state_dict(), "muon": muon.momenta}
            progress = {"step": step + 1, "steps": steps, "warm": warm}
            checkpoints.save(path, state | progress, steady=step < falling)
            each_ms = 1000 * (time.process_time() - began) / len(contrasts)
            nats = ", ".join(f"{each:.3f}" for each in -np.mean(contrasts, axis=0))
            print(f"{path.stem} {step + 1}: {nats} nats, {each_ms:.0f} ms a batch", flush=True)
            saved_at, began, contrasts = time.monotonic(), time.process_time(), []
    return load(path, sizes)
