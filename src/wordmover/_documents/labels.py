"""The labels of clauses and items, such as "4.2", "(a)" and "•", and the lines that look like titles."""

import regex

BULLETS = "-*+•◦▪▫‣⁃●○■∙·–"
_ROMAN = r"(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_COUNTER = rf"(?:\d{{1,3}}|[a-z]|{_ROMAN})"
_NUMBERED = (
    rf"\((?i:{_COUNTER})\)|{_COUNTER}[.)]|(?i:{_ROMAN}|[a-z])\)|\d{{1,3}}(?:\.\d{{1,3}})+\."
    # "1.5 mg" and "A. Smith" do not begin with a label, so the following forms are stricter.
    r"|\d{1,3}(?:\.\d{1,3})+(?=\s+[\p{Lu}\p{Lo}*_“\"])|(?-i:[IVX]{2,5}\.)"
)
_LABEL = regex.compile(
    rf"(?:\*\*|__)?(?P<label>[{regex.escape(BULLETS)}](?=[ \t])|{_NUMBERED})(?:\*\*|__)?[ \t]+(?=\S)"
)
_TITLE = regex.compile(r"[*_]*(?:[\p{Lu}\p{Lo}][^\n|]*?(?<![.,;!。，、*_])|[\p{Lu}][^\n|]*\?)[*_]*")
_TITLE_WORDS, _TITLE_LENGTH = 8, 70
_WORDS_BEFORE_COLON = 2  # a longer line that ends with a colon is a lead-in, not a title
_NUMERALS = {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def split_label(text: str, start: int = 0, end: int | None = None) -> tuple[str, int]:
    """Return the label that the text has at `start`, or "", and the offset of the words after it."""
    found = _LABEL.match(text, start, len(text) if end is None else end)
    return (found["label"], found.end()) if found else ("", start)


def looks_like_title(words: str) -> bool:
    """Whether it is a short line that is not a sentence, such as "Tenant's duties" or "Not covered:"."""
    is_short = len(words) <= _TITLE_LENGTH and len(words.split()) <= _TITLE_WORDS
    if ": " in words or (words.rstrip("*_").endswith(":") and len(words.split()) > _WORDS_BEFORE_COLON):
        return False
    return is_short and _TITLE.fullmatch(words) is not None


def style_of(label: str) -> str:
    """Return what the labels of one list have in common: "(a)" for "(c)", and "1.1" for "4.2"."""
    if len(label) == 1 and label in BULLETS:
        return "•"
    for pattern, first in ((r"\b(?:[A-Z]|[IVX]+)\b", "A"), (r"\b(?:[a-z]|[ivx]+)\b", "a"), (r"\d+", "1")):
        label = regex.sub(pattern, first, label)
    return label


def positions_of(label: str) -> set[tuple[int, ...]]:
    """Return the list positions that a label may mean: (4, 2) for "4.2", and (1,) or (9,) for "(i)"."""
    if numbers := regex.findall(r"\d{1,9}", label):
        return {tuple(map(int, numbers))}
    words = regex.findall(r"[a-z]+", label.lower())
    counter = words[-1] if words else ""
    found: set[tuple[int, ...]] = {(ord(counter) - ord("a") + 1,)} if len(counter) == 1 else set()
    if counter and regex.fullmatch(_ROMAN, counter):
        value = sum(_NUMERALS[numeral] for numeral in regex.findall("ix|iv|.", counter))
        found.add((value,))
    return found


def counter(number: int, style: str) -> str:
    """Format a list position in one of HTML's styles: "1", "a", "A", "i" or "I"."""
    if style in "aA" and number > 0:
        # After "z" come "aa", "bb" and so on, up to nine letters.
        laps, letter = divmod(number - 1, 26)
        written = chr(ord("a") + letter) * (laps % 9 + 1)
    elif style in "iI" and 0 < number < 400:
        written = ""
        for numeral, value in {"c": 100, "xc": 90, "l": 50, "xl": 40, **_NUMERALS}.items():
            count, number = divmod(number, value)
            written += numeral * count
    else:
        return str(number)
    return written.upper() if style.isupper() else written
