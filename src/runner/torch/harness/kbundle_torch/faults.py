"""Deciding whom an exception is to be blamed on: the case, or this machine."""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Iterator
from contextlib import contextmanager

MACHINE = "machine"

_NO_GPU = "the code needs a GPU"
_NO_MODEL = "the model is not in the sandbox, which has no network; download it first and give --hub-cache"
_MACHINE_SIGNS = {
    "InvalidCxxCompiler": "torch.compile needs a C++ compiler; install g++",
    "Failed to find C compiler": "Triton needs a C compiler; install gcc",
    "Python.h: No such file": "Python's headers are missing; install python3-dev",
    "CUDA_HOME environment variable is not set": "inline CUDA needs nvcc and a CUDA build of PyTorch",
    "Torch not compiled with CUDA": _NO_GPU,
    "Found no NVIDIA driver": _NO_GPU,
    "No CUDA GPUs are available": _NO_GPU,
    "0 active drivers": "Triton needs a GPU for this code, as it does for @triton.autotune",
    "couldn't connect to": _NO_MODEL,
    "OfflineModeIsEnabled": _NO_MODEL,
    "LocalEntryNotFoundError": _NO_MODEL,
}
_MODULE_SIGNS = {"Ninja is required": "ninja", "a working triton installation": "triton"}
_OVERWRITTEN_LEAF = "leaf Variable that requires grad is being used in an in-place operation"
_COMPILER_ERRORS = {"BackendCompilerFailed", "InductorError", "CompilationError"}


class Fault(Exception):
    """`status` is a status of bundle.json, or MACHINE, with which nothing is packed."""

    def __init__(self, status: str, message: str, module: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.module = module


def summary(error: BaseException) -> str:
    """One line. A failed build puts its whole log in the message, so take the compiler's first complaint."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    complaints = [line for line in lines if re.search(r"\berror( #\d+\S*)?:", line)]
    return f"{type(error).__name__}: {' '.join(complaints[:1] or lines[:2])[:400]}"


def _is_absent(module: str) -> bool:
    """Code can raise the error for any name, so ask Python itself."""
    try:
        return importlib.util.find_spec(module) is None
    except (ImportError, ValueError):
        return True


def _diagnose(error: BaseException, status: str) -> Fault:
    text = f"{type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name and _is_absent(error.name):
        return Fault(MACHINE, text, error.name)
    for sign, module in _MODULE_SIGNS.items():
        if sign in text:
            return Fault(MACHINE, text, module)
    for sign, advice in _MACHINE_SIGNS.items():
        if sign in text:
            return Fault(MACHINE, advice)
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if status != MACHINE and (kinds & {"OutOfMemoryError", "MemoryError"} or "can't allocate memory" in text):
        status = "resource_exceeded"
    elif status == "runtime_error" and (kinds & _COMPILER_ERRORS or "Error building extension" in text):
        status = "compile_error"
    hint = " If the model overwrites its inputs, give --in-place" if _OVERWRITTEN_LEAF in text else ""
    return Fault(status, summary(error) + hint)


@contextmanager
def blame(status: str) -> Iterator[None]:
    """Turn whatever the block raises into a Fault, with `status` unless the error shows better."""
    try:
        yield
    except Fault:
        raise
    except (Exception, SystemExit) as error:
        raise _diagnose(error, status) from error
