"""Word pieces, and which of them make up each word.

tokenizers 1.x gives no character offsets. So a text is encoded in runs between white space, where every
tokeniser splits anyway, and a place inside a run is found by encoding the run up to that place.
"""

import json
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import NamedTuple

from wordmover._models.model import WordsInText

# The cap keeps the time linear in scripts that have no spaces.
_RUN = re.compile(r"\S{1,200}")


class Run(NamedTuple):
    ids: list[int]
    edges: list[int]  # where each piece starts and the last one ends, in the tokeniser's own characters


class Pieces:
    """A model's tokenizer.json, with its padding and truncation off."""

    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        try:
            settings = json.loads(path.read_bytes()) | {"padding": None, "truncation": None}
            tokenizer = Tokenizer.from_str(json.dumps(settings))
        except Exception as error:  # tokenizers raises nothing more specific
            raise ValueError(f"Cannot read {path}: {error}") from None
        # A literal "[SEP]" or "</s>" in a text must be read as ordinary text, not as a special token.
        if hasattr(tokenizer, "compile"):
            self._tokenizer, self._options = tokenizer.compile(), {"encode_special_tokens": True}
        else:
            tokenizer.encode_special_tokens = True
            self._tokenizer, self._options = tokenizer, {}
        self._encode_run = lru_cache(1 << 14)(self._encode)
        model = settings["model"]
        special = [each for each in settings.get("added_tokens") or () if each.get("special")]
        self._special = {each["id"]: each["content"] for each in special}
        self._joiner = model.get("continuing_subword_prefix") or ""
        self.unknown = model.get("unk_id", self._tokenizer.token_to_id(model.get("unk_token") or ""))
        self.lowercases = self._encode("Paris") == self._encode("paris")
        # Encoding a word with and without special tokens shows which ones open and close a text.
        bare = self._encode("a").ids
        framed = self._tokenizer.encode(" a").ids
        start = framed.index(bare[0]) if bare else 0
        self.opening: list[int] = framed[:start]
        self.closing: list[int] = framed[start + len(bare) :]

    def _ids(self, run: str) -> list[int]:
        # The space gives a word the same pieces at the start of a text as inside it.
        text = " " + run.encode(errors="replace").decode()
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False, **self._options).ids
        # A unigram model has its special tokens among its ordinary pieces, so it can still match one.
        # A space after the first character prevents that.
        for spelling in {self._special[each] for each in self._special.keys() & ids}:
            if spelling in (plain := unicodedata.normalize("NFKC", text)):
                text = plain.replace(spelling, f"{spelling[0]} {spelling[1:]}")
                ids = self._tokenizer.encode(text, add_special_tokens=False, **self._options).ids
        return ids

    def _encode(self, run: str) -> Run:
        ids = self._ids(run)
        lengths = (len(self._tokenizer.id_to_token(piece).removeprefix(self._joiner)) for piece in ids)
        return Run(ids, [0, *accumulate(lengths)])

    def of_word(self, word: str) -> list[int]:
        """Return the pieces of a word in isolation, or an empty list if any piece is unknown."""
        ids = [piece for run in _RUN.findall(word) for piece in self._ids(run)]
        return [] if self.unknown in ids else ids

    def split(self, passage: WordsInText) -> tuple[list[int], list[tuple[int, int]]]:
        """The passage's pieces, and the range of them that each word covers: empty for an unknown word."""
        runs = list(self._runs(passage))
        starts = [start for start, _ in runs]
        encoded = [self._encode_run(passage.text[start:end]) for start, end in runs]
        firsts = [0, *accumulate(len(run.ids) for run in encoded)]
        pieces = [piece for run in encoded for piece in run.ids]

        def locate(place: int) -> tuple[int, int]:
            """How many pieces end by this place, and how many start before it."""
            number = bisect_right(starts, place) - 1
            if number < 0 or place >= runs[number][1]:
                return firsts[number + 1], firsts[number + 1]
            if place == starts[number]:
                return firsts[number], firsts[number]
            edges = encoded[number].edges
            length = min(self._encode_run(passage.text[starts[number] : place]).edges[-1], edges[-1])
            ended = bisect_right(edges, length) - 1
            started = bisect_left(edges, length)
            return firsts[number] + ended, firsts[number] + started

        ranges = []
        for start, end in passage.spans:
            first, _ = locate(start)
            _, last = locate(end)
            ranges.append((first, first if self.unknown in pieces[first:last] else last))
        return pieces, ranges

    def _runs(self, passage: WordsInText) -> Iterator[tuple[int, int]]:
        """Yield the span of each run of text between white space.

        A run with an unknown piece is cut at its words' edges. Otherwise an unknown emoji would make the
        word next to it unknown too.
        """
        cuts = sorted(set(chain.from_iterable(passage.spans)))
        for run in _RUN.finditer(passage.text):
            start, end = run.span()
            if self.unknown in self._encode_run(run[0]).ids:
                yield from pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end])
            else:
                yield start, end


@lru_cache(4)  # a worker unpickles its model again for each task
def load_pieces(folder: Path, digest: str) -> Pieces:
    return Pieces(folder / "tokenizer.json")
