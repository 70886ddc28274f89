"""From a text to its words, spelled as the model spells them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import regex

from wordmover._support.limits import LETTERS_IN_WORD, WORDS_IN_TEXT
from wordmover._text.codes import as_code, code_spans, is_code, without_dots
from wordmover._text.forms import expand, fold, lower_cases, origins, plain
from wordmover._text.languages import stop_words_of
from wordmover._text.symbols import MINUS_SIGNS, is_symbol, symbol_spans, with_signs, without_quoting
from wordmover._text.texts import CleanText, ManyTextsError, TextTooLong
from wordmover._text.tokens import SEGMENTED_LANGUAGES, Span, is_word, locate, segmenter, word_spans

if TYPE_CHECKING:
    from wordmover._models.model import Model

Tokenizer = Callable[[str], Iterable[str]]
STOP_WORD, PUNCTUATION = "stop word", "punctuation"
# The version of the tokenisation rules. A stored index keeps the version that it was built with.
# Version 2 keeps signs and symbols, expands compatibility forms, and limits the length of a word.
# Version 3 decodes entities, drops direction marks and the dots of initials, and handles ß and the Turkish i.
# Version 4 skips the targets of Markdown links.
NEWEST_RULES = 4

_CHUNK = regex.compile(r"[^\s\x1c-\x1f]+")  # the pieces that `str.split` would give
_ONE_WORD = re.compile(r"""[("]*([A-Za-z0-9]+)[.,;:!?)"]*""")  # the fast path, which most chunks take
_LINK_TARGET = re.compile(r"(?<=\])\([^\s()]*[/#.:][^\s()]*\)")
_PART = regex.compile(r"[^.:_'’]+")
_SIGNED = regex.compile(rf"([{MINUS_SIGNS}+]?\.?)\d")
_MINUS = regex.compile(rf"^[{MINUS_SIGNS}](?=\.?\d|$)")
_WORDS_IN_PHRASE = 3
_MEMO_BYTES = 48_000_000


class Token(NamedTuple):
    word: str  # the model's spelling, where it has one
    span: Span | None
    skipped: str | None = None  # why the word is dropped, if it is


def stop_list(stop_words: str | Iterable[str] | None) -> frozenset[str]:
    """Resolve the `stop_words` option."""
    if isinstance(stop_words, str):
        stop_words = stop_words_of(stop_words)
    words: list[str]
    if stop_words is None:
        words = []
    elif isinstance(stop_words, Iterable):
        words = list(stop_words)
    else:
        words = [stop_words]
    if not all(isinstance(word, str) for word in words):
        raise TypeError("stop_words must be None, a language code or a collection of words.")
    return frozenset(map(fold, words))


class _Memo(dict[str, tuple[str, ...]]):
    """A bounded cache whose hits run no Python code."""

    def __init__(self, read: Callable[[str], list[Token]]) -> None:
        self.read = read
        self.size = 0  # estimated, in bytes

    def __missing__(self, key: str) -> tuple[str, ...]:
        words = tuple([token.word for token in self.read(key) if not token.skipped])
        size = 120 + 60 * len(words) + len(key) * (2 if key.isascii() else 8)
        if self.size + size > _MEMO_BYTES:
            self.clear()
            self.size = 0
        if size < _MEMO_BYTES // 100:
            self[key] = words
            self.size += size
        return words


class Lexicon:
    """Splits and spells texts for one model.

    With `literal`, given tokens are looked up only as they are. With `joins_codes`, a word with digits has
    one form, whatever its hyphens and its letter case.
    """

    def __init__(
        self,
        model: "Model",
        language: str,
        stop_words: frozenset[str],
        tokenizer: Tokenizer | None,
        literal: bool = False,
        rules: int = NEWEST_RULES,
        joins_codes: bool = False,
    ) -> None:
        self.model = model
        self.language = language
        self.stop_words = stop_words
        self.tokenizer = tokenizer
        self.literal = literal
        self.rules = rules
        self.joins_codes = joins_codes
        self._since_2 = rules >= 2 and not literal
        self._since_3 = rules >= 3 and not literal
        if language in SEGMENTED_LANGUAGES and tokenizer is None:
            segmenter(language)  # fail now if the extra is missing
        # No word crosses white space, so the words of each chunk between spaces can be cached.
        self._chunks = _Memo(self._split)
        self._given = _Memo(lambda token: [self._given_token(token, None)])
        self._made = _Memo(lambda token: [self._whole_token(token, None)])

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.model, *self._options())

    def _options(self) -> tuple[Any, ...]:
        return self.language, self.stop_words, self.tokenizer, self.literal, self.rules, self.joins_codes

    def with_model(self, model: "Model") -> "Lexicon":
        return Lexicon(model, *self._options())

    def words(self, text: CleanText) -> list[str]:
        """Return the words of the tokens that `read` does not skip. This is faster than `read`."""
        if not isinstance(text, str):
            memo = self._given
            pieces = text or []
        elif self.tokenizer:
            memo = self._made
            pieces = _run(self.tokenizer, text)
        else:
            # Trailing commas and full stops change no word, but would add about 50% more cache entries.
            bare = self._unquoted(text).replace(", ", " ").rstrip(".")
            memo = self._chunks
            pieces = bare.split(None, WORDS_IN_TEXT)
        _check_length(text, len(pieces))
        words = list(chain.from_iterable(map(memo.__getitem__, pieces)))
        _check_length(text, len(words))
        return words

    def read(self, text: CleanText) -> tuple[str, list[Token]]:
        """Return the text as one string, and its tokens in order."""
        if not isinstance(text, str):
            tokens = []
            start = 0
            for token in text or []:
                tokens.append(self._given_token(token, (start, start + len(token))))
                start += len(token) + 1
            return " ".join(text or []), tokens
        if self.tokenizer:
            made = _run(self.tokenizer, text)
            return text, list(map(self._whole_token, made, locate(made, text)))
        chunks = _CHUNK.finditer(self._unquoted(text))
        return text, [token for chunk in chunks for token in self._split(chunk[0], chunk.start())]

    def expanded(self, text: str) -> str:
        """Return the text with compatibility forms and entities expanded, if these rules do that."""
        return expand(text, self._since_3) if self._since_2 else text

    def is_overlong(self, word: str) -> bool:
        return len(word) > LETTERS_IN_WORD and self._since_2

    def _unquoted(self, text: str) -> str:
        """Blank out Markdown link targets and e-mail quote markers, keeping the offsets."""
        if self.rules >= 4 and "](" in text:
            text = _LINK_TARGET.sub(lambda target: " " * len(target[0]), text)
        return without_quoting(text, self._since_3) if self._since_2 else text

    def _given_token(self, token: str, span: Span | None) -> Token:
        is_text = len(token.split(None, _WORDS_IN_PHRASE)) > _WORDS_IN_PHRASE
        if is_text and not self.literal and self._find(token) is None:
            raise ManyTextsError(
                f"The token {token!r:.60} has more than {_WORDS_IN_PHRASE} words, "
                "so this looks like many texts where one was expected."
            )
        return self._whole_token(token, span)

    def _whole_token(self, token: str, span: Span | None) -> Token:
        """Look up a token from the user or their tokeniser, without splitting it."""
        if self.literal:
            return Token(token, span)
        usual = self.expanded(token)
        return self._token(usual, token, span, self._since_2 and is_symbol(usual))

    def _token(self, word: str, written: str, span: Span | None, is_symbol: bool) -> Token:
        if not (is_symbol or is_word(word) or written in self.model):
            return Token(written, span, PUNCTUATION)
        if self.is_overlong(word):
            return Token(word, span)
        if self._since_2 and not word.isascii():
            word = _MINUS.sub("-", word)
        if self.joins_codes and self._since_3:
            word = without_dots(word)
        lower = lower_cases(word, self.language) if self._since_3 else [fold(word)]
        if self.stop_words and not self.stop_words.isdisjoint([*lower, fold(word)]):
            return Token(word, span, STOP_WORD)
        if self.joins_codes and is_code(word):
            return Token(as_code(word), span)
        if self.model.has_vocabulary:
            return Token(self._find(word) or (written != word and self._find(written)) or word, span)
        return Token(lower[0] if self.model.lowercases else plain(word), span)

    def _split(self, written: str, offset: int = 0) -> list[Token]:
        if (one := _ONE_WORD.fullmatch(written)) and not (self.joins_codes and is_code(one[1])):
            return [self._token(one[1], one[1], (offset + one.start(1), offset + one.end(1)), True)]
        chunk = self.expanded(written)
        words = word_spans(chunk, self.language)
        symbols = []
        if self._since_2 and not chunk.isalnum():
            symbols = symbol_spans(chunk, words)
            words = list(with_signs(chunk, words))
        spans = [span for group in _hyphenated(chunk, words) for span in self._fit_to_model(chunk, group)]
        places = origins(written, self._since_3) if chunk != written else None
        tokens = []
        for start, end in sorted(spans + symbols):
            word = chunk[start:end]
            if places:
                start, end = places[start][0], places[end - 1][1]
            tokens.append(
                self._token(word, written[start:end], (offset + start, offset + end), self._since_2)
            )
        return tokens

    def _fit_to_model(self, chunk: str, group: list[Span]) -> Iterator[Span]:
        """Keep "e-mail" whole if the model knows it, and take "dog's" apart if it does not."""
        start, end = group[0][0], group[-1][1]
        if self.joins_codes and is_code(chunk[start:end]) and not self.is_overlong(chunk[start:end]):
            yield from code_spans(chunk, start, end)
        elif self.joins_codes and self._since_3 and without_dots(chunk[start:end]) != chunk[start:end]:
            yield start, end
        elif not self.model.has_vocabulary:
            is_prefixed = len(group) == 2 and group[0][1] == start + 1 and chunk[start].isalpha()
            yield from [(start, end)] if is_prefixed else group
        elif self._find(chunk[start:end]) or fold(chunk[start:end]) in self.stop_words:
            yield start, end
        elif len(group) > 1:
            for span in group:
                yield from self._fit_to_model(chunk, [span])
        elif self.model.has_subwords:
            yield start, end
        elif (signed := _SIGNED.match(chunk, start)) and signed[1]:
            yield from (signed.span(1), (signed.end(1), end))
        else:
            parts = list(_PART.finditer(chunk, start, end))
            if fold(chunk[start:end]).endswith("'s"):
                parts.pop()
            known = any(part[0].isalpha() and self._find(part[0]) for part in parts)
            yield from [part.span() for part in parts] if known else group

    def _find(self, word: str) -> str | None:
        """Return the vocabulary's spelling of a word, preferring the exact one, or None."""
        if word in self.model:
            return word
        if self.is_overlong(word):
            return None
        word = plain(word)
        forms = (word, word.replace("'", "’"), *(unicodedata.normalize(f, word) for f in ("NFD", "NFKC")))
        lower = lower_cases(word, self.language) if self._since_3 else []
        cases = (case(form) for case in (str.lower, str.capitalize, str.upper) for form in forms)
        spellings = chain(forms, lower[:1], cases, lower, map(str.capitalize, lower))
        return next((spelling for spelling in dict.fromkeys(spellings) if spelling in self.model), None)


def _hyphenated(chunk: str, spans: list[Span]) -> list[list[Span]]:
    """Group the words that single hyphens join."""
    groups = [[span] for span in spans[:1]]
    for before, span in pairwise(spans):
        if plain(chunk[before[1] : span[0]]) == "-":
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


def _check_length(text: CleanText, count: int) -> None:
    if count > WORDS_IN_TEXT:
        raise TextTooLong(text, f"is past the limit of {WORDS_IN_TEXT:,} words")
