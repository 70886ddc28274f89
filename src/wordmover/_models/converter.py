"""The vector converter: "all but the top" (Mu and Viswanath, 2018), as Yokoi et al. use it before WRD."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from wordmover._models.model import Model
from wordmover._support.arrays import Array, Floats

_COMMON_WORDS = 20_000


@dataclass(frozen=True, eq=False)
class Converter:
    """Removes what all words share: their mean, and one principal direction per 100 dimensions."""

    mean: Floats
    directions: Floats

    @classmethod
    def fit(cls, model: Model, language: str) -> Self:
        words = model.common_words(_COMMON_WORDS, language)
        sample = model.vectors(words).astype(np.float64)
        sample = sample[_have_direction(sample)]
        if len(sample) < 2:
            raise ValueError(
                f"The converter needs at least 2 words with vectors, and {model.name} has fewer."
            )
        mean = sample.mean(axis=0)
        sample -= mean
        with threadpool_limits(1):  # BLAS rounds differently with different numbers of threads
            _, axes = np.linalg.eigh(sample.T @ sample)
        strongest_first = axes.T[::-1]
        return cls(mean, strongest_first[: min(sample.shape) // 100].copy())

    def __call__(self, vectors: Array) -> Array:
        rows = np.ascontiguousarray(vectors - self.mean)
        for direction in self.directions:
            # A matrix product would round differently depending on the number of rows.
            rows -= (rows * direction).sum(axis=1, keepdims=True) * direction
        return np.where(_have_direction(vectors)[:, None], rows.astype(vectors.dtype), vectors)

    def to_json(self) -> dict[str, Any]:
        return {"mean": self.mean.tolist(), "directions": self.directions.tolist()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        mean = np.array(data["mean"], np.float64)
        return cls(mean, np.array(data["directions"], np.float64).reshape(-1, len(mean)))


def _have_direction(vectors: Array) -> Array:
    """Mark the rows that are neither all zero nor all NaN."""
    return np.asarray((np.abs(vectors) > 0).any(axis=1))
