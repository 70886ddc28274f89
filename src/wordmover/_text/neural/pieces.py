"""Word pieces, and which of them make up each word.

tokenizers 1.x gives no character offsets. So a text is encoded in runs between white space, where every
tokeniser splits anyway, and a place inside a run is found by encoding the run up to that place.
"""

import json
import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate, chain, takewhile
from operator import eq
from pathlib import Path

from wordmover._text.model import Passage

# The cap keeps the time linear in scripts that have no spaces.
_RUN = re.compile(r"\S{1,200}")


class Pieces:
    """A model's tokenizer.json, with its padding and truncation off."""

    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        try:
            settings = json.loads(path.read_bytes()) | {"padding": None, "truncation": None}
            tokenizer = Tokenizer.from_str(json.dumps(settings))
        except Exception as error:  # tokenizers raises nothing more specific
            raise ValueError(f"Cannot read {path}: {error}") from None
        # A text that spells out "[SEP]" or "</s>" must not steer the model.
        if hasattr(tokenizer, "compile"):
            self._tokenizer, self._options = tokenizer.compile(), {"encode_special_tokens": True}
        else:
            tokenizer.encode_special_tokens = True
            self._tokenizer, self._options = tokenizer, {}
        self._encode_run = lru_cache(1 << 16)(self._encode)
        model = settings["model"]
        self.unknown = model.get("unk_id", self._tokenizer.token_to_id(model.get("unk_token") or ""))
        self.lowercases = self._encode("Paris") == self._encode("paris")
        bare, framed = self._encode("a"), self._tokenizer.encode(" a").ids
        start = framed.index(bare[0])
        self.opening: list[int] = framed[:start]
        self.closing: list[int] = framed[start + len(bare) :]

    def _encode(self, run: str) -> list[int]:
        # The space gives a word the same pieces at the start of a text as inside it.
        text = " " + run.encode(errors="replace").decode()
        return list(self._tokenizer.encode(text, add_special_tokens=False, **self._options).ids)

    def split(self, passage: Passage) -> tuple[list[int], list[tuple[int, int]]]:
        """The passage's pieces, and the range of them that each word covers: empty for an unknown word."""
        runs = list(_RUN.finditer(passage.text))
        starts = [run.start() for run in runs]
        encoded = [self._encode_run(run[0]) for run in runs]
        firsts = [0, *accumulate(map(len, encoded))]
        pieces = list(chain.from_iterable(encoded))

        def locate(place: int) -> tuple[int, bool]:
            """The number of whole pieces before this character, and whether it falls inside the next one."""
            number = bisect_right(starts, place) - 1
            if number < 0 or place >= runs[number].end():
                return firsts[number + 1], False
            if place == starts[number]:
                return firsts[number], False
            head = self._encode_run(passage.text[starts[number] : place])
            shared = sum(takewhile(bool, map(eq, head, encoded[number])))
            return firsts[number] + shared, shared < min(len(head), len(encoded[number]))

        ranges = []
        for start, end in passage.spans:
            first, last = locate(start)[0], sum(locate(end))
            ranges.append((first, first if self.unknown in pieces[first:last] else last))
        return pieces, ranges
