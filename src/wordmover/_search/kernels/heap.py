"""A binary heap in two arrays, least key first. Its user keeps the size."""

from typing import NamedTuple

from wordmover._support.arrays import Floats, Ints
from wordmover._support.jit import step


class Heap(NamedTuple):
    keys: Floats
    items: Ints


@step
def push(heap: Heap, size: int, key: float, item: int) -> int:
    """Add an item, and return the new size."""
    keys, items, at = heap.keys, heap.items, size
    while at and key < keys[(at - 1) >> 1]:
        parent = (at - 1) >> 1
        keys[at], items[at], at = keys[parent], items[parent], parent
    keys[at], items[at] = key, item
    return size + 1


@step
def pop(heap: Heap, size: int) -> int:
    """Remove the first item, and return the new size."""
    keys, items, last, at = heap.keys, heap.items, size - 1, 0
    while 2 * at + 1 < last:
        child = 2 * at + 1 + (keys[2 * at + 2] < keys[2 * at + 1])
        if keys[last] <= keys[child]:
            break
        keys[at], items[at], at = keys[child], items[child], child
    keys[at], items[at] = keys[last], items[last]
    return last
