"""One text of an explanation as HTML: as written, with its words marked."""

import html
from collections.abc import Sequence

from wordmover._explanation.wording import printable, short
from wordmover._explanation.words import Dropped, Word
from wordmover._text.tokens import Span


def escape(text: str) -> str:
    # A parser would turn a bare carriage return into a line feed.
    return html.escape(printable(text)).replace("\r", "&#13;")


def quoted(word: str) -> str:
    return f"“<bdi>{escape(short(word, 60))}</bdi>”"


def marked_text(
    text: str, side: str, words: Sequence[Word], dropped: Sequence[Dropped], dearest: float
) -> str:
    """The text, and under it any word that has no place of its own there. A cost of `dearest` is darkest."""
    tags = [_word_tag(side, k, word, dearest) for k, word in enumerate(words)] + [
        _dropped_tag(word) for word in dropped
    ]
    everything: list[Word | Dropped] = [*words, *dropped]
    places = _places([word.spans for word in everything], len(text))
    pieces, cursor = [], 0
    for start, end, owner in places:
        pieces += [escape(text[cursor:start]), tags[owner], escape(text[start:end]), "</span>"]
        cursor = end
    result = f'<div class="wm-text">{"".join(pieces)}{escape(text[cursor:])}</div>'

    placed = {owner for _, _, owner in places}
    others = " ".join(
        f"{tags[k]}{escape(short(word.text, 60))}</span>" for k, word in enumerate(words) if k not in placed
    )
    return result + (
        f'<div class="wm-unplaced"><small>Also counted:</small> {others}</div>' if others else ""
    )


def _places(spans: Sequence[Sequence[Span]], length: int) -> list[tuple[int, int, int]]:
    """Disjoint `(start, end, owner)` in order. Where spans overlap, the earlier and shorter one wins."""
    places, cursor = [], 0
    for start, end, owner in sorted((*span, owner) for owner, own in enumerate(spans) for span in own):
        if cursor <= start < end <= length:
            places.append((start, end, owner))
            cursor = end
    return places


def _word_tag(side: str, number: int, word: Word, dearest: float) -> str:
    nearest = f' data-nearest="{escape(short(word.nearest, 60))}"' if word.nearest else ""
    return (
        f'<span class="wm-word" tabindex="0" data-{side}="{number}" data-adds="{word.cost:.4f}"{nearest}'
        f' style="--cost:{word.cost / dearest:.2f}">'
    )


def _dropped_tag(word: Dropped) -> str:
    return f'<span class="wm-dropped" tabindex="0" title="Dropped: {escape(word.reason)}">'
