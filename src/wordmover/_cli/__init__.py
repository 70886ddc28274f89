"""The `wordmover` command: parse arguments, call the library's public names, print.

Help must be instant, so these modules reach the library only as `wm.name`, which loads on first use.
"""

from wordmover._cli.app import main

__all__ = ["main"]
