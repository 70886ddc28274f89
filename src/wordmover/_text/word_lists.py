"""What `differences` knows of a language: its closed classes of words, from `lists/CODE.toml`."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_SHORTEST_BASE = 3
_NOTHING = re.compile("(?!)")


@dataclass(frozen=True, eq=False)
class WordLists:
    """The lists of one language, in lower case. One without a file has only negations, if any.

    Attributes:
        free: Articles and forms of "be" and "do", which may come, go and change.
        negations: Words that negate or restrict.
        numbers: Number words and dates.
        dates: Words that are dates only after a number, or with a capital inside a sentence.
        units: Words that count as part of a number when they follow one.
        cased_units: Spellings of those that mean another unit in other letter case, as mW and MW do.
        function: Pronouns, determiners and auxiliaries. They may move, and stand in the place of a free word.
        not_names: Other words that often take the possessive ending, but are no names.
        bounds: Words and pairs of words that make a bound of the number after them.
        turns: Others that turn the sense if only one text has them, such as "should".
        be, adverb, participle: The passive is one of the first, any of the second and then the third.
        spellings: For a contraction or a number word, the words that it stands for.
        clitics: For an ending such as "n't", the word that it stands for.
        inflections: Patterns and their replacements, each of which gives a possible base of a word.
        possessive, endings: The ending that names often take, and those that they seldom do.
    """

    free: frozenset[str] = frozenset()
    negations: frozenset[str] = frozenset()
    numbers: frozenset[str] = frozenset()
    dates: frozenset[str] = frozenset()
    units: frozenset[str] = frozenset()
    cased_units: frozenset[str] = frozenset()
    function: frozenset[str] = frozenset()
    not_names: frozenset[str] = frozenset()
    bounds: frozenset[str] = frozenset()
    turns: frozenset[str] = frozenset()
    be: frozenset[str] = frozenset()
    adverb: re.Pattern[str] = _NOTHING
    participle: re.Pattern[str] = _NOTHING
    spellings: dict[str, str] = field(default_factory=dict)
    clitics: dict[str, str] = field(default_factory=dict)
    inflections: tuple[tuple[re.Pattern[str], str], ...] = ()
    possessive: str = ""
    endings: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.free)

    def spelled_out(self, word: str) -> list[str]:
        """Return the words that a word stands for: "is" and "not" for "isn't", and "7" for "seven"."""
        if word in self.spellings:
            return self.spellings[word].split()
        for clitic, full in self.clitics.items() if "'" in word else ():
            if word.endswith(clitic):
                rest = word.removesuffix(clitic)
                return [*self.spelled_out(rest), full] if rest else [full]
        return [word]

    @lru_cache(100_000)  # noqa: B019, since the lists are kept for good anyway
    def bases(self, word: str) -> frozenset[str]:
        """Return the word, and all that it may be an inflection of.

        A stemmer would not do, since it also joins "internal" and "international".
        """
        found = (pattern.sub(base, word) for pattern, base in self.inflections)
        return frozenset([word, *(base for base in found if len(base) >= _SHORTEST_BASE)])


@cache
def word_lists(language: str) -> WordLists:
    negations = frozenset(_read("negations").get(language, "").split())
    if not (data := _read(language) if len(language) < 4 else {}):
        return WordLists(negations=negations)
    cardinals = {word: str(number) for number, word in enumerate(data["cardinals"].split())}
    classes = "free", "numbers", "dates", "units", "cased_units", "function", "not_names", "be", "endings"
    return WordLists(
        **{name: frozenset(data[name].split()) for name in classes},
        bounds=frozenset(data["bounds"]),
        turns=frozenset(data["turns"]),
        adverb=re.compile("|".join(data["adverbs"].split())),
        participle=re.compile("|".join(data["participles"].split())),
        negations=negations,
        spellings=cardinals | data["spellings"],
        clitics=data["clitics"],
        inflections=tuple((re.compile(pattern), base) for pattern, base in data["inflections"]),
        possessive=data["possessive"],
    )


def _read(name: str) -> dict[str, Any]:
    paths = (
        path for path in files("wordmover._text").joinpath("lists").iterdir() if path.name == f"{name}.toml"
    )
    return next((tomllib.loads(path.read_text(encoding="utf-8")) for path in paths), {})
