"""Numbers that give the rule's verdict on most pairs of rows, without aligning them.

A signature stands for some of a row's words. Two rows that do not have the same negations, say, must have a
difference of that kind, however their words are aligned.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from wordmover._differences.written_text import CONTENT_ROLES, EXACT_ROLES, WrittenText
from wordmover._differences.written_words import without_marks
from wordmover._support.arrays import Ints

_Word = tuple[int, str, str]  # its column, its key and its role


class Signatures(NamedTuple):
    """Each array has a number for each row."""

    # For each kind that is not ignored, the rank of the row's words of that kind and of all earlier kinds.
    # So rows that are sorted by the last kind are sorted by every kind.
    by_kind: dict[str, Ints]
    wording: Ints  # equal where rows differ at most in letter case and punctuation
    content: Ints  # equal where they have the same content words, in any order
    sequence: Ints  # equal where they have those in the same order


def signatures(
    rows: Iterable[list[WrittenText]], places: list[int], count: int, ignore: frozenset[str]
) -> Signatures:
    """Return the signatures of `count` rows, of which only those at `places` are given and of use."""
    numbers: dict[bytes, int] = {}

    def number(words: list[_Word]) -> int:
        return numbers.setdefault(xxh3_128_digest(ascii(words).encode()), len(numbers))

    table, names, others = [], [], set[str]()
    for readings in rows:
        words: list[_Word] = [
            (column, key, word.role)
            for column, reading in enumerate(readings)
            for key, word in zip(reading.keys, reading.words, strict=True)
            if word.role != "punctuation"
        ]
        content = [(column, key, "") for column, key, role in words if role in CONTENT_ROLES]
        exact = (sorted(word for word in words if word[2] == role) for role in EXACT_ROLES)
        table.append([number(some) for some in [words, sorted(content), content, *exact]])
        names.append([word for word in words if word[2] == "name"])
        others.update(key for _, key, role in words if role != "name")
    # Capitals make a name, and letter case is no difference. So only words that are always names count.
    others = set(map(without_marks, others))
    for row, some in zip(table, names, strict=True):
        plain = {(column, without_marks(key), "") for column, key, _ in some}
        row.append(number(sorted(word for word in plain if word[1] not in others)))
    whole = np.zeros((count, len(EXACT_ROLES) + 4), np.int64)
    whole[places] = np.reshape(table, (len(places), whole.shape[1]))
    wording, content_numbers, sequence, *marked = whole.T
    by_kind, ranks = dict[str, Ints](), np.zeros(count, np.int64)
    for kind, own in zip((*EXACT_ROLES, "name"), marked, strict=True):
        if kind not in ignore:
            ranks = by_kind[kind] = np.unique(ranks * len(numbers) + own, return_inverse=True)[1]
    return Signatures(by_kind, wording, content_numbers, sequence)
