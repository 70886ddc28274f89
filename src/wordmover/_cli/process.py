"""What the command may do to start and end sooner, since the process is its own."""

import atexit
import gc
import sys
from inspect import currentframe
from traceback import walk_stack


def trim_process() -> None:
    # Scanning the libraries' objects for garbage, at import and at exit, is a quarter of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    if not any(each.startswith("--tokenizer") for each in sys.argv):  # a user's own code may need both
        sys.meta_path.insert(0, _NoPandasForArrow())


class _NoPandasForArrow:
    """pyarrow imports pandas wherever it is installed, which is a fifth of a short run. No command needs it.

    Other libraries still get it. pyarrow's compiled code has no frames, so its imports seem to be ours.
    """

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe())]
            importer = next((module for module in modules[1:] if "importlib" not in module), "")
            if importer.startswith(("pyarrow", "wordmover.")):
                raise ModuleNotFoundError("The command keeps pandas from pyarrow.", name=name)
