"""A run's two checkpoints.

The full one resumes it exactly. The steady one has only the weights, as they last were before the
rate began to fall. A run of another length goes on from that, and it is small enough to commit.
"""

from pathlib import Path
from typing import Any

import torch

from tools.encoder.features import replacing

State = dict[str, Any]


def steady_path(path: Path) -> Path:
    return path.with_suffix(".steady.pt")


def read(path: Path) -> State:
    state: State = torch.load(path, "cpu")
    return state


def save(path: Path, state: State, steady: bool) -> None:
    if steady:
        # The norms' variances may not fit half precision, and vectors take little room.
        weights = {k: v.half() if v.dim() > 1 else v for k, v in state["model"].items()}
        with replacing(steady_path(path)) as file:
            torch.save({"model": weights, "step": state["step"]}, file)
    with replacing(path) as file:
        torch.save(state, file)


def resume(path: Path, steps: int) -> tuple[State, int]:
    """What a run of so many steps goes on from, if anything, and the steady checkpoint's step."""
    full, steady = (read(each) if each.exists() else {} for each in (path, steady_path(path)))
    held = steady.get("step", 0)
    if held >= steps:
        raise SystemExit(f"{steady_path(path)} is at step {held}. Give a --length beyond that.")
    fits = full and (full["step"] == held or (full["step"] > held and full["steps"] == steps))
    return full if fits else steady, held
