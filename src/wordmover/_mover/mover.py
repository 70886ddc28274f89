"""Mover: distances between texts."""

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from wordmover._explanation.explanation import Explanation
from wordmover._explanation.solving import explain
from wordmover._models.converter import Converter
from wordmover._models.loading import load_model
from wordmover._models.neural.hub import MULTILINGUAL
from wordmover._mover import matrix, scoring
from wordmover._mover.scoring import Scores
from wordmover._recipes.encoding import encode
from wordmover._recipes.language_check import check_language
from wordmover._recipes.paired import paired
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.saved_folder import load_folder, save_folder
from wordmover._recipes.saved_recipe import Overrides, describe, restore
from wordmover._recipes.terms import typical_length
from wordmover._support.arrays import Floats
from wordmover._support.errors import OptionError, Setting, warn
from wordmover._support.limits import check_matrix
from wordmover._support.scheduler import Scheduler, thread_count
from wordmover._text.languages import check_splitting, language_code
from wordmover._text.lexicon import Lexicon, Tokenizer, stop_list
from wordmover._text.spelling import Spelling, checked_share
from wordmover._text.texts import CleanText, ManyTextsError, Text, as_text, as_texts, naming, numbered
from wordmover._text.weights import Weighting, Weights
from wordmover._transport.bags import measure_two
from wordmover._transport.metrics import MetricName, metric_named

# docs/quality.md says how these were chosen.
MATCHING: dict[str, Any] = {"metric": "overlap", "weighting": "matching", "ceiling": 0.8, "spelling": 0.3}


class Mover:
    """A recipe for comparing texts. It never changes, and may be shared between threads.

    A text is a str, or a list of tokens, which are not split again. A text with no usable word is at
    distance `inf` from everything, with a warning.

    Args:
        model: None for the default; a vector file; a model folder or Hugging Face id; a spaCy model;
            gensim's `KeyedVectors`; a mapping of word to vector; or an `Encoder`.
        metric: "wrd", Word Rotator's Distance, or "wmd", Word Mover's Distance, which move one whole text
            onto the other. Or a one-sided metric, from 0 to 1: "cover" (is the first text said in the
            second?), "overlap" (cover both ways, for routing and scoring) or "relevance" (a short query
            over long documents; see `fit`).
        weighting: "uniform", "sif", "idf" (see `fit`), "matching" (an IDF that stresses rare words and
            codes), or a mapping of word to weight, in which other words weigh 1. "auto" is "sif" for a
            transformer's word vectors, and "uniform" otherwise.
        contextual: Give each word a vector in its sentence, so that word order counts.
        normalize: Compute WMD on unit vectors, as the paper and gensim do.
        stop_words: A language code or a collection of words to leave out, in any letter case.
        language: The texts' language. It chooses the default model, SIF's frequencies and how Chinese and
            Japanese are split. None means English, and raises if the texts are clearly in another language.
        tokenizer: A function from a str to its tokens, in place of Unicode's word boundaries.
        threads: How many cores to use; all by default. It changes no result.
        converter: Remove the mean and the top principal directions from raw word vectors.
        device: Where a transformer runs, such as "cuda".
        layer: Which of a transformer's layers gives the vectors; the last by default.
        ceiling: For a one-sided metric, the cosine distance at which two words stop matching. By default it
            is 0.6 for "relevance", and otherwise 1.
        spelling: From 0 to 1, the share of two words' similarity that comes from their letters. Above 0,
            typos still match, and codes, numbers and unknown words are compared by spelling alone.
        order: For "wrd" and "wmd", the cost of moving a word from one end of a text to the other.

    Raises:
        OptionError: An option is invalid. A model that cannot be loaded raises ValueError or OSError.
        LimitError: From any method, for a text or a matrix that is past a limit.
        TypeError: From any method, for an input that is not a text.

    >>> mover = wm.Mover()
    >>> round(mover.distance("A dog runs", "The puppy sprints"), 2)
    0.49
    >>> [(word.text, word.partner) for word in mover.explain("dog runs", "puppy sprints").source_words]
    [('dog', 'puppy'), ('runs', 'sprints')]
    """

    _recipe: Recipe

    def __init__(
        self,
        model: Any = None,
        *,
        metric: MetricName = "wrd",
        weighting: Weighting = "auto",
        contextual: bool = False,
        normalize: bool = True,
        stop_words: str | Iterable[str] | None = None,
        language: str | None = None,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
        converter: bool = False,
        device: str | None = None,
        layer: int | None = None,
        ceiling: float | None = None,
        spelling: float = 0.0,
        order: float = 0.0,
    ) -> None:
        chosen = metric_named(metric).with_ceiling(ceiling).with_order(order)
        share = checked_share(spelling)
        if chosen.needs_unit_vectors and not normalize:
            parts = Setting("normalize", False), " is for ", Setting("metric", "wmd")
            raise OptionError("normalize", *parts, f": {chosen.label} always compares directions.")
        if converter and contextual:
            reason = "The converter is for word vectors, so it cannot be used with "
            raise OptionError("converter", reason, Setting("contextual", True), ".")
        if tokenizer is not None and not callable(tokenizer):
            raise TypeError(f"tokenizer must be a function from a str to its tokens, not {tokenizer!r}.")
        assumes_english = language is None
        language = language_code("en" if language is None else language)
        if model is None and language != "en":
            model = MULTILINGUAL
        stop_set = stop_list(stop_words)
        loaded = load_model(
            model, contextual=contextual, device=device, layer=layer, threads=thread_count(threads)
        )
        if loaded.english_only and language != "en":
            warn(f"{loaded.name} knows only English. For the language {language!r}, use {MULTILINGUAL}.")
        self._recipe = Recipe(
            lexicon=Lexicon(loaded, language, stop_set, tokenizer, joins_codes=share > 0),
            weights=Weights.named(weighting, language, loaded.is_transformer and not contextual),
            converter=Converter.fit(loaded, language) if converter else None,
            metric=chosen,
            normalize=bool(normalize),
            contextual=bool(contextual),
            stop_language=stop_words if isinstance(stop_words, str) else None,
            device=device,
            layer=layer,
            threads=threads,
            assumes_english=assumes_english,
        )
        if share:
            self._recipe = replace(self._recipe, spelling=Spelling(share, typical_length(self._recipe)))
        if tokenizer is None:
            check_splitting(language)

    @classmethod
    def for_matching(cls, model: Any = None, **options: Any) -> Self:
        """Return the recipe with which `match` and `join` compare names.

        Each option replaces one part of it.
        """
        if options.get("order"):  # the default one-sided metric cannot take `order`
            options = {"metric": "wrd"} | options
        defaults = dict(MATCHING)
        if options.get("metric", MATCHING["metric"]) != MATCHING["metric"]:
            del defaults["ceiling"]  # it was tuned for the default metric
        return cls(model, **(defaults | options))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the recipe, with its fitted weights and any vectors in memory, to a folder. Return None.

        Nothing is pickled. Raises FileExistsError if the folder holds other files, and no saved mover.

        >>> wm.Mover(weighting="idf").fit(["a dog", "a cat"]).save("my-mover")
        >>> wm.Mover.load("my-mover").recipe["weighting"]
        'idf'
        """
        save_folder(path, "mover", partial(describe, self._recipe))

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        model: Any = None,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
        device: str | None = None,
    ) -> Self:
        """Return the mover that was saved in a folder.

        The options and the errors are those of `Index.open`.
        """
        folder, saved = load_folder(path, "mover")
        mover = cls.__new__(cls)
        mover._recipe = restore(saved, folder, Overrides(model, tokenizer, threads, device))
        return mover

    def _conflicts(self, **options: Any) -> list[str]:
        """Return the names of the options whose values differ from this mover's."""
        return [name for name, value in options.items() if not self._recipe.agrees(name, value)]

    @property
    def recipe(self) -> dict[str, Any]:
        """The options as they were resolved, ready for JSON."""
        return self._recipe.summary()

    def __repr__(self) -> str:
        options = {name: repr(value) for name, value in self.recipe.items() if value is not None}
        options = {name: shown for name, shown in options.items() if shown != "0.0"}
        if len(options.get("stop_words", "")) > 60:
            options["stop_words"] = f"<{len(self._recipe.lexicon.stop_words)} words>"
        return f"Mover({', '.join(f'{name}={value}' for name, value in options.items())})"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # it never changes, and scikit-learn would copy the vectors for every fit

    def distance(self, a: Text, b: Text) -> float:
        """Return the exact distance between two texts. For "cover" and "relevance", `a` is the query."""
        texts = [as_text(a), as_text(b)]
        check_language(self._recipe, texts)
        encoded = encode(self._recipe, texts)
        encoded.report.warn()
        return measure_two(encoded.bags, self._recipe.metric)

    def similarity(self, a: Text, b: Text) -> float:
        """Return `to_similarity` of the distance between two texts."""
        return float(self.to_similarity(self.distance(a, b)))

    def to_similarity(self, distances: ArrayLike) -> Floats:
        """Return an array of 1 / (1 + d) for WMD, or else 1 − d. It is from 0 to 1, or for WRD from −1."""
        return np.asarray(self._recipe.metric.similarity(np.asarray(distances, np.float64)))

    def paired(self, texts_a: Iterable[Text], texts_b: Iterable[Text]) -> Floats:
        """Return the distances between two lists of texts, row by row. Unequal lengths raise ValueError."""
        try:
            a, b = self._aligned({"texts_a": texts_a, "texts_b": texts_b})
            with naming(lambda: numbered(texts_a=a, texts_b=b)):
                distances, report = paired(self._recipe, a, b)
        except ManyTextsError as error:
            advice = "For several references a row, use Mover.score(candidates, references, more_references)."
            raise ManyTextsError(error.args[0], advice) from None
        report.warn()
        return distances

    def score(
        self, candidates: Iterable[Text], references: Iterable[Text], *more_references: Iterable[Text]
    ) -> Scores:
        """Return the `Scores` of candidates, such as translations, each against its nearest reference.

        The lists are aligned row by row, and unequal lengths raise ValueError.

        >>> scores = wm.Mover(metric="overlap").score(["the cat sleeps"], ["the cat sleeps outdoors"])
        >>> bool(scores.recall[0] < scores.precision[0] == 1)
        True
        """
        more = {f"more_references[{at}]": texts for at, texts in enumerate(more_references)}
        own, *others = self._aligned({"candidates": candidates, "references": references} | more)
        with naming(lambda: numbered(candidates=own, references=others[0])):
            return scoring.score(self._recipe, own, others)

    def matrix(
        self,
        texts_a: Iterable[Text],
        texts_b: Iterable[Text] | None = None,
        *,
        path: str | os.PathLike[str] | None = None,
        executor: Executor | None = None,
    ) -> Floats:
        """Return the distances from each of `texts_a` to each of `texts_b`, or else among `texts_a`.

        With `path`, the matrix is written there as .npy, tile by tile, and comes back memory-mapped.
        """
        sides = [list(as_texts(texts_a, "texts_a"))]
        if texts_b is not None:
            sides.append(list(as_texts(texts_b, "texts_b")))
        check_language(self._recipe, *sides)
        shape = (len(sides[0]), len(sides[-1]))
        if path is None:
            check_matrix(*shape)
        with naming(lambda: numbered(texts_a=sides[0], texts_b=sides[-1])):
            left, *right = (encode(self._recipe, texts) for texts in sides)
        for other in right:
            left.report.add(other.report)
        left.report.warn()
        scheduler = Scheduler(self._recipe.cores, executor)
        parts = matrix.tiles(left.bags, right[0].bags if right else None, self._recipe.metric, scheduler)
        return matrix.in_memory(parts, shape) if path is None else matrix.on_disk(parts, shape, Path(path))

    def explain(self, a: Text, b: Text) -> Explanation:
        """Return an `Explanation`: the distance, what differs, and which word moved where."""
        texts = [as_text(a), as_text(b)]
        check_language(self._recipe, texts)
        return explain(self._recipe, texts[0], texts[1])

    def tokenize(self, text: Text) -> list[str]:
        """Return the words that are looked up, in the model's spelling and without stop words."""
        return self._recipe.lexicon.words(as_text(text))

    def fit(self, texts: Iterable[Text]) -> Self:
        """Return a new mover that has counted the words of these texts, as IDF and "relevance" need.

        Other recipes have nothing to fit. Raises ValueError if there is something to fit, and no text.
        """
        mover = copy(self)
        mover._recipe = self._recipe.fitted(as_texts(texts))
        return mover

    def _aligned(self, named: dict[str, Iterable[Text]]) -> list[list[CleanText]]:
        """Return each iterable of texts as a list. Raise if their lengths differ."""
        lists = [(name, list(as_texts(some, name))) for name, some in named.items()]
        (first, texts), *others = lists
        for name, some in others:
            if len(some) != len(texts):
                raise ValueError(
                    f"{first} and {name} must pair up, "
                    f"but their lengths are {len(texts):,} and {len(some):,}."
                )
        check_language(self._recipe, *(some for _, some in lists))
        return [some for _, some in lists]


def recipe_of(mover: Mover) -> Recipe:
    if not isinstance(mover, Mover):
        raise TypeError(f"mover must be a Mover, not {type(mover).__name__}: use Mover(model).")
    return mover._recipe


def mover_of(recipe: Recipe) -> Mover:
    mover = Mover.__new__(Mover)
    mover._recipe = recipe
    return mover
