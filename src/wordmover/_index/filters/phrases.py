"""The `phrase` option: finding the texts that contain a sequence of words."""

import re

import numpy as np

from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.records import unpack
from wordmover._support.arrays import Array
from wordmover._support.errors import OptionError, Setting, bad_option
from wordmover._support.scheduler import batches, check_halt
from wordmover._text.phrases import Phrase, folding_to_ascii
from wordmover._text.texts import as_string


def as_phrases(given: object) -> tuple[str, ...]:
    """Validate the `phrase` option, and return its phrases."""
    if given is None:
        return ()
    phrases = [given] if isinstance(given, str) else given
    if not isinstance(phrases, list | tuple) or not all(isinstance(each, str) for each in phrases):
        raise bad_option("phrase", "a text, or a list of texts", given)
    for each in phrases:
        if not Phrase(each).words:
            raise OptionError("phrase", Setting("phrase"), f" needs a word, and {each!r:.60} has none.")
    return tuple(phrases)


def holding(snapshot: Snapshot, written: str, among: Array) -> Array:
    """Return a mask, indexed by serial, of the texts in the mask `among` that contain the phrase.

    For speed, a row is decoded only if its raw bytes may contain the phrase's longest ASCII word.
    """
    phrase = Phrase(written)
    marks = np.zeros(len(among), bool)
    # The rows are JSON, in which a character outside ASCII is an escape.
    escapes = "|".join(f"{ord(each):04x}" for each in folding_to_ascii())
    needles = [phrase.longest_ascii, rf"\\u(?:{escapes})"] if phrase.longest_ascii else [r"\\u"]
    for file in snapshot.texts.files:
        serials = np.unique(np.concatenate([file.holding(re.compile(each.encode())) for each in needles]))
        for some in batches(serials[among[serials]].tolist(), 1000):
            check_halt()
            marks[some] = [phrase.is_in(as_string(record.text)) for record in unpack(file.packed(some))]
    return marks
