"""The wheel's `catena` command. It stands outside the package, so that it starts without loading NumPy."""

import os
import signal
import sys


def main() -> None:
    """Becomes the program that the package carries."""
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "catena", "bin", "catena"), sys.argv)
