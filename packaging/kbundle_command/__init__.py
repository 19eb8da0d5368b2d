"""Starts the kbundle command, which the wheel carries. It must run on the oldest Python 3 of a cluster."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "download", "kbundle")
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["kbundle"] + sys.argv[1:])
