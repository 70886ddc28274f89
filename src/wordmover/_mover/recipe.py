"""Everything that decides a distance, resolved."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wordmover._support.arrays import Floats
from wordmover._text.converter import Converter
from wordmover._text.lexicon import Lexicon
from wordmover._text.model import Model
from wordmover._text.weights import Weights


@dataclass(frozen=True)
class Recipe:
    lexicon: Lexicon
    weights: Weights
    converter: Converter | None
    metric: str
    normalize: bool
    contextual: bool
    stop_language: str | None  # where the stop words came from a language's list
    device: str | None
    layer: int | None

    @property
    def model(self) -> Model:
        return self.lexicon.model

    @property
    def rotates(self) -> bool:
        return self.metric == "wrd"

    def to_similarity(self, distances: ArrayLike) -> Floats:
        values = np.asarray(distances, np.float64)
        return np.asarray(np.maximum(1 - values, -1) if self.rotates else 1 / (1 + values))

    def summary(self) -> dict[str, Any]:
        stop_words, tokenizer = self.lexicon.stop_words, self.lexicon.tokenizer
        return {
            "model": self.model.name,
            "metric": self.metric,
            "weighting": self.weights.kind,
            "contextual": self.contextual,
            "normalize": self.normalize,
            "stop_words": self.stop_language or (sorted(stop_words) if stop_words else None),
            "language": self.lexicon.language,
            "tokenizer": tokenizer and getattr(tokenizer, "__qualname__", type(tokenizer).__qualname__),
            "converter": self.converter is not None,
            "device": self.device,
            "layer": self.layer,
        }
