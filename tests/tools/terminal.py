"""Runs a command on a terminal, typing a line at each password prompt. usage: terminal.py LINE... -- COMMAND..."""

import os
import pty
import sys

split = sys.argv.index("--")
lines, command = sys.argv[1:split], sys.argv[split + 1 :]
child, terminal = pty.fork()
if child == 0:
    os.execvp(command[0], command)
screen, answered = b"", 0
while True:
    try:
        chunk = os.read(terminal, 4096)
    except OSError:
        break
    if not chunk:
        break
    screen += chunk
    if screen.count(b"Password") > answered and screen.endswith(b": "):
        os.write(terminal, lines[answered].encode() + b"\n")
        answered += 1
sys.stdout.buffer.write(screen)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
