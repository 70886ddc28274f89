"""Process-wide settings that speed up start and exit. Only the command sets them, never the library."""

import atexit
import gc


def trim_process() -> None:
    # Garbage collection during imports and at exit takes a quarter of a short run, so most of it is skipped.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
