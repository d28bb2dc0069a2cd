"""`python -m svmsym`."""

import sys

from svmsym.cli import main

if __name__ == "__main__":
    sys.exit(main())
