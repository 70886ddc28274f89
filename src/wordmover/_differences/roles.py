"""Assigning the roles that depend on context: names, units, and marks beside numbers.

A role decides the kind under which a material difference is listed. It never makes one harmless.
"""

from wordmover._differences.written_words import WrittenWord
from wordmover._text.typos import frequencies
from wordmover._text.word_lists import WordLists, word_lists

_OPENS_SENTENCE = frozenset('.!?:"([•*-#|>')
_LONGEST_UNIT = 3  # letters
_COMMON = 2e-4  # an unlisted short word can be a unit of measure only if it is rarer than this
# The thresholds of `is_name_like`. They were tuned on the first words of Wikipedia's sentences, where they
# find four names in five.
_RAREST_WORD = 1e-6
_POSSESSIVE_SHARE = 0.004
_ENDING_SHARE = 0.03


def assign_roles(words: list[WrittenWord], language: str) -> None:
    lists = word_lists(language)
    # In a title or an all-capitals text, a capital letter does not indicate a name.
    has_lower_case = any(word.role == "content" and word.spelling.islower() for word in words)
    opens_sentence = True
    for at, word in enumerate(words):
        before = words[at - 1] if at else None
        after = words[at + 1] if at + 1 < len(words) else None
        if word.role in ("punctuation", "symbol"):
            is_hyphen = word.key == "-" and before is not None and before.span[1] == word.span[0]
            opens_sentence = opens_sentence or (word.key in _OPENS_SENTENCE and not is_hyphen)
            if _is_operator(before, word, after):
                word.role = "symbol"
            continue
        is_capital = word.spelling[0].isupper()
        stands_out = is_capital and has_lower_case and not opens_sentence
        follows_number = before is not None and before.key[-1].isdigit()
        if follows_number and _is_unit(word, lists, language):
            word.role = "number"
            word.is_exact = (
                len(word.key) <= _LONGEST_UNIT and word.key not in lists.times_of_day | lists.units
            )
        elif word.key in lists.months and (stands_out or follows_number or word.role == "content"):
            word.role = "number"
        elif word.role == "content" and is_capital and (stands_out or is_name_like(word.key, language)):
            word.role = "name"
        elif word.role == "function" and stands_out and word.spelling.isupper() and word.key != "i":
            word.role = "name"  # "the US"
        elif word.role == "article" and word.spelling == "A" and not opens_sentence:
            word.role = "name"  # "vitamin A"
        elif word.role == "number" and _is_part_of_word(word, words[at + 1 : at + 3]):
            word.role = "content"
        opens_sentence = False


def is_name_like(word: str, language: str) -> bool:
    """Whether a word in lower case is likely a name: it is rare, or it takes "'s" and seldom inflects."""
    lists = word_lists(language)
    if not lists or lists.is_closed_class(word):
        return False
    frequency = frequencies(language).get
    inflected = max(frequency(word + ending, 0.0) for ending in lists.endings)
    least = max(_POSSESSIVE_SHARE * frequency(word, 0.0), _ENDING_SHARE * inflected)
    return frequency(word, 0.0) < _RAREST_WORD or frequency(word + lists.possessive, 0.0) > least


def _is_operator(before: WrittenWord | None, mark: WrittenWord, after: WrittenWord | None) -> bool:
    """Whether a punctuation mark is used as a symbol: between numbers, or at the front of a word."""
    if after is None or mark.key in '"•':
        return False
    if before and before.key[-1].isdigit() and after.key[0].isdigit():
        return mark.key in "-:" or before.span[1] + 1 == after.span[0]
    is_prefix = mark.span[1] == after.span[0] and after.key[0].isalnum()
    return is_prefix and (before is None or before.span[1] < mark.span[0] or before.role == "symbol")


def _is_unit(word: WrittenWord, lists: WordLists, language: str) -> bool:
    if word.key in lists.times_of_day or word.key.removesuffix("s") in lists.units or word.key in lists.units:
        return True
    if word.role == "negation" or not word.key.isalpha() or word.spelling.lower() == word.spelling.upper():
        return False
    if len(word.key) == 1:
        return word.spelling not in ("a", "i", "I")
    return len(word.key) <= _LONGEST_UNIT and frequencies(language).get(word.key, 0.0) < _COMMON


def _is_part_of_word(number: WrittenWord, following: list[WrittenWord]) -> bool:
    """Whether it is an ordinal in a word such as "third-party"."""
    if len(following) < 2 or number.key[-1].isdigit() or not number.key[0].isdigit():
        return False
    hyphen, word = following
    return hyphen.key == "-" and number.span[1] + 1 == word.span[0] and word.key.isalpha()
