"""Waiting for this process's turn, and telling kbundle what it is doing. runner/torch/standby.c is the other side."""

from __future__ import annotations

import ctypes
import os
from contextlib import suppress
from enum import Enum
from time import monotonic

_SOCKET = 3
_IMPORTED, _LOADED, _HOLDS_GPU = b"I", b"R", b"X"
_GO = b"G"
_WAKE_UP_S = 0.1


class Phase(Enum):
    PROBLEM = b"p"
    INPUTS = b"i"
    MODEL = b"m"
    COMPILING = b"c"
    CALLING = b"t"
    SAMPLES = b"s"
    AUDIT = b"a"


def holds_gpu(device: str) -> bool:
    """Whether this process has a CUDA context, as it must have to hold a tensor on the GPU."""
    flags, active = ctypes.c_uint(0), ctypes.c_int(0)
    if device == "cuda":
        ctypes.CDLL("libcuda.so.1").cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(active))
    return active.value != 0


class Turn:
    """Until it has come, other processes of the same run may be at work."""

    def __init__(self, device: str) -> None:
        os.set_inheritable(_SOCKET, False)
        self._device = device
        self.has_come = False
        self._awake_at = 0.0

    def _ask(self, state: bytes) -> None:
        os.write(_SOCKET, _HOLDS_GPU if holds_gpu(self._device) else state)
        asked = monotonic()
        self.has_come = os.read(_SOCKET, 1) == _GO
        answered = monotonic()
        self._awake_at = answered + min(answered - asked, _WAKE_UP_S)

    def wait_to_load(self) -> None:
        """Call this before any of the case's code runs. The turn may have come on return."""
        self._ask(_IMPORTED)

    def wait(self) -> None:
        if not self.has_come:
            self._ask(_LOADED)

    def wake_up(self) -> None:
        """Keep the core busy after a wait, since one that has just been idle runs slower for a while.

        On a GPU, creating the CUDA context has already done that.
        """
        while self._device == "cpu" and monotonic() < self._awake_at:
            pass

    def enter(self, phase: Phase) -> None:
        # The case's code may have closed the socket, which costs only the display.
        with suppress(OSError):
            os.write(_SOCKET, phase.value)
