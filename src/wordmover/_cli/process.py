"""What the command may do to start and end sooner, since the process is its own."""

import atexit
import gc


def trim_process() -> None:
    # Scanning the libraries' objects for garbage, at import and at exit, is a quarter of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
