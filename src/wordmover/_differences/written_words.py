"""A text's words as they are written, each with its role, whatever a model makes of them."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import regex

from wordmover._text.codes import without_dots
from wordmover._text.forms import expand, origins, plain
from wordmover._text.symbols import MINUS_SIGNS, symbol_spans, with_signs, without_quoting
from wordmover._text.tokens import Span, word_spans
from wordmover._text.typos import frequencies
from wordmover._text.word_lists import WordLists, word_lists

Role = Literal["negation", "number", "symbol", "name", "content", "function", "free", "punctuation"]

_CHUNK = regex.compile(r"[^\s\x1c-\x1f]+")
_CLUSTER = regex.compile(r"\X")
_LETTER, _DIGIT = regex.compile(r"\p{L}"), regex.compile(r"\p{N}")
_CASELESS = regex.compile(r"\p{Lo}")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]")
_PICTURE = regex.compile(r"[\p{So}\p{Co}--[©®™\p{Box_Drawing}]]|\p{Regional_Indicator}", regex.V1)
_EMOTICON = regex.compile(r"[:;]'?-?[()/|DP]+[.,!]*")
_TELLING_MARK = regex.compile(
    rf"(?<=(?<!\w)(?:\p{{Lu}}{{1,3}}|\p{{L}}|Rh)|\()[{MINUS_SIGNS}](?![\w{MINUS_SIGNS}])"  # A− and (−)
    r"|(?<=\p{Sc})\((?=\d)|\((?=\p{Sc}\d[\d.,]*\)|\d+(?:[.,]\d{2,3})+\))"  # a debt of (1,200)
    r"|(?<!~)~(?=~(?!~))"  # Markdown's ~~struck~~ words
)
# These need more of the text than one chunk.
_TELLING_IN_TEXT = regex.compile(
    rf"(?<=\d)[{MINUS_SIGNS}](?=\s*+(?:[.,;|]|$))"  # a debt of 500−, but no "30-" at the end of a line
    r"|(?<=\d ?)[*/^](?= ?\d)"  # an operator
    r"|(?<=\|[ \t]*)\|"  # the end of an empty cell
)
_LENGTH = regex.compile(r"(?<=(?<![\w.,-])\d{1,3}(?:[.,/]\d+)?)")  # what stands before feet or inches
_NUMBERS = regex.compile(rf"(?<=\d)[{MINUS_SIGNS}/:*^](?=\d)")  # 1/2 is not 1-2
_MEASURE = regex.compile(r"([-+]?[\d.,]*\d)(\p{L}+)")
_THOUSANDS = regex.compile(r"[-+]?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_LISTED = regex.compile("[^,]+")
_DASHES = str.maketrans(dict.fromkeys(MINUS_SIGNS, "-"))
_OPENS_SENTENCE = frozenset('.!?…:"“‘«([•*-–—#')
_CLAUSE = regex.compile(r"(?<=\()(?:[a-rt-z]|[ivx]{2,4})\)")  # but not the plural of "file(s)"
_QUOTES = dict.fromkeys("'‘", "'") | dict.fromkeys('"“”„', '"')
_LONGEST_CACHED = 64
# Chosen on the first words of Wikipedia's sentences, where these find four names in five.
_RAREST_WORD, _POSSESSIVE_SHARE, _ENDING_SHARE = 1e-6, 0.004, 0.03


class WrittenWord(NamedTuple):
    """One use of a word. The parts of a contraction, or of a token that the user made, share one span."""

    key: str  # equal for words that differ only in letter case, or in how they are spelled out
    role: Role
    span: Span


def written_words(text: str, language: str, tokens: Sequence[Span] = ()) -> list[WrittenWord]:
    """Return all the words, symbols and punctuation marks of a text. `tokens` are the user's, if any."""
    words: list[WrittenWord] = []
    cursor, unquoted = 0, without_quoting(text)
    for start, end in tokens:
        words += _scan(unquoted, cursor, start, language)
        words += _as_token(list(_scan(text, start, end, language)), (start, end))
        cursor = end
    words += _scan(unquoted, cursor, len(text), language)
    return _in_context(text, _with_telling_marks(text, words), language)


def is_name_like(word: str, language: str) -> bool:
    """Whether a word in lower case is likely a name: it is rare, or it takes "'s" and seldom inflects."""
    lists, frequency = word_lists(language), frequencies(language).get
    if not lists or word in lists.not_names or word in lists.function:
        return False
    inflected = max(frequency(word + ending, 0.0) for ending in lists.endings)
    least = max(_POSSESSIVE_SHARE * frequency(word, 0.0), _ENDING_SHARE * inflected)
    return frequency(word, 0.0) < _RAREST_WORD or frequency(word + lists.possessive, 0.0) > least


def without_marks(word: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    # A stroke, as in "ø" and "đ", is no combining mark, but the letter's name gives it.
    return " ".join(unicodedata.name(letter, letter).partition(" WITH ")[0] for letter in letters)


def _scan(text: str, start: int, end: int, language: str) -> Iterator[WrittenWord]:
    for chunk in _CHUNK.finditer(text, start, end):
        read = _read_short_chunk if len(chunk[0]) <= _LONGEST_CACHED else _read_chunk
        offset = chunk.start()
        for key, role, (first, last) in read(chunk[0], language):
            yield WrittenWord(key, role, (offset + first, offset + last))


def _as_token(parts: list[WrittenWord], span: Span) -> list[WrittenWord]:
    """The user's tokeniser knows where words end in a script without spaces."""
    if len(parts) > 1 and all(_CASELESS.match(part.key) for part in parts):
        return [WrittenWord("".join(part.key for part in parts), parts[0].role, span)]
    return [part._replace(span=span) for part in parts]


def _read_chunk(written: str, language: str) -> list[WrittenWord]:
    chunk, lists, words = expand(written), word_lists(language), []
    if _EMOTICON.fullmatch(chunk):
        return [WrittenWord(chunk.rstrip(".,!").replace("-", ""), "symbol", (0, len(written)))]
    if "/" in chunk and (full := lists.spellings.get(chunk.lower())):  # "w/o"
        return [WrittenWord(full, _role(full, lists), (0, len(written)))]
    places = origins(written) if chunk != written else None
    for start, end, is_word in _pieces(chunk.replace("\u2010", "-"), language, lists):
        key = _INVISIBLE.sub("", plain(chunk[start:end])).casefold().translate(_DASHES)
        key = without_dots(key.replace("i\u0307", "i"))
        span = (places[start][0], places[end - 1][1]) if places else (start, end)
        key = key.replace(",", "") if _THOUSANDS.fullmatch(key) else key
        for part in lists.spelled_out(key) if key else ():
            words.append(
                WrittenWord(part, _role(part, lists) if is_word or part != key else "punctuation", span)
            )
    return words


_read_short_chunk = lru_cache(100_000)(_read_chunk)


def _pieces(chunk: str, language: str, lists: WordLists) -> Iterator[tuple[int, int, bool]]:
    """Yield `(start, end, is_word)` for the pieces that make up a chunk. Symbols count as words."""
    found = list(with_signs(chunk, word_spans(chunk, language)))
    spans: list[Span] = []
    for start, end in sorted(found + symbol_spans(chunk, found)):
        if spans and start - spans[-1][1] == 1 and _NUMBERS.match(chunk, start - 1):
            start = spans.pop()[0]
        elif (
            start == 1 and chunk[0] in "'’" and plain(chunk).lower() in lists.clitics
        ):  # as tokenisers leave it
            start = 0
        if (measure := _MEASURE.fullmatch(chunk, start, end)) and measure[2].lower() in lists.units:
            spans += measure.span(1), measure.span(2)
        elif chunk.count(",", start, end) > 1 and not _THOUSANDS.fullmatch(chunk, start, end):
            spans += [item.span() for item in _LISTED.finditer(chunk, start, end)]
        else:
            spans.append((start, end))
    cursor = 0
    for start, end in [*spans, (len(chunk), len(chunk))]:
        for mark in _CLUSTER.finditer(chunk, cursor, start):
            is_symbol = _PICTURE.match(mark[0]) or _TELLING_MARK.match(chunk, mark.start())
            yield mark.start(), mark.end(), bool(is_symbol)
        if start < end:
            yield start, end, True
        cursor = end


def _role(key: str, lists: WordLists) -> Role:
    if key in lists.negations:
        return "negation"
    if key in lists.free:
        return "free"
    if key in lists.function:
        return "function"
    if key in lists.numbers or _DIGIT.search(key) or key[0] in "%‰°" or unicodedata.category(key[0]) == "Sc":
        return "number"
    if not _LETTER.search(key):
        return "symbol"
    return "name" if lists and _CASELESS.match(key) else "content"


def _with_telling_marks(text: str, words: list[WrittenWord]) -> list[WrittenWord]:
    """Find the marks and letters to which their surroundings give a meaning."""
    opened = set[str]()  # the kinds of quotation that have not closed
    for at, (key, role, span) in enumerate(words):
        if role != "punctuation":
            if text[span[0] - 1] == "(" and _CLAUSE.match(text, span[0]):
                words[at] = WrittenWord(key, "number", span)
        elif _TELLING_IN_TEXT.match(text, span[0]):
            words[at] = WrittenWord(key, "symbol", span)
        elif (quote := _QUOTES.get(key)) in opened:
            opened.remove(quote)
        elif quote and _LENGTH.match(text, span[0]):
            words[at] = WrittenWord(quote, "number", span)
        elif quote and text[span[1] : span[1] + 1].isalnum():
            opened.add(quote)
    return words


def _in_context(text: str, words: list[WrittenWord], language: str) -> list[WrittenWord]:
    """Find the roles that depend on the words around: units after numbers, and names by their capitals."""
    lists, opens, follows_number = word_lists(language), True, False
    # In a title, or in capitals, a capital letter marks no name.
    has_lower_case = any(text[start].islower() for _, role, (start, _) in words if role == "content")
    for at, (key, role, span) in enumerate(words):
        if role == "punctuation":
            opens = opens or key in _OPENS_SENTENCE
            follows_number &= key == "-"
            continue
        is_capital = text[span[0]].isupper()
        is_marked = is_capital and has_lower_case and not opens
        if follows_number and (units := lists.units.intersection([key, key.removesuffix("s")])):
            is_cased = (written := text[slice(*span)]) in lists.cased_units
            words[at] = WrittenWord(written if is_cased else min(units), "number", span)
        elif key in lists.dates and (follows_number or is_marked):
            words[at] = WrittenWord(key, "number", span)
        elif role == "content" and is_capital and (is_marked or is_name_like(key, language)):
            words[at] = WrittenWord(key, "name", span)
        elif role in ("function", "free") and is_marked and key != "i" and text[slice(*span)].isupper():
            words[at] = WrittenWord(key, "name", span)  # "the US", "vitamin A"
        elif key == "a" and is_capital and not opens and _ends_name(words[at + 1 : at + 2]):
            words[at] = WrittenWord(key, "name", span)  # "John A. Smith", "Flat A 12"
        opens, follows_number = False, role == "number" and key not in lists.numbers
    return words


def _ends_name(after: list[WrittenWord]) -> bool:
    return not after or after[0].role in ("punctuation", "number")
