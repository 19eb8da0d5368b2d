"""Making a candidate's C++ and CUDA extensions come out the same on every machine."""

from __future__ import annotations

import functools
import inspect
import os
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch


def _with_flags(build: Callable[..., Any], flags: list[str]) -> Callable[..., Any]:
    @functools.wraps(build)
    def build_with_flags(*arguments: Any, **keywords: Any) -> Any:
        call = inspect.signature(build).bind(*arguments, **keywords)
        for name, added in ("extra_cflags", flags), ("extra_cuda_cflags", [f"-Xcompiler={flag}" for flag in flags]):
            call.arguments[name] = [*(call.arguments.get(name) or []), *added]
        return build(*call.args, **call.kwargs)

    return build_with_flags


def make_reproducible() -> None:
    # Otherwise the GPU is asked which architecture to compile for, and there may be none.
    architecture = os.environ.get("CUDAARCHS", "80")
    digits = architecture.rstrip("af")
    os.environ.setdefault("TORCH_CUDA_ARCH_LIST", f"{digits[:-1]}.{digits[-1]}{architecture[len(digits) :]}")
    try:
        from torch.utils import cpp_extension
    except ImportError:  # it needs setuptools, which a candidate with no extension can do without
        return
    # The headers' assertions hold their own paths, which may name the user.
    folders = {"/torch": Path(torch.__file__).parent, "/python": sysconfig.get_path("include")}
    flags = [f"-ffile-prefix-map={folder}={name}" for name, folder in folders.items()]
    flags = [flag for flag in flags if not set(flag) & set(" ,'\"$")]
    for name in "load", "load_inline":
        setattr(cpp_extension, name, _with_flags(getattr(cpp_extension, name), flags))
