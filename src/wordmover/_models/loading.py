"""Turning whatever the user gave as `model` into a Model."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from wordmover._models.model import Model
from wordmover._models.neural.files import find_files
from wordmover._models.neural.hub import DEFAULT
from wordmover._models.neural.piece_vectors import PieceVectors, is_piece_table
from wordmover._models.neural.transformer import Transformer, can_use_onnx
from wordmover._models.neural.weights import WeightsKind
from wordmover._models.static.converted import ConvertedVectors
from wordmover._models.static.memory import GensimVectors, MappingVectors
from wordmover._models.static.spacy_vectors import (
    SpacyVectors,
    convert_spacy,
    vectors_in_folder,
    vectors_in_package,
)
from wordmover._models.static.store import MANIFEST, StoredVectors
from wordmover._models.static.vector_file import convert_vector_file
from wordmover._models.user_encoder import UserEncoder
from wordmover._support.errors import OptionError, Setting, warn

_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@\S+)?", re.ASCII)
_CONTEXTUAL = Setting("contextual", True)
_FILE_SUFFIXES = (".bin", ".gz", ".kv", ".model", ".onnx", ".txt", ".vec", ".zip")


def load_model(
    model: Any,
    *,
    contextual: bool,
    device: str | None,
    layer: int | None,
    threads: int,
    recorded: dict[str, Any] | None = None,
) -> Model:
    """Return the Model for a name, a path or an object.

    `recorded` is an earlier `reference()`. With it, a transformer uses the same kind of weights as it did
    then (ONNX or safetensors).
    """
    if isinstance(model, Model):
        return model
    if model is None:
        return Transformer(DEFAULT, device, layer, threads)
    is_name = isinstance(model, str | os.PathLike)
    source = _transformer_source(model) if is_name else None
    if source:
        prefer = recorded.get("weights") if recorded else None
        if prefer == "onnx" and not can_use_onnx(device, layer):
            raise OptionError(
                "device",
                "This index was built with ONNX weights, which run only on the CPU. Open it with no device, "
                "or build it again with one.",
            )
        if not is_piece_table(find_files(source, onnx=can_use_onnx(device, layer), prefer=prefer)):
            return _transformer(partial(Transformer, source, device, layer, threads), recorded or {})
    if device not in (None, "cpu") or layer is not None:
        option = "device" if layer is None else "layer"
        raise OptionError(option, "device and layer apply only to a transformer given by its id or folder.")
    if contextual and not hasattr(model, "encode_in_context"):
        needs = " needs a transformer, or an encoder with the method encode_in_context. "
        given = model if is_name else type(model).__name__
        raise OptionError("contextual", _CONTEXTUAL, f"{needs}{given} is neither.")
    if contextual:
        return UserEncoder(model)
    if source:
        return PieceVectors(source)
    return _from_disk(model) if is_name else _from_object(model)


def _transformer(load: Callable[[WeightsKind | None], Transformer], recorded: dict[str, Any]) -> Transformer:
    model = load(recorded.get("weights"))
    if recorded and "weights" not in recorded and not model.fits(recorded):
        # Older records omit the kind of weights. If a device was given then, it was safetensors.
        with suppress(OSError, ValueError):
            model = load("safetensors")
    if model.is_decoder:
        warn(
            f"{model.name} is a decoder, in which a word sees only the words before it. Its distances may "
            "rank texts no better than chance: use an encoder, such as the default model."
        )
    return model


def _transformer_source(name: str | os.PathLike[str]) -> str | Path | None:
    """Return the folder or the Hugging Face id, or None for another kind of model.

    A file or folder on disk takes precedence over an id with the same name.
    """
    if name == "":
        raise OptionError("model", "The model's name is empty. Leave it out to use the default model.")
    path = Path(name).expanduser()
    if path.is_dir():
        return None if (path / MANIFEST).exists() or vectors_in_folder(path) else path
    if path.is_file() or (isinstance(name, str) and vectors_in_package(name)):
        return None
    if isinstance(name, str) and _HUB_ID.fullmatch(name) and not name.lower().endswith(_FILE_SUFFIXES):
        return name
    raise FileNotFoundError(f"Cannot find the model {name}: there is no such file or folder.")


def _from_disk(name: str | os.PathLike[str]) -> Model:
    path = Path(name).expanduser().absolute()
    if path.is_file():
        return ConvertedVectors(str(path), path, convert_vector_file)
    if source := vectors_in_folder(path):
        return ConvertedVectors(str(path), source, convert_spacy)
    if not path.is_dir() and (source := vectors_in_package(str(name))):
        return ConvertedVectors(str(name), source, convert_spacy)
    return StoredVectors(path)


def _from_object(model: Any) -> Model:
    if isinstance(model, Mapping):
        return MappingVectors(model)
    keyed = getattr(model, "wv", model)
    if hasattr(keyed, "key_to_index"):
        return GensimVectors(keyed)
    if hasattr(model, "pipe_names"):
        return SpacyVectors(model.vocab, f"{model.meta['lang']}_{model.meta['name']}")
    if callable(getattr(model, "encode", None)):
        return UserEncoder(model)
    if hasattr(model, "encode_in_context"):
        raise OptionError(
            "model", f"{type(model).__name__} has only encode_in_context, so it needs ", _CONTEXTUAL, "."
        )
    raise TypeError(
        f"A {type(model).__name__} is not a model. Give a path, a Hugging Face id, a spaCy model, gensim's "
        "KeyedVectors, a mapping of word to vector, or an object with the method encode(words)."
    )
