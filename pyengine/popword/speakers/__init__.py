"""Speaker types and maps, after Baldwin and Meyer. `hmm`, `mlp` and `choosing` need the extra."""

from popword.speakers.model import Model, Speech
from popword.speakers.space import kohonen_map, personal_models, random_groups, speaker_types
from popword.speakers.templates import TemplateModel

__all__ = [
    "Model",
    "Speech",
    "TemplateModel",
    "kohonen_map",
    "personal_models",
    "random_groups",
    "speaker_types",
]
