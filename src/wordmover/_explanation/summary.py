"""What a page says in words: what matched, what did not, and the best passage."""

from wordmover._explanation.markup import escape, quoted
from wordmover._explanation.nearness import marked_passage, unmatched
from wordmover._explanation.wording import counted, listed, short
from wordmover._explanation.words import Word, WordPlan
from wordmover._transport.metrics import METRICS

_EXAMPLES = 3


def first_sentence(plan: WordPlan, names: tuple[str, str]) -> str:
    """What matched, and the biggest difference, for a reader who has not heard of transport."""
    words, (first, second) = plan.source_words, map(escape, names)
    found = [word for word in words if word.nearest]
    closest = sorted(found, key=lambda word: word.cost - word.mass)[:_EXAMPLES]  # heavy and cheap
    examples = f" ({', '.join(map(_pair, closest))})" if closest else ""
    verb = "has" if len(found) == 1 else "have"
    matched = f"{len(found):,} of the {counted(len(words), 'word')} in {first} {verb}"
    judged = words + plan.target_words * METRICS[plan.metric].symmetric
    differing = [word for word in judged if word.cost > 0]
    if not differing:
        return f"{matched} a match in {second}{examples}, and nothing differs."
    # A word that is in both texts can still have a cost if its mass differs, so prefer any other word.
    worst = max(differing, key=lambda word: (not _has_equal(word), word.cost))
    if _has_equal(worst):
        reason = f"the weight that the texts give to {quoted(worst.text)}"
    else:
        reason = f"{quoted(worst.text)}, " + (
            f"whose nearest word is {quoted(worst.nearest)}" if worst.nearest else "which has no match"
        )
    return f"{matched} a match in {second}{examples}, and the biggest difference is {reason}."


def unmatched_lists(plan: WordPlan, labels: tuple[str, str]) -> str:
    """Each text's words that have nothing near in the other. A side without a label is left out."""
    lines = ""
    for label, words in zip(labels, (plan.source_words, plan.target_words), strict=True):
        texts, rest = unmatched(words)
        if label and texts:
            names = listed([f"<bdi>{escape(short(text, 60))}</bdi>" for text in texts], rest)
            lines += f'<div class="wm-unmatched"><b>{escape(label)}:</b> {names}</div>'
    return lines


def passage_quote(plan: WordPlan) -> str:
    pieces = (
        f'<mark title="Matches {escape(short(match.matches, 60))}">{escape(text)}</mark>'
        if match
        else escape(text)
        for text, match in marked_passage(plan)[1]
    )
    title = '<div class="wm-name">Best passage</div>'
    return f'{title}<blockquote class="wm-passage">{"".join(pieces)}</blockquote>'


def _has_equal(word: Word) -> bool:
    return word.text.casefold() == (word.nearest or "").casefold()


def _pair(word: Word) -> str:
    return quoted(word.text) if _has_equal(word) else f"{quoted(word.text)} with {quoted(word.nearest or '')}"
