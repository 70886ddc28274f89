"""The `wordmover` command. It parses arguments, calls the library and prints; the library does the work.

`--help` must start fast. So these modules use the library through `wm.name`, which is imported on first use,
and import its private file readers inside their functions.
"""

from wordmover._cli.app import main

__all__ = ["main"]
