"""The differences between a text and the part of a longer one that it may have been taken from."""

from bisect import bisect_left, bisect_right
from collections import Counter

from wordmover._differences.differences import differences
from wordmover._differences.kinds import Difference
from wordmover._differences.written_text import WrittenText
from wordmover._text.sentences import sentence_starts

_MARGIN = 3  # words on either side, in the same sentence, where a negation still bears on the excerpt


def differences_from_excerpt(excerpt: WrittenText, whole: WrittenText) -> list[Difference]:
    """Return the differences from the best-matching part of `whole`. The text around it is ignored."""
    places = _best_stretch([word.key for word in excerpt.words if not word.optional], whole.keys)
    if not places:
        return differences(excerpt, whole)
    word_starts = [word.span[0] for word in whole.words]
    breaks = [*(bisect_left(word_starts, start) for start in sentence_starts(whole.text)), len(word_starts)]
    first = max(places.start - _MARGIN, breaks[bisect_right(breaks, places.start) - 1])
    stop = min(places.stop + _MARGIN, breaks[bisect_left(breaks, places.stop)])
    start = whole.words[places[0]].span[0]
    end = whole.words[places[-1]].span[1]
    return [
        each
        for each in differences(excerpt, whole.part(range(first, stop)))
        if each.source or each.kind == "negation" or (each.target_span and start < each.target_span[1] <= end)
    ]


def _best_stretch(wanted: list[str], keys: list[str]) -> range:
    """Return the shortest window of `keys` with the most wanted words, at most twice as long as `wanted`."""
    lacking = Counter(wanted)  # negative for a word that the window has in surplus
    best = range(0)
    first = held = most = 0
    for last, key in enumerate(keys):
        lacking[key] -= 1
        if lacking[key] >= 0:
            held += 1
        while first <= last and (lacking[keys[first]] < 0 or last - first >= 2 * len(wanted)):
            lacking[keys[first]] += 1
            if lacking[keys[first]] > 0:
                held -= 1
            first += 1
        if held > most or (held == most and last + 1 - first < len(best)):
            best = range(first, last + 1)
            most = held
    return best
