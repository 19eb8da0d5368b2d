"""Triton's interpreter, which runs a candidate's kernels on the CPU.

It holds bf16 and fp8 numbers as integers, computes with them as such, and truncates where a GPU rounds. So a wrong
output says nothing of a kernel that has such a value.
"""

from __future__ import annotations

import sys
from typing import Any


class Interpreter:
    def __init__(self) -> None:
        self.is_inexact = False
        self._is_watched = False

    def watch(self) -> None:
        """If Triton has loaded its interpreter, note from now on the type of each value that it makes."""
        handle: Any = getattr(sys.modules.get("triton.runtime.interpreter"), "TensorHandle", None)
        if handle is None or self._is_watched:
            return
        make = handle.__init__

        def make_and_look(value: Any, *arguments: Any, **keywords: Any) -> None:
            make(value, *arguments, **keywords)
            self.is_inexact |= getattr(value.dtype, "name", "").startswith(("bf16", "fp8"))

        handle.__init__ = make_and_look
        self._is_watched = True
