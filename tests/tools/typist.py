"""Runs a command on a terminal, and presses Ctrl-C once a file that matches GLOB is there, if GLOB is not empty.

Prints the screen, then what is left on the terminal for the next program to read. usage: typist.py GLOB COMMAND...
"""

import fcntl
import glob
import os
import select
import subprocess
import sys
import termios
import tty


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


pattern, command = sys.argv[1], sys.argv[2:]
keyboard, terminal = os.openpty()
child = subprocess.Popen(
    ["env", "--default-signal=INT", *command],
    stdin=terminal,
    stdout=terminal,
    stderr=terminal,
    start_new_session=True,
    preexec_fn=take_terminal,
)
while child.poll() is None or select.select([keyboard], [], [], 0)[0]:
    if select.select([keyboard], [], [], 0.02)[0]:
        sys.stdout.buffer.write(os.read(keyboard, 4096))
    if pattern and glob.glob(pattern):
        os.write(keyboard, b"\x03")
        pattern = ""
tty.setraw(terminal, termios.TCSANOW)
typed = os.read(terminal, 4096) if select.select([terminal], [], [], 0)[0] else b""
sys.stdout.buffer.write(b"typed: [" + typed + b"]\n")
sys.exit(child.returncode if child.returncode >= 0 else 128 - child.returncode)
