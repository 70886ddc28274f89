"""`wordmover compile`."""

import wordmover as wm
from wordmover._support.wording import escape_controls


def compile() -> None:
    """Compile for this processor now, so that no later job waits for it."""
    for folder in wm.warm_up():
        print(f"The compiled code is in {escape_controls(str(folder))}")
