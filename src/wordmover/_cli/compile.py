"""`wordmover compile`."""

import wordmover as wm
from wordmover._cli.terminal import printable


def compile() -> None:
    """Compile for this processor now, so that no later job waits for it."""
    for folder in wm.warm_up():
        print(f"The compiled code is in {printable(str(folder))}")
