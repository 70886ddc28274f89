"""Saving and restoring a recipe, and checking that its model has not changed."""

import hashlib
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from wordmover._models.converter import Converter
from wordmover._models.loading import load_model
from wordmover._models.model import Model
from wordmover._models.static.store import checksums_of
from wordmover._recipes.recipe import UNFITTED, Recipe
from wordmover._support.errors import OptionError, damaged
from wordmover._support.files import new_name, share_like
from wordmover._support.scheduler import thread_count
from wordmover._text.lexicon import Lexicon, Tokenizer
from wordmover._text.spelling import Spelling
from wordmover._text.weights import Weights
from wordmover._transport.metrics import metric_named

MODEL_SUFFIX = ".wordmover-model"
_CHECKED_ON_OPEN = 50_000_000  # bytes; in a larger table of vectors, each row is checked as it is used


class Overrides(NamedTuple):
    """What the user passed to `Index.open` or to a `load`."""

    model: Any = None
    tokenizer: Tokenizer | None = None
    threads: int | None = None
    device: str | None = None


def is_saved_model(model: Model) -> bool:
    """Whether the model's vectors are stored inside a saved folder."""
    return str(model.reference()["location"]).endswith(MODEL_SUFFIX)


def describe(recipe: Recipe, folder: Path, access: Path | None) -> dict[str, Any]:
    """Return the recipe as JSON.

    Vectors that are in memory or in another saved folder are copied to the folder. The copies get the
    permissions of the file `access`, if it is given.
    """
    model = {"name": recipe.model.name, **recipe.model.reference()}
    inside = folder / f"{new_name()}{MODEL_SUFFIX}"
    inside.mkdir(0o700 if access else 0o777)
    if model["location"] is None or is_saved_model(recipe.model):
        model["fingerprint"] = recipe.model.export(inside)
    if paths := list(inside.iterdir()):
        model |= {"location": inside.name, "files": {path.name: _digest(path) for path in paths}}
        if access:
            for path in (*paths, inside):
                share_like(path, access)
    else:
        inside.rmdir()
    return {
        "model": model,
        "metric": recipe.metric.name,
        "ceiling": recipe.metric.ceiling,
        "order": recipe.metric.cost.order,
        "spelling": recipe.spelling and recipe.spelling._asdict(),
        "word_rules": recipe.lexicon.rules,
        "mean_length": recipe.metric.mean_length,
        "rarity": asdict(recipe.rarity),
        "normalize": recipe.normalize,
        "contextual": recipe.contextual,
        "layer": recipe.layer,
        "language": recipe.lexicon.language,
        "assumes_english": recipe.assumes_english,
        "stop_words": sorted(recipe.lexicon.stop_words),
        "stop_language": recipe.stop_language,
        "tokenizer": recipe.summary()["tokenizer"],
        "weights": asdict(recipe.weights),
        "converter": recipe.converter and recipe.converter.to_json(),
    }


def restore(saved: dict[str, Any], folder: Path, overrides: Overrides) -> Recipe:
    if saved["tokenizer"] and not overrides.tokenizer:
        raise OptionError(
            "tokenizer",
            f"{folder} was built with the tokenizer {saved['tokenizer']}. Pass it again as tokenizer.",
        )
    if overrides.tokenizer and not saved["tokenizer"]:
        raise OptionError(
            "tokenizer", f"{folder} was built with the standard tokenizer, so it cannot take another."
        )
    model = _load(saved, folder, overrides)
    # Keys that were added after format 1 may be absent, so they are read with defaults.
    metric = metric_named(saved["metric"]).with_ceiling(saved.get("ceiling"))
    spelling = Spelling(**saved["spelling"]) if saved.get("spelling") else None
    lexicon = Lexicon(
        model,
        saved["language"],
        frozenset(saved["stop_words"]),
        overrides.tokenizer,
        rules=saved.get("word_rules", 1),
        joins_codes=spelling is not None,
    )
    return Recipe(
        lexicon=lexicon,
        spelling=spelling,
        assumes_english=saved.get("assumes_english", False),
        weights=Weights(**saved["weights"]),
        converter=saved["converter"] and Converter.from_json(saved["converter"]),
        device=overrides.device,
        threads=overrides.threads,
        metric=metric.with_mean_length(saved.get("mean_length")).with_order(saved.get("order", 0.0)),
        rarity=Weights(**saved["rarity"]) if "rarity" in saved else UNFITTED,
        **{name: saved[name] for name in ("normalize", "contextual", "stop_language", "layer")},
    )


def needs_trial(saved: dict[str, Any], recipe: Recipe) -> bool:
    """Whether the tokenizer or the model has no fingerprint, and must be run to see if it has changed."""
    fingerprints = saved["model"]["fingerprint"], recipe.model.reference()["fingerprint"]
    return bool(saved["tokenizer"]) or None in fingerprints


def check_model_files(saved: dict[str, Any], folder: Path, up_to: float = math.inf) -> None:
    """Raise if a file of a model saved in the folder is missing or altered.

    A table of more than `up_to` bytes is not hashed if its rows have checksums of their own.
    """
    files = saved["model"].get("files", {})
    for name, digest in files.items():
        path = folder / saved["model"]["location"] / name
        limit = up_to if checksums_of(name) in files else math.inf
        if not path.is_file() or (path.stat().st_size <= limit and _digest(path) != digest):
            raise damaged(path, "it is missing or altered")


def _load(saved: dict[str, Any], folder: Path, overrides: Overrides) -> Model:
    known = saved["model"]
    source = overrides.model
    options = {"contextual": saved["contextual"], "layer": saved["layer"], "device": overrides.device}
    is_inside = source is None and "files" in known
    if is_inside:
        check_model_files(saved, folder, _CHECKED_ON_OPEN)
        source = folder / known["location"]
    elif source is None:
        source = known["location"]
    if source is None:
        raise OptionError(
            "model", f"{folder} was built with the encoder {known['name']}. Pass it again as model."
        )
    try:
        model = load_model(source, threads=thread_count(overrides.threads), recorded=known, **options)
    except OSError as error:
        raise type(error)(
            f"The model of {folder} is missing. {error} If it has moved, give its new place as model."
        ) from None
    if not model.fits(known):
        raise ValueError(
            f"The model {source} has changed, or is not the one that {folder} was built with "
            f"({known['name']}). Give the original's place as model, or build it again."
        )
    if is_inside:
        model.name = known["name"]
    return model


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
