"""From a text to its words, spelled as the model spells them."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import regex

from wordmover._support.errors import LimitError
from wordmover._support.limits import WORDS_IN_TEXT
from wordmover._text.languages import stop_words_of
from wordmover._text.model import Model
from wordmover._text.texts import CleanText
from wordmover._text.tokens import SEGMENTED_LANGUAGES, Span, is_word, locate, segmenter, word_spans

Tokenizer = Callable[[str], Iterable[str]]

STOP_WORD, PUNCTUATION = "stop word", "punctuation"
_PLAIN = str.maketrans(
    {"’": "'", "ʼ": "'", "‐": "-", "‑": "-"} | dict.fromkeys("\xad\u200e\u200f\u2060\ufeff")
)
_CHUNK = regex.compile(r"[^\s\x1c-\x1f]+")  # as str.split sees them
_PART = regex.compile(r"[^.:_'’]+")
_REMEMBERED = 200_000


class Token(NamedTuple):
    word: str  # the model's spelling, where it has one
    span: Span | None
    skipped: str | None = None  # the reason


def fold(word: str) -> str:
    """The form in which stop words and weights are matched."""
    return _plain(word).lower()


def stop_list(stop_words: str | Iterable[str] | None) -> frozenset[str]:
    """Resolve the `stop_words` option."""
    if isinstance(stop_words, str):
        stop_words = stop_words_of(stop_words)
    words = (
        [] if stop_words is None else list(stop_words) if isinstance(stop_words, Iterable) else [stop_words]
    )
    if not all(isinstance(word, str) for word in words):
        raise TypeError("stop_words must be None, a language code or a collection of words.")
    return frozenset(map(fold, words))


class _Memo(dict[str, tuple[str, ...]]):
    """A bounded cache whose hits run no Python code."""

    def __init__(self, read: Callable[[str], list[Token]]) -> None:
        self.read = read

    def __missing__(self, key: str) -> tuple[str, ...]:
        if len(self) >= _REMEMBERED:
            self.clear()
        words = self[key] = tuple(token.word for token in self.read(key) if not token.skipped)
        return words


class Lexicon:
    """Splits and spells texts for one model. With `literal`, given tokens are looked up only as they are."""

    def __init__(
        self,
        model: Model,
        language: str,
        stop_words: frozenset[str],
        tokenizer: Tokenizer | None,
        literal: bool = False,
    ) -> None:
        self.model, self.language, self.stop_words = model, language, stop_words
        self.tokenizer, self.literal = tokenizer, literal
        if language in SEGMENTED_LANGUAGES and tokenizer is None:
            segmenter(language)  # fail now if the extra is missing
        # No word crosses white space, so each distinct chunk between spaces is worked out once.
        self._chunks = _Memo(self._split)
        self._given = _Memo(lambda token: [self._given_token(token, None)])
        self._made = _Memo(lambda token: [self._whole_token(token, None)])

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.model, self.language, self.stop_words, self.tokenizer, self.literal)

    def words(self, text: CleanText) -> list[str]:
        """The words of `read` that are not skipped, quickly."""
        if not isinstance(text, str):
            memo, pieces = self._given, text or []
        elif self.tokenizer:
            memo, pieces = self._made, _run(self.tokenizer, text)
        else:
            memo, pieces = self._chunks, text.split(None, WORDS_IN_TEXT)
        _check_length(len(pieces))
        words = list(chain.from_iterable(map(memo.__getitem__, pieces)))
        _check_length(len(words))
        return words

    def read(self, text: CleanText) -> tuple[str, list[Token]]:
        """The text as one string, and its tokens in order."""
        if not isinstance(text, str):
            tokens, start = [], 0
            for token in text or []:
                tokens.append(self._given_token(token, (start, start + len(token))))
                start += len(token) + 1
            return " ".join(text or []), tokens
        if self.tokenizer:
            made = _run(self.tokenizer, text)
            return text, list(map(self._whole_token, made, locate(made, text)))
        return text, [
            token for chunk in _CHUNK.finditer(text) for token in self._split(chunk[0], chunk.start())
        ]

    def _given_token(self, token: str, span: Span | None) -> Token:
        if token.split() not in ([token], []) and not self.literal and self._find(token) is None:
            raise TypeError(
                f"The token {token!r:.60} holds white space, so this looks like many texts where one was "
                "expected. For many texts, use Mover.paired, Mover.matrix or Index.search_many."
            )
        return self._whole_token(token, span)

    def _whole_token(self, token: str, span: Span | None) -> Token:
        if self.literal:
            return Token(token, span)
        if not is_word(token) and token not in self.model:
            return Token(token, span, PUNCTUATION)
        if fold(token) in self.stop_words:
            return Token(token, span, STOP_WORD)
        if self.model.has_vocabulary:
            return Token(self._find(token) or token, span)
        return Token(fold(token) if self.model.lowercases else _plain(token), span)

    def _split(self, chunk: str, offset: int = 0) -> list[Token]:
        return [
            self._whole_token(chunk[start:end], (offset + start, offset + end))
            for group in _hyphenated(chunk, word_spans(chunk, self.language))
            for start, end in self._fit_to_model(chunk, group)
        ]

    def _fit_to_model(self, chunk: str, group: list[Span]) -> Iterator[Span]:
        """Keep "e-mail" whole if the model knows it, and take "dog's" apart if it does not."""
        start, end = group[0][0], group[-1][1]
        if not self.model.has_vocabulary:
            is_prefixed = len(group) == 2 and group[0][1] == start + 1 and chunk[start].isalpha()
            yield from [(start, end)] if is_prefixed else group
        elif self._find(chunk[start:end]) or fold(chunk[start:end]) in self.stop_words:
            yield start, end
        elif len(group) > 1:
            for span in group:
                yield from self._fit_to_model(chunk, [span])
        else:
            parts = list(_PART.finditer(chunk, start, end))
            if fold(chunk[start:end]).endswith("'s"):
                parts.pop()
            known = any(part[0].isalpha() and self._find(part[0]) for part in parts)
            yield from [part.span() for part in parts] if known and not self.model.has_subwords else group

    def _find(self, word: str) -> str | None:
        """The vocabulary's spelling of a word, preferring the exact one."""
        if word in self.model:
            return word
        plain = _plain(word)
        forms = (plain, plain.replace("'", "’"), *(unicodedata.normalize(f, plain) for f in ("NFD", "NFKC")))
        spellings = (case(form) for case in (str, str.lower, str.capitalize, str.upper) for form in forms)
        return next((spelling for spelling in dict.fromkeys(spellings) if spelling in self.model), None)


def _plain(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFC", word.translate(_PLAIN))


def _hyphenated(chunk: str, spans: list[Span]) -> list[list[Span]]:
    """Group the words that single hyphens join."""
    groups = [[span] for span in spans[:1]]
    for before, span in pairwise(spans):
        if _plain(chunk[before[1] : span[0]]) == "-":
            groups[-1].append(span)
        else:
            groups.append([span])
    return groups


def _run(tokenizer: Tokenizer, text: str) -> list[str]:
    result = tokenizer(text)
    tokens = list(result) if isinstance(result, Iterable) and not isinstance(result, str) else None
    if tokens is None or not all(isinstance(token, str) for token in tokens):
        raise TypeError(f"The tokenizer must return a list of str, but it returned {result!r:.60}.")
    return tokens


def _check_length(count: int) -> None:
    if count > WORDS_IN_TEXT:
        raise LimitError(f"A text is past the limit of {WORDS_IN_TEXT:,} words. Split it into passages.")
