"""The `wordmover` command: it parses arguments, calls the library, and prints. It holds no logic of a job.

Help must be instant. So these modules reach the library as `wm.name`, which loads on first use, and import
its private readers of files inside their functions.
"""

from wordmover._cli.app import main

__all__ = ["main"]
