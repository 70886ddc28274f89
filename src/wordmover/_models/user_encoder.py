"""A user's own encoder, with its answers checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordmover._models.model import Model, WordsInText, as_vectors
from wordmover._support.arrays import Array


class UserEncoder(Model):
    def __init__(self, encoder: Any) -> None:
        self.name = type(encoder).__name__
        self.has_context = hasattr(encoder, "encode_in_context")
        self._encoder = encoder

    def vectors(self, words: Sequence[str]) -> Array:
        return as_vectors(self._encoder.encode(list(words)), words, self.name)

    def in_context(self, passages: Sequence[WordsInText]) -> list[Array]:
        texts = [[text[start:end] for start, end in spans] for text, spans in passages]
        nonempty = [words for words in texts if words]
        answers = list(self._encoder.encode_in_context(nonempty)) if nonempty else []
        if len(answers) != len(nonempty):
            raise ValueError(
                f"{self.name}.encode_in_context gave {len(answers)} arrays for {len(nonempty)} texts."
            )
        arrays = [
            as_vectors(answer, words, self.name) for answer, words in zip(answers, nonempty, strict=True)
        ]
        empty = arrays[0][:0] if arrays else np.empty((0, 0), np.float32)
        remaining = iter(arrays)
        return [next(remaining) if words else empty for words in texts]

    def reference(self) -> dict[str, Any]:
        return {"location": None, "fingerprint": None}
