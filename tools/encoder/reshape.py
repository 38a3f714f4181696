"""A trained model as the start of one that is wider or deeper, or has another stride or span."""

import torch
from torch import Tensor
from torch.nn import functional

from tools.encoder.model import INPUTS, Model, Size

_NEW_BLOCK_GAIN = 0.03
_READERS = "dense.weight", "encoder.last.weight", "phones.weight"  # their columns are units
_WRITERS = "dense.weight", "first.weight"  # their rows are


def _widened(name: str, values: Tensor, units: int, sources: Tensor) -> Tensor:
    """A new unit begins as a disturbed copy of its source, and nothing reads it yet."""
    if name.endswith("taps"):
        return torch.cat([values, values[:, sources]], 1)
    if name.endswith(_READERS):
        values = functional.pad(values, (0, len(sources)))
    if name.endswith(_WRITERS):
        copies = values[sources]
        return torch.cat([values, 0.7 * (copies + values.std() * torch.randn_like(copies))])
    of_units = values.shape == (units,) and "_norm" in name and "last_norm" not in name
    return torch.cat([values, values[sources]]) if of_units else values


def reshaped(start: Model, size: Size) -> Model:
    """What is added weighs little or nothing at first, and a stride's embeddings begin alike."""
    old, model, state = start.size, Model(size), start.state_dict()
    grows = size.units >= old.units and len(size.dilations) >= len(old.dilations)
    if not grows or size.outputs != old.outputs or size.stride % old.stride:
        raise SystemExit(f"An encoder of {old} cannot be trained further as one of {size}.")
    first = "encoder.first.weight"
    state[first] = functional.pad(state[first], ((size.span - old.span) * INPUTS, 0))
    for name in "encoder.last.weight", "phones.weight", "phones.bias":
        values = state[name]
        state[name] = values.repeat(size.stride // old.stride, *[1] * (values.dim() - 1))
    sources = torch.arange(size.units - old.units) % old.units
    fresh = {
        name: values.fill_(_NEW_BLOCK_GAIN) if name.endswith("dense_norm.weight") else values
        for name, values in model.state_dict().items()
    }
    model.load_state_dict(
        fresh | {name: _widened(name, each, old.units, sources) for name, each in state.items()}
    )
    return model
