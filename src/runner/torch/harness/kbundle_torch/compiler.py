"""torch.compile, and the part of its work that can be done beside other processes."""

from __future__ import annotations

import importlib
from contextlib import suppress
from typing import Any

import torch

from .request import Request


def wrap(model: Any, request: Request) -> Any:
    if request.compiler is None:
        return model
    return torch.compile(model, backend=request.compiler.backend, mode=request.compiler.mode)


def _uses_inductor(request: Request) -> bool:
    return request.compiler is not None and request.compiler.backend == "inductor"


def preload(request: Request) -> None:
    """Import the compiler. An unknown backend or mode is refused here, before it could be blamed on the case."""
    wrap(lambda: None, request)
    if _uses_inductor(request) and request.device == "cuda":
        # Inductor's cache key has a hash of Triton's library, which is 400 MB. Not every version keeps it here.
        with suppress(ImportError, AttributeError):
            importlib.import_module("triton.runtime.cache").triton_key()


def can_load_early(request: Request) -> bool:
    """Whether the call that loads the compiled code may be made beside others: it needs no GPU, and times nothing."""
    if request.compiler is None or not _uses_inductor(request) or request.device != "cpu":
        return False
    config = importlib.import_module("torch._inductor.config")
    return not ("autotune" in request.compiler.mode or config.max_autotune or config.max_autotune_gemm)


def left_code_eager() -> bool:
    """Whether the calls so far ran any part of the model outside a compiled graph.

    Such a part, an LSTM for one, may pass thousands of OpenMP barriers in a call. If another process has threads on the
    same cores, each barrier can cost a time slice, and the call takes hundreds of times as long.
    """
    counters = importlib.import_module("torch._dynamo.utils").counters
    return bool(counters["graph_break"] or counters["unimplemented"] or not counters["stats"]["unique_graphs"])
