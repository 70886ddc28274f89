import os

from wordmover._support import jit

jit.checks_types = True
os.environ["WORDMOVER_QUIET"] = "1"  # or what a test sees on standard error would depend on its speed
