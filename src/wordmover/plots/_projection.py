"""Points of many dimensions, laid out in two."""

import hashlib
from contextlib import suppress

import numpy as np

from wordmover._support.arrays import Floats
from wordmover._support.errors import require
from wordmover._support.files import cache_folder, replacing

_NEIGHBORS = 4
_CACHED_FROM = 200  # a map of fewer points is quick to compute, and is not cached


def pca(points: Floats, basis: Floats) -> Floats:
    """`points` on the first two principal components of `basis`."""
    centre = basis.mean(axis=0)
    directions = np.linalg.svd(basis - centre, full_matrices=False)[2][:2]
    # The sign of a singular vector is arbitrary: fix it, so that every machine draws the same picture.
    directions *= np.sign([[row[np.abs(row).argmax()]] for row in directions])
    return np.pad((points - centre) @ directions.T, ((0, 0), (0, 2 - len(directions))))


def tsne(points: Floats, basis: Floats) -> Floats:
    """`points` on the t-SNE map of `basis`.

    t-SNE cannot project new points, so each goes among its nearest neighbours in `basis`. One map of
    a vocabulary then serves every pair of texts.
    """
    neighbors = require("sklearn.neighbors", "plots", "t-SNE")
    basis = np.unique(basis, axis=0)
    if len(basis) < _NEIGHBORS or basis.shape[1] < 2:
        return pca(points, basis)  # so few points or dimensions fit in a plane without distortion
    regressor = neighbors.KNeighborsRegressor(_NEIGHBORS, weights=_closeness)
    return np.asarray(regressor.fit(basis, _cached_map(basis)).predict(points))


def _closeness(distances: Floats) -> Floats:
    """Weigh the nearest neighbour heavily: a plain mean of neighbours in two clusters lands in neither."""
    distances = np.maximum(distances, np.finfo(float).tiny)
    return np.asarray((distances[:, :1] / distances) ** 8)


def _cached_map(basis: Floats) -> Floats:
    if len(basis) < _CACHED_FROM:
        return _map(basis)
    key = hashlib.sha256(repr(basis.shape).encode() + basis.astype(np.float32).tobytes()).hexdigest()
    name = f"{key[:32]}.npy"
    with suppress(OSError, ValueError, EOFError):  # absent or damaged
        places: Floats = np.load(cache_folder("tsne") / name, allow_pickle=False)
        if places.shape == (len(basis), 2):
            return places
    places = _map(basis)
    # A cache that cannot be written only costs time.
    with suppress(OSError), replacing(cache_folder("tsne") / name) as scratch:
        np.save(scratch, places)
    return places


def _map(basis: Floats) -> Floats:
    manifold = require("sklearn.manifold", "plots", "t-SNE")
    model = manifold.TSNE(perplexity=min(30, (len(basis) - 1) / 3), random_state=0)
    return np.asarray(model.fit_transform(basis), dtype=np.float64)
