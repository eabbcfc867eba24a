"""The `bridle` command. It stands outside the package so as to start without importing NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bridle", "bin", "bridle"), ["bridle", *sys.argv[1:]])
