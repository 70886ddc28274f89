"""The two ways to run a transformer: onnxruntime, and PyTorch through `transformers`.

A runtime computes on the calling thread alone, and the caller runs batches side by side. So the number of
threads changes no bit, and there is no pool of the runtime's own for a forked child to hang on.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Protocol

import numpy as np

from wordmover._support.arrays import Ints, Singles
from wordmover._support.errors import require


class Runtime(Protocol):
    def batch_size(self, length: int) -> int:
        """How many rows of this many pieces to run at once."""
        ...

    def running(self) -> AbstractContextManager[None]:
        """Surrounds the calls."""
        ...

    def __call__(self, pieces: Ints, /) -> Singles:
        """The hidden states of rows of pieces, none of them padding."""
        ...


class OnnxRuntime:
    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no common base
            raise ValueError(f"Cannot load {path}: {error}") from None
        self._inputs = [entry.name for entry in self._session.get_inputs()]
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
        (states,) = self._session.run(self._output, {name: inputs[name] for name in self._inputs})
        return np.asarray(states, np.float32)
