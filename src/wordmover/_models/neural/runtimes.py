"""The two ways to run a transformer: onnxruntime, and PyTorch through `transformers`.

A runtime computes only on the calling thread, and the caller runs batches in parallel. So results do not
depend on the number of threads, and the runtime has no thread pool that could deadlock a forked child.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from wordmover._support.arrays import Ints, Singles
from wordmover._support.errors import OptionError, require
from wordmover._support.forks import no_fork

_INPUT_TYPES = {
    "tensor(int64)": np.int64,
    "tensor(int32)": np.int32,
    "tensor(float)": np.float32,
    "tensor(bool)": np.bool_,
}
_torch_threads_lock = threading.Lock()
_torch_threads: list[int] = []  # the user's thread count, saved once for each running call


class Runtime(Protocol):
    def batch_size(self, length: int) -> int:
        """How many rows of this many pieces to run at once."""
        ...

    def running(self) -> AbstractContextManager[None]:
        """Return a context that must be open while the runtime is called."""
        ...

    def __call__(self, pieces: Ints, /) -> Singles:
        """The hidden states of rows of pieces, none of them padding."""
        ...


class OnnxRuntime:
    def __init__(self, path: Path) -> None:
        # Telemetry is on by default. It uses the network, and its threads abort a forked child at exit.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no common base
            raise ValueError(f"Cannot load {path}: {error}") from None
        self._path = path
        self._inputs = {entry.name: _INPUT_TYPES.get(entry.type) for entry in self._session.get_inputs()}
        outputs = [entry.name for entry in self._session.get_outputs()]
        self._output = [name for name in outputs if name in ("last_hidden_state", "token_embeddings")][:1]
        if not self._output or set(self._inputs) - {"input_ids", "attention_mask", "token_type_ids"}:
            raise ValueError(
                f"{path} does not map input_ids to last_hidden_state. "
                "With layer=-1, the model's safetensors weights run through transformers instead."
            )

    def batch_size(self, length: int) -> int:
        return max(1, 256 // length)

    def running(self) -> AbstractContextManager[None]:
        return nullcontext()

    def __call__(self, pieces: Ints) -> Singles:
        inputs = {
            "input_ids": pieces,
            "attention_mask": np.ones_like(pieces),
            "token_type_ids": np.zeros_like(pieces),
        }
        feed = {name: np.asarray(inputs[name], dtype) for name, dtype in self._inputs.items()}
        with _named_failure(self._path):
            (states,) = self._session.run(self._output, feed)
        return np.asarray(states, np.float32)


class TorchRuntime:
    def __init__(self, folder: Path, device: str, layer: int | None) -> None:
        self._torch = require("torch", "transformers", "A model with no ONNX weights, a layer or a device")
        self._folder, self._device, self._layer = folder, device, layer
        try:
            self._torch.zeros(1, device=device).cpu()
        except (AssertionError, ImportError, RuntimeError) as error:
            raise OptionError("device", f"Cannot use the device {device!r}: {_first_line(error)}") from None
        self._model = _load_weights(folder).float().to(device).eval()

    def batch_size(self, length: int) -> int:
        return max(1, (64 if self._device == "cpu" else 8192) // length)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Restore the user's PyTorch thread count afterwards, since `__call__` sets it to 1."""
        with no_fork, _torch_threads_lock:
            # While another call is running, PyTorch may report 1, so use the count that that call saved.
            threads = _torch_threads[0] if _torch_threads else self._torch.get_num_threads()
            _torch_threads.append(threads)
        try:
            yield
        finally:
            with no_fork, _torch_threads_lock:
                self._torch.set_num_threads(_torch_threads.pop())

    def __call__(self, pieces: Ints) -> Singles:
        # Each thread has its own setting, and a new thread inherits the value that was set last.
        if self._torch.get_num_threads() != 1:
            self._torch.set_num_threads(1)
        count, length = pieces.shape
        if self._device == "cpu":
            # BLAS rounds differently for different shapes, so a short batch is filled with repeated rows.
            pieces = np.resize(pieces, (self.batch_size(length), length))
        with self._torch.inference_mode(), _named_failure(self._folder):
            ids = self._torch.from_numpy(pieces).to(self._device)
            output = self._model(
                input_ids=ids,
                attention_mask=self._torch.ones_like(ids),
                output_hidden_states=self._layer is not None,
            )
            states = output.last_hidden_state if self._layer is None else output.hidden_states[self._layer]
            return np.asarray(states[:count].cpu().numpy())


def _load_weights(folder: Path) -> Any:
    transformers = require(
        "transformers", "transformers", "A model with no ONNX weights, a layer or a device"
    )
    log = transformers.logging
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()  # it reports every unused weight of a task's head
    log.disable_progress_bar()
    try:
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            trust_remote_code=False,
            use_safetensors=True,
            local_files_only=True,
            output_loading_info=True,
        )
    except Exception as error:  # safetensors' errors have no more specific base class
        raise ValueError(
            f"Cannot load {folder} (code that comes with a model is never run): {_first_line(error)}"
        ) from None
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()
    # transformers would fill missing weights with random numbers.
    missing = sorted(key for key in report["missing_keys"] if not key.startswith(("pooler.", "decoder.")))
    if missing:
        raise ValueError(f"Cannot load {folder}: its weights lack {missing[0]} and {len(missing) - 1} more.")
    # transformers 5 saves a T5 encoder with is_encoder_decoder off, and loads it with a decoder again.
    has_both = model.config.is_encoder_decoder or (hasattr(model, "encoder") and hasattr(model, "decoder"))
    return model.get_encoder() if has_both else model


@contextmanager
def _named_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each architecture fails in its own way
        raise ValueError(f"Cannot run {path} as a text encoder: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
