"""From whatever the user gave as `model` to a Model."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wordmover._text.model import Model
from wordmover._text.neural.transformer import DEFAULT, Transformer
from wordmover._text.static.memory import GensimVectors, MappingVectors
from wordmover._text.static.store import MANIFEST, StoredVectors


def load_model(model: Any, *, contextual: bool, device: str | None, layer: int | None, threads: int) -> Model:
    if isinstance(model, Model):
        return model
    if isinstance(model, Mapping):
        return MappingVectors(model)
    if hasattr(model, "key_to_index"):
        return GensimVectors(model)
    if isinstance(model, str | os.PathLike) and (Path(model) / MANIFEST).exists():
        return StoredVectors(Path(model))
    return Transformer(model or DEFAULT, device, layer, threads)
