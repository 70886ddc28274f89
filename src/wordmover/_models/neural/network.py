"""A transformer's hidden states for texts of any length."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from wordmover._models.neural.files import ModelFiles
from wordmover._models.neural.pieces import load_pieces
from wordmover._models.neural.runtimes import OnnxRuntime, Runtime, TorchRuntime
from wordmover._models.neural.weights import read_json
from wordmover._support.arrays import Singles
from wordmover._support.errors import bad_option
from wordmover._support.scheduler import batches, run_each

_WINDOW = 256  # pieces, the opening and closing ones included
_DECODER = re.compile(
    r"ForCausalLM|(?<!With)(?<!XLNet)LMHeadModel"
    r"|^(\w*gpt|bloom|falcon|gemma|granite|llama|mamba|mi[sx]tral|olmo|opt\b|phi|qwen|smollm|stablelm)"
)


class Window(NamedTuple):
    """The part of a text that the model sees at once, and which rows of its output to keep."""

    pieces: list[int]
    keep: slice


class Network:
    def __init__(self, files: ModelFiles, device: str, layer: int | None, threads: int) -> None:
        self._files, self._device, self._threads = files, device, threads
        self._digest = files.digest()
        self.pieces = load_pieces(files.folder, self._digest)
        config = read_json(files.folder / "config.json")
        self.size: int = _setting(config, "hidden_size", "dim", "d_model", "n_embd")
        if not self.size:
            raise ValueError(f"{files.folder / 'config.json'} has no hidden_size, so it is not a text model.")
        self._layer = _resolve_layer(
            layer, _setting(config, "num_hidden_layers", "n_layers", "num_layers", "n_layer")
        )
        self.is_decoder = _is_decoder(config)
        positions = _setting(config, "max_position_embeddings", "n_positions")
        longest = min(_WINDOW, positions - 2) if positions else _WINDOW  # RoBERTa reserves two positions
        self._room = longest - len(self.pieces.opening) - len(self.pieces.closing)

    def identity(self, digest: str | None = None) -> str:
        return xxh3_128_hexdigest(f"{digest or self._digest} {self._layer}".encode())

    def states(self, texts: Sequence[list[int]]) -> Iterator[tuple[int, Singles]]:
        """Yield each text's position and hidden states, in any order. Special tokens have rows too."""
        windows = [self._windows(text) for text in texts]
        parts: dict[int, dict[int, Singles]] = defaultdict(dict)
        for (number, place), states in self._run(windows):
            parts[number][place] = states[windows[number][place].keep]
            if len(parts[number]) == len(windows[number]):
                yield number, np.concatenate([part for _, part in sorted(parts.pop(number).items())])

    def _windows(self, text: list[int]) -> list[Window]:
        """Cut a text into full windows that overlap by a quarter or more.

        Each piece takes its state from the window in which it is nearest to the centre.
        """
        opening, closing, room = self.pieces.opening, self.pieces.closing, self._room
        last = max(0, len(text) - room)
        starts = [*range(0, last, room - room // 4), last]
        # A seam is the middle of an overlap, where one window's kept rows end and the next one's begin.
        seams = [len(opening) + (start + room + after) // 2 for start, after in pairwise(starts)]
        seams = [0, *seams, len(opening) + len(text) + len(closing)]
        return [
            Window(opening + text[start : start + room] + closing, slice(begin - start, end - start))
            for start, (begin, end) in zip(starts, pairwise(seams), strict=True)
        ]

    def _run(self, windows: list[list[Window]]) -> Iterator[tuple[tuple[int, int], Singles]]:
        """Run windows in batches of equal length, since padding would make rounding depend on the batch."""
        if not windows:
            return
        runtime = _load_runtime(
            self._files.folder / self._files.entry, self._digest, self._device, self._layer
        )
        by_length = defaultdict(list)
        for number, text_windows in enumerate(windows):
            for place, window in enumerate(text_windows):
                by_length[len(window.pieces)].append((number, place))
        work = [
            batch for length, keys in by_length.items() for batch in batches(keys, runtime.batch_size(length))
        ]
        inputs = (
            np.array([windows[number][place].pieces for number, place in batch], np.int64) for batch in work
        )
        with runtime.running():
            for batch, states in zip(work, run_each(runtime, inputs, self._threads), strict=True):
                yield from zip(batch, states, strict=True)


def _is_decoder(config: dict[str, Any]) -> bool:
    """Whether a piece attends only to earlier ones. No single setting says so for all architectures."""
    if config.get("is_encoder_decoder") or config.get("use_bidirectional_attention"):
        return False
    names = f"{config.get('model_type')} {config.get('architectures')}"
    return bool(config.get("is_causal", config.get("is_decoder") or _DECODER.search(names)))


def _setting(config: dict[str, Any], *names: str) -> int:
    """Return the first of these settings that is a positive integer, or 0. Architectures vary in names."""
    return next((config[name] for name in names if isinstance(config.get(name), int) and config[name] > 0), 0)


def _resolve_layer(layer: int | None, layers: int) -> int | None:
    """The layer counted from the embeddings at 0, or None for the last one."""
    if layer is None:
        return None
    if not isinstance(layer, Integral) or not -layers - 1 <= layer <= layers:
        raise bad_option("layer", f"from 0 (the embeddings) to {layers}, or count back from -1", layer)
    return None if layer in (-1, layers) else int(layer) % (layers + 1)


@lru_cache(2)  # a worker unpickles its model again for each task
def _load_runtime(weights: Path, digest: str, device: str, layer: int | None) -> Runtime:
    return OnnxRuntime(weights) if weights.suffix == ".onnx" else TorchRuntime(weights.parent, device, layer)
