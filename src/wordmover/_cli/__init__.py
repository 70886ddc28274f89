"""The `wordmover` command: parse arguments, call the library, print.

Help must be instant, so these modules import NumPy and the library only inside the commands.
"""

from wordmover._cli.app import main

__all__ = ["main"]
