"""A binary heap in two arrays, least key first. Its entries start at 1, and `items[0]` counts them."""

from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Floats, Ints
from wordmover._support.jit import step


class Heap(NamedTuple):
    keys: Floats
    items: Ints


def allocate_heap(capacity: int) -> Heap:
    return Heap(np.empty(capacity + 2), np.zeros(capacity + 2, np.int64))


@step
def push(heap: Heap, key: float, item: int) -> None:
    keys, items = heap
    at = items[0] = items[0] + 1
    while at > 1 and key < keys[at >> 1]:
        keys[at] = keys[at >> 1]
        items[at] = items[at >> 1]
        at = at >> 1
    keys[at], items[at] = key, item


@step
def pop(heap: Heap) -> None:
    """Remove the first entry."""
    keys, items = heap
    last = items[0]
    at = 1
    while 2 * at < last:
        child = 2 * at + (keys[2 * at + 1] < keys[2 * at])
        if keys[last] <= keys[child]:
            break
        keys[at] = keys[child]
        items[at] = items[child]
        at = child
    keys[at] = keys[last]
    items[at] = items[last]
    items[0] = last - 1
