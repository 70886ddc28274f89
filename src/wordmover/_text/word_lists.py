"""The word lists that are used to classify differences, read from `lists/CODE.toml` for each language."""

import re
import tomllib
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_SHORTEST_BASE = 3
_NOTHING = re.compile("(?!)")
Words = frozenset[str]


@dataclass(frozen=True, eq=False)
class WordLists:
    """The words of one language, in lower case. A language without a file has only negations, if any.

    Attributes:
        negations: Words that negate or restrict.
        articles, fillers: Words whose addition or removal is only a difference of grammar.
        spellings: For a contraction or a number word, the words that it stands for.
        clitics: For an ending such as "n't", the word that it stands for.
        perfect, participles: The perfect-tense reading of a contraction, and the participles before which
            it applies, as in "it's been".
        months, ordinal, of: The parts of a date.
        times_of_day: Words after a number whose letter case does not count, although they are short.
        prefixes: These may be written apart from their word, or joined to it.
        has_dictionary: Whether typos and British spellings can be recognised.
        british_ending: A pattern and its replacement, for British spellings that breame does not list.
        question: The openings that make a sentence a question, even without a question mark.
        exceptions: The phrases to which no harmless rule applies, with their tokens separated by spaces.
        numbers: Words that always count as numbers.
        units: Words that count as numbers when they follow one.
        auxiliaries, function, connectives: Short common words. They are never names, unless in capitals.
        modals: Words such as "may" and "shall", whose change ranks high in a diff.
        references: Words before the label of a clause, as in "see clause 7".
        inflections: Patterns and their replacements, each of which gives a possible base of a word.
        possessive, endings: The ending that names often take, and those that they seldom do.
    """

    negations: Words = frozenset()
    articles: Words = frozenset()
    fillers: Words = frozenset()
    spellings: dict[str, str] = field(default_factory=dict)
    clitics: dict[str, str] = field(default_factory=dict)
    perfect: dict[str, str] = field(default_factory=dict)
    participles: Words = frozenset()
    months: tuple[str, ...] = ()
    ordinal: str = "(?!)"
    of: str = "(?!)"
    times_of_day: Words = frozenset()
    prefixes: Words = frozenset()
    has_dictionary: bool = False
    british_ending: tuple[str, str] = ("(?!)", "")
    question: re.Pattern[str] = _NOTHING
    exceptions: re.Pattern[str] = _NOTHING
    numbers: Words = frozenset()
    units: Words = frozenset()
    auxiliaries: Words = frozenset()
    function: Words = frozenset()
    modals: Words = frozenset()
    references: Words = frozenset()
    connectives: Words = frozenset()
    inflections: tuple[tuple[re.Pattern[str], str], ...] = ()
    possessive: str = ""
    endings: Words = frozenset()

    def __bool__(self) -> bool:
        """Whether the language has a file."""
        return bool(self.function)

    def is_closed_class(self, word: str) -> bool:
        return any(word in each for each in (self.function, self.auxiliaries, self.connectives))

    def spelled_out(self, word: str) -> list[str]:
        """Return the words that a word stands for: "is" and "not" for "isn't", and "7" for "seven"."""
        if word in self.spellings:
            return self.spellings[word].split()
        if "'" not in word:
            return [word]
        for clitic, full in self.clitics.items():
            if word.endswith(clitic):
                rest = word.removesuffix(clitic)
                return [*self.spelled_out(rest), full] if rest else [full]
        return [word]

    # The cache keeps `self` alive, which is harmless because `word_lists` caches every instance anyway.
    @lru_cache(100_000)  # noqa: B019
    def bases(self, word: str) -> frozenset[str]:
        """Return the word, and every base form that it may be an inflection of.

        A stemmer is too coarse for this, since it also conflates "internal" and "international".
        """
        found = (pattern.sub(base, word) for pattern, base in self.inflections)
        return frozenset([word, *(base for base in found if len(base) >= _SHORTEST_BASE or base.isdigit())])


@cache
def word_lists(language: str) -> WordLists:
    negations = frozenset(_read("negations").get(language, "").split())
    data = _read(language) if language != "negations" else {}
    if not data:
        return WordLists(negations=negations)
    cardinals = {word: str(number) for number, word in enumerate(data.pop("cardinals").split())}
    sets = [each.name for each in fields(WordLists) if each.type == Words and each.name in data]
    data |= {name: frozenset(data[name].split()) for name in sets}
    data |= {
        "spellings": cardinals | data["spellings"],
        "months": tuple(data["months"].split()),
        "question": re.compile(data["question"]),
        "exceptions": re.compile(rf"(?:{'|'.join(data['exceptions'])})(?!\S)"),
        "inflections": tuple((re.compile(pattern), base) for pattern, base in data["inflections"]),
    }
    return WordLists(negations=negations, **data)


def _read(name: str) -> dict[str, Any]:
    paths = (
        path for path in files("wordmover._text").joinpath("lists").iterdir() if path.name == f"{name}.toml"
    )
    return next((tomllib.loads(path.read_text(encoding="utf-8")) for path in paths), {})
