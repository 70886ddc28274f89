"""The rules that make a difference harmless. A difference that no rule covers is material.

docs/guide.md lists them in one table. Rules for a single word, such as its letter case, a contraction or a
typo, are applied when `written_words.py` computes its key. The rules here depend on the words around it.
"""

from collections.abc import Iterable
from functools import cache
from itertools import groupby

import regex

from wordmover._differences.roles import assign_roles
from wordmover._differences.spellings import is_in_dictionary
from wordmover._differences.written_words import WrittenWord, split_words
from wordmover._text.typos import frequencies
from wordmover._text.word_lists import WordLists, word_lists

Words = list[WrittenWord]
Link = tuple[range, range]  # the indices of one word in two texts; one side may write it in several parts

_PAUSES = (",", ".", "!")
_CODE = regex.compile(r"(`+)[^`]+\1")
_EMPHASIS = regex.compile(
    r"""(?<![\w*])(\*{1,3}|_|__(?!\w+__))(?=[^\s*_./])(?:[^\n]|\n(?!\n)){1,1000}?(?<![\s*_/])(\1)(?![\w*])"""
)
_BULLET = regex.compile(r"(?m)(?<=^[ \t]*)[-*+•–](?=[ \t]+[^\d\s])")
_ENDS_PARAGRAPH = regex.compile(r"""[.!?"'’”)*_]*+(?:\s*+$|[^\S\n]*+\n(?:[^\S\n]*+\n|[ \t]*+[-*+•][ \t]))""")
_IDENTIFIER = regex.compile(r"\p{L}.*\d|\d.*\p{L}.*\d|\w[._]\w")
_INNER_CAPITAL = regex.compile(r"\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}")
_CASELESS = regex.compile(r"\p{Lo}+")
# A word with an inner capital counts as a brand, whose case may vary, if it is this long and this frequent.
# "iPhone" is one, but "pH" and "getUser" are not.
_SHORTEST_BRAND = 5
_RAREST_BRAND = 1e-6
_LONGEST_ACRONYM = 3
_MOST_PARTS = 4  # the most parts of a hyphenated word
_QUESTION_WORDS = 4  # how many opening words are examined to recognise a question


def read_words(text: str, language: str) -> Words:
    """Return a text's words and marks, with their roles and the flags that the harmless rules set."""
    lists = word_lists(language)
    words = split_words(text, language)
    assign_roles(words, language)
    emphasis = {
        at for found in _EMPHASIS.finditer(text) for mark in (1, 2) for at in range(*found.span(mark))
    }
    bullets = {found.start() for found in _BULLET.finditer(text)}
    sentence_start = open_quotes = 0
    for at, word in enumerate(words):
        word.is_exact = word.is_exact or _case_counts(words, at, language)
        if word.span[0] in bullets:
            word.key = "•"
            word.role = "punctuation"
        elif word.span[0] in emphasis:
            word.optional = "form"
        elif word.key in _PAUSES and _follows_word(words, at):
            if _ENDS_PARAGRAPH.match(text, word.span[0]):
                word.optional = "form"
            elif _is_plain_pause(words, at):
                word.optional = "grammar"
        elif word.key == "?" and _is_plain_question(words, sentence_start, at, lists):
            word.optional = "form" if _ENDS_PARAGRAPH.match(text, word.span[0]) else "grammar"
        elif word.key == '"':
            word.is_exact = _is_sign_not_quote(words, at, is_open=open_quotes % 2 == 1)
            if word.is_exact:
                word.role = "symbol"
            else:
                open_quotes += 1
        elif word.key == "-":
            if _is_hyphen(text, words, at) and not _is_exception(words, at - 1, lists):
                word.optional = "form"
        elif _is_doubled(words, at, lists):
            word.optional = "form"
        elif _is_grammar_word(words, at, lists):
            word.optional = "grammar"
        elif word.key in lists.perfect and _is_contracted_perfect(words, at, lists):
            word.key = word.spelling = lists.perfect[word.key]
        if word.key in (".", "!", "?"):
            sentence_start = at + 1
    if "`" in text:
        _protect_code(text, words)
    return words


def is_same_word(a: WrittenWord, b: WrittenWord) -> bool:
    if a.key != b.key:
        return False
    if a.is_exact or b.is_exact:
        return a.spelling == b.spelling
    # Typos and American spellings are not forgiven in names: "Smyth" is not "Smith".
    return "name" not in (a.role, b.role) or a.spelling.casefold() == b.spelling.casefold()


def link_harmlessly(a: Words, b: Words, language: str) -> list[Link] | None:
    """If two texts differ only harmlessly, return the words that they share. Otherwise return None."""
    links: list[Link] = []
    i = j = 0
    while i < len(a) or j < len(b):
        link = link_at(a, i, b, j, language) if i < len(a) and j < len(b) else None
        if link:
            links.append(link)
            i, j = link[0].stop, link[1].stop
        elif i < len(a) and a[i].optional:
            i += 1
        elif j < len(b) and b[j].optional:
            j += 1
        else:
            return None
    return None if _has_moved_hyphen(a, b, links) else links


def _has_moved_hyphen(a: Words, b: Words, links: list[Link]) -> bool:
    """Whether a hyphen changed sides: "twenty four-foot pipes" are not "twenty-four foot pipes"."""

    def hyphens(words: Words, places: range) -> tuple[bool, bool]:
        before = places.start > 0 and words[places.start - 1].key == "-"
        after = places.stop < len(words) and words[places.stop].key == "-"
        return before, after

    opposite = {(True, False), (False, True)}
    return any({hyphens(a, rows), hyphens(b, columns)} == opposite for rows, columns in links)


def link_at(a: Words, i: int, b: Words, j: int, language: str) -> Link | None:
    """Link `a[i]` and `b[j]` if they begin the same word. One text may write it with a space or hyphen."""
    if is_same_word(a[i], b[j]):
        return range(i, i + 1), range(j, j + 1)
    if parts := _parts_of(a[i], b, j, language):
        return range(i, i + 1), parts
    if parts := _parts_of(b[j], a, i, language):
        return parts, range(j, j + 1)
    return None


def fingerprint(keys: Iterable[str], language: str) -> str:
    """Return a string that is the same for any two texts that differ only harmlessly.

    It omits every key that a rule can make optional, so texts with equal fingerprints may still differ.
    """
    unsure = _ever_optional(language)
    return "".join(key for key, _ in groupby(key for key in keys if key not in unsure))


@cache
def _ever_optional(language: str) -> frozenset[str]:
    lists = word_lists(language)
    return frozenset(
        {*".,!?-*_`+•", *lists.articles, *lists.fillers, *lists.perfect, *lists.perfect.values()}
    )


def _case_counts(words: Words, at: int, language: str) -> bool:
    """Whether letter case matters, as in links, codes, identifiers, flags and ambiguous acronyms."""
    word = words[at]
    if word.role == "link" or _IDENTIFIER.search(word.spelling):
        return True
    if _INNER_CAPITAL.search(word.spelling):
        return len(word.key) < _SHORTEST_BRAND or frequencies(language).get(word.key, 0.0) < _RAREST_BRAND
    if word.role == "name" and word.spelling.isupper() and 1 < len(word.key) <= _LONGEST_ACRONYM:
        return len(word.key) == 2 or word_lists(language).is_closed_class(word.key)
    return at > 0 and words[at - 1].key == "-" and words[at - 1].role == "symbol"


def _follows_word(words: Words, at: int) -> bool:
    """Whether a mark follows a word, as punctuation does. In "build/." and "12!" it may be a symbol."""
    if at == 0 or words[at].role != "punctuation":
        return False
    before = words[at - 1]
    if words[at].key == "!" and before.key[-1].isdigit():
        return False
    return before.role != "symbol" or before.key in ")]*_`" or not before.key.isascii()


def _is_sign_not_quote(words: Words, at: int, is_open: bool) -> bool:
    """Whether a quotation mark is a symbol: for feet or inches, or before a shell variable."""
    if at + 2 < len(words) and words[at + 1].key == "$":
        return words[at + 2].key[0].isalpha()
    return (
        not is_open
        and at > 0
        and words[at - 1].key[-1].isdigit()
        and words[at - 1].span[1] == words[at].span[0]
    )


def _is_plain_pause(words: Words, at: int) -> bool:
    """Whether a comma or full stop only separates two clauses.

    It does more in "No, stop" and "12, 3", which differ from "No stop" and "12 3".
    """
    before = words[at - 1]
    if at + 1 < len(words):
        after = words[at + 1]
        # It may separate two numbers, or the cells of a row such as "rent,,500".
        is_separator = words[at].span[1] == after.span[0] and (after.key[0].isdigit() or after.key == ",")
        if is_separator or (before.key[-1].isdigit() and after.key[0].isdigit()):
            return False
    return before.role != "negation"


def _is_plain_question(words: Words, start: int, at: int, lists: WordLists) -> bool:
    """Whether a question mark is redundant: it is repeated, or follows an opening such as "How do I"."""
    if at > 0 and words[at - 1].key == "?":
        return True
    opening = "".join(f"{word.key} " for word in words[start : min(start + _QUESTION_WORDS, at)])
    return lists.question.match(opening) is not None


def _is_hyphen(text: str, words: Words, at: int) -> bool:
    """Whether a dash joins two words, perhaps across a line break. In "3-5" and "a-b" it is a symbol."""
    if not 0 < at < len(words) - 1:
        return False
    before, dash, after = words[at - 1 : at + 2]
    gap = text[dash.span[1] : after.span[0]]
    if before.span[1] != dash.span[0] or (gap and "\n" not in gap) or text[dash.span[0]] == "—":
        return False
    ends = text[before.span[1] - 1], text[after.span[0]]
    is_formula = dash.span[0] - before.span[0] == after.span[1] - after.span[0] == 1
    return all(map(str.isalnum, ends)) and not all(map(str.isdigit, ends)) and not is_formula


def _is_doubled(words: Words, at: int, lists: WordLists) -> bool:
    """Whether a word repeats the one before it by mistake, as in "the the"."""
    if not lists or at == 0 or words[at].key != words[at - 1].key:
        return False
    is_ordinary = all(word.role in ("content", "function", "article") for word in words[at - 1 : at + 1])
    is_letter = len(words[at].key) == 1 and words[at].role == "content"
    return (
        is_ordinary and words[at].key.isascii() and not is_letter and not _is_exception(words, at - 1, lists)
    )


def _is_grammar_word(words: Words, at: int, lists: WordLists) -> bool:
    """Whether it is a filler such as "please", or an article. The "a" in "plan a or b" is neither."""
    word = words[at]
    if word.key in lists.fillers:
        return word.role != "name" and not (at > 0 and _is_exception(words, at - 1, lists))
    if word.role != "article" or at + 1 == len(words) or _is_exception(words, at, lists):
        return False
    after = words[at + 1]
    if word.span[1] == after.span[0] or lists.is_closed_class(after.key):
        return False
    if len(word.key) > 1:
        return True
    opens_sentence = at == 0 or words[at - 1].key in (".", "!", "?", '"', "•")
    is_before_word = after.key[0].isalnum() or after.role == "number" or after.key in '"*_`'
    return is_before_word and (word.spelling.islower() or opens_sentence)


def _is_contracted_perfect(words: Words, at: int, lists: WordLists) -> bool:
    """Whether it is a contraction before a past participle, as in "it's been", where "'s" means "has"."""
    is_contracted = at > 0 and words[at - 1].span == words[at].span
    return is_contracted and at + 1 < len(words) and words[at + 1].key in lists.participles


def _is_exception(words: Words, start: int, lists: WordLists) -> bool:
    return lists.exceptions.match(" ".join(word.key for word in words[start : start + 3])) is not None


def _protect_code(text: str, words: Words) -> None:
    """Turn off the harmless rules between backticks. The backticks themselves are form, like emphasis."""
    at = 0
    for code in _CODE.finditer(text):
        while at < len(words) and words[at].span[0] < code.end():
            word = words[at]
            if word.span[0] >= code.start():
                word.optional = "form" if word.key == "`" else None
                word.is_exact = True
                gap = text[words[at - 1].span[1] : word.span[0]] if at else ""
                if len(code[1]) > 2 and "\n" in gap:  # in a fenced block, the indentation counts too
                    word.spelling = gap.rpartition("\n")[2] + word.spelling
            at += 1


def _parts_of(whole: WrittenWord, words: Words, start: int, language: str) -> range | None:
    """Return the indices from `start` on that spell `whole` in parts, as "e-mail" and "non stop" do.

    Parts with a space between them must not join into a dictionary word, unless the first is a known
    prefix: "no table" is not "notable".
    """
    first = words[start]
    if not (whole.key.startswith(first.key) and whole.key != first.key and whole.key.isalnum()):
        return None
    if whole.is_exact or first.optional or first.key.isdigit():
        return _parts_of_code(whole, words, start)
    lists = word_lists(language)
    joined = first.key
    has_space = False
    for at in range(start + 1, min(start + 2 * _MOST_PARTS, len(words))):
        word = words[at]
        if word.key == "-" and word.optional:
            continue
        if word.optional or not word.key.isalpha():
            return None
        joined += word.key
        has_space = has_space or words[at - 1].key != "-"
        if joined == whole.key:
            is_no_word = lists.has_dictionary and not is_in_dictionary(whole.key, language)
            may_join = (
                not has_space or first.key in lists.prefixes or is_no_word or _CASELESS.fullmatch(joined)
            )
            return range(start, at + 1) if may_join else None
    return None


def _parts_of_code(whole: WrittenWord, words: Words, start: int) -> range | None:
    """Like `_parts_of`, for a code such as "SB-V40S": only hyphens may be dropped, and case matters."""
    joined = words[start].spelling
    for at in range(start + 2, min(start + 2 * _MOST_PARTS, len(words)), 2):
        if not (words[at - 1].key == "-" and words[at - 1].optional):
            return None
        joined += words[at].spelling
        if joined == whole.spelling:
            return range(start, at + 1)
    return None
