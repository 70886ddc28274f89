"""The forms in which a model's folder holds its weights, and the files that belong to each."""

import json
import mmap
import re
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from wordmover._models.neural.cache import recall, remember
from wordmover._models.stamps import stamp

WeightsKind = Literal["onnx", "safetensors"]

SETTINGS = ["config.json", "tokenizer.json"]
STATIC = "0_StaticEmbedding/"  # where sentence-transformers may keep a table of pieces, with its tokeniser
_WHOLE, _SHARDED = "model.safetensors", "model.safetensors.index.json"
# The file that each form is loaded from, best first. A model.onnx at the top often ends in a task's head.
_ENTRIES = ["onnx/model.onnx", _WHOLE, _SHARDED, "model.onnx", STATIC + _WHOLE]
# In ONNX's protobuf, this matches the key "location" of a tensor's external data, and then the length of
# the file's name as a varint of one or two bytes.
_LOCATION = re.compile(rb"\n\x08location\x12(?:([\x01-\x7f])|([\x80-\xff])([\x01-\x7f]))")


def kind_of(entry: str) -> WeightsKind:
    return "onnx" if entry.endswith(".onnx") else "safetensors"


def entries(*, onnx: bool, prefer: WeightsKind | None) -> list[str]:
    """The files that weights may be loaded from, in order of preference."""
    usable = [entry for entry in _ENTRIES if onnx or kind_of(entry) != "onnx"]
    return sorted(usable, key=lambda entry: kind_of(entry) != prefer)


def check_listing(source: str | Path, has: Callable[[str], bool], choices: list[str]) -> None:
    """Raise if the model lacks a required file. `has` says whether it has a file of a given name."""
    # A static model of sentence-transformers has no config.json.
    has_table = any(has(f"{place}tokenizer.json") and has(place + _WHOLE) for place in ("", STATIC))
    lacking = [] if has_table else [name for name in SETTINGS if not has(name)]
    if not any(map(has, _ENTRIES)):
        lacking.append("ONNX or safetensors weights")
    if lacking:
        raise ValueError(
            f"{source} cannot be run as a model: it has no {' and no '.join(lacking)}. "
            "Pickled weights (pytorch_model.bin) are never loaded. If you trust the model, load it and its "
            "tokenizer with transformers, and write both to a folder with save_pretrained."
        )
    if not any(map(has, choices)):
        raise ValueError(
            f"layer and device need a model with safetensors weights, and {source} has none. "
            "The default model in that form is sentence-transformers/all-MiniLM-L6-v2."
        )


def choose_entry(
    source: str | Path, folder: Path, choices: list[str], has: Callable[[str], bool] | None = None
) -> str:
    """Return the first choice that the model has. By default, `has` looks for files in the folder."""
    has = has or (lambda name: (folder / name).is_file())
    check_listing(source, has, choices)
    if has(STATIC + _WHOLE):
        return STATIC + _WHOLE
    if is_static(folder, has):
        choices = [_WHOLE]  # its ONNX export gives only the mean of a whole text
        if not has(_WHOLE):
            raise ValueError(f"{source} is a model2vec model without its table, {_WHOLE}.")
    return next(filter(has, choices))


def is_static(folder: Path, has: Callable[[str], bool]) -> bool:
    """Whether the model's settings say that it is a table of word pieces rather than a network."""
    if has(STATIC + _WHOLE) or not has("config.json"):
        return True
    config = read_json(folder / "config.json")
    return config.get("model_type") == "model2vec" or "embedding_dtype" in config


def missing_parts(folder: Path, entry: str) -> list[str]:
    return [name for name in named_parts(folder, entry) if not (folder / name).is_file()]


def is_complete(folder: Path, choices: list[str]) -> bool:
    try:
        return not missing_parts(folder, choose_entry(folder, folder, choices))
    except ValueError:
        return False


def usual_patterns(entry: str) -> list[str]:
    """Return glob patterns for the files that by convention belong to an entry."""
    if entry.startswith(STATIC):
        return [entry, f"{STATIC}tokenizer.json"]
    return [entry, f"{entry}_data"] if kind_of(entry) == "onnx" else ["model*.safetensors", _SHARDED]


def named_parts(folder: Path, entry: str) -> list[str]:
    """The files that an entry itself refers to: ONNX's external data, or the shards in an index."""
    path = folder / entry
    if entry.endswith(_WHOLE):
        return []
    names = _shards(path) if entry == _SHARDED else _external_data(path)
    for name in names:
        relative = PureWindowsPath(name)  # a Windows path splits at both "/" and "\"
        if relative.anchor or ".." in relative.parts:
            raise ValueError(f"Cannot load {path}: it refers to {name}, which is outside its folder.")
    return sorted({(Path(entry).parent / name).as_posix() for name in names})


def read_json(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ValueError(f"{path.parent} cannot be run as a model: it has no {path.name}.")
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"Cannot read {path}: {error}") from None


def _shards(path: Path) -> list[str]:
    shards = read_json(path).get("weight_map")
    if not isinstance(shards, dict) or not shards:
        raise ValueError(f"Cannot read {path}: it has no weight_map.")
    return list(map(str, shards.values()))


def _external_data(path: Path) -> list[str]:
    """Return an ONNX file's external data files. The result is cached, since it takes a full scan."""
    key = ascii(["external data", str(path), stamp(path)])
    if known := recall("files", [key]):
        return list(json.loads(known[key]))
    if not path.stat().st_size:
        raise ValueError(f"Cannot load {path}: it is empty.")
    names = set()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for match in _LOCATION.finditer(data):
            length = ord(match[1]) if match[1] else ord(match[2]) - 128 + 128 * ord(match[3])
            names.add(data[match.end() : match.end() + length].decode(errors="replace"))
    remember("files", {key: json.dumps(sorted(names)).encode()})
    return sorted(names)
