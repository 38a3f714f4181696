"""A trained model as the start of one with another stride, span or dilations."""

from torch.nn import functional

from tools.encoder.model import INPUTS, Model, Size


def reshaped(start: Model, size: Size) -> Model:
    """Added frames weigh nothing at first, and the embeddings of a longer stride begin alike."""
    old, model, state = start.size, Model(size), start.state_dict()
    kept = [(each.units, len(each.dilations), each.outputs) for each in (old, size)]
    if kept[0] != kept[1] or size.stride % old.stride:
        raise SystemExit(f"An encoder of {old} cannot be trained further as one of {size}.")
    first = "encoder.first.weight"
    state[first] = functional.pad(state[first], ((size.span - old.span) * INPUTS, 0))
    for name in "encoder.last.weight", "phones.weight", "phones.bias":
        values = state[name]
        state[name] = values.repeat(size.stride // old.stride, *[1] * (values.dim() - 1))
    model.load_state_dict(state)
    return model
