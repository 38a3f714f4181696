"""The sizes, trained together. They share each batch and most of the text network, and the
largest teaches the others.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.encoder.model import Model, delayed

_TAUGHT_SHARE = 0.5


class Family(nn.Module):
    """The largest model comes first. A batch's labels have its lag."""

    def __init__(self, models: Mapping[str, Model]) -> None:
        super().__init__()
        self.members, self.models = nn.ModuleDict(models), dict(models)
        self.teacher = next(iter(models.values()))

    @torch.no_grad()
    def share_text(self, features: Tensor) -> None:
        """Each keeps its last layer, fitted so that these sounds' scores change least."""
        shared = self.teacher.text.states
        rows = functional.pad(shared(features), (0, 1), value=1.0).double()
        gram = rows.T @ rows + torch.eye(rows.shape[1], device=rows.device)
        for model in list(self.models.values())[1:]:
            wanted = model.text.last(model.text.states(features)).double()
            fitted = torch.linalg.solve(gram, rows.T @ wanted)
            model.text.states = shared
            model.text.last.weight.copy_(fitted[:-1].T)
            model.text.last.bias.copy_(fitted[-1])

    def forward(
        self, features: Tensor, own: Tensor, others: Tensor, inputs: Tensor, *labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The sum of the losses, and how well each model tells a frame's `own` state from `others`.

        A score is linear in a state's weights. So the teacher's beliefs need no loss of their own:
        they are blended into the weights of the frame's state.
        """
        states = self.teacher.text.states(features)
        losses, contrasts, beliefs = [], [], None
        for model in self.models.values():
            table = model.text.last(states).float()
            wanted, rivals = table.index_select(0, own), table.index_select(0, others)
            late = self.teacher.size.lag - model.size.lag
            embeddings, logits = (delayed(each, late) for each in model(inputs))
            if beliefs is not None:
                wanted = wanted.lerp((beliefs @ rivals).float(), _TAUGHT_SHARE)
            elif len(self.models) > 1:
                with torch.no_grad():
                    beliefs = (functional.pad(embeddings, (0, 1), value=1.0) @ rivals.T).softmax(1)
            loss, contrast = model.loss(embeddings, wanted, rivals, logits, *labels)
            # The engine skips an input that is 0, so idle units make it faster.
            losses.append(loss + model.size.sparsity * model.encoder.activity())
            contrasts.append(contrast)
        return torch.stack(losses).sum(), torch.stack(contrasts)
