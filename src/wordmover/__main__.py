"""`python -m wordmover` runs the command."""

import sys

from wordmover._cli import main

if __name__ == "__main__":
    sys.exit(main())
