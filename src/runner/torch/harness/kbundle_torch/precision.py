"""Holding PyTorch's TF32 settings to the protocol's.

Since 2.9 the kernels obey the fp32_precision settings, which inherit from each other. The older allow_tf32 switches set
those too, but reading one raises an error whenever the two kinds disagree, even over nothing that matters.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from .faults import Fault
from .request import Request

_C: Any = torch._C
_HAS_NEWER_SETTINGS = hasattr(_C, "_get_fp32_precision_getter")
_SETTERS = ["_set_fp32_precision_setter", "_set_float32_matmul_precision", "_set_cublas_allow_tf32"]
_OPERATIONS = ["matmul", "conv", "rnn"]


def _reduced(on_cpu: bool) -> set[str]:
    """The operations that may now compute fp32 in fewer bits, each with the type that it may use."""
    if not _HAS_NEWER_SETTINGS:
        found = {"cuda matmul tf32"} if torch.backends.cuda.matmul.allow_tf32 else set()
        found |= {"cuda conv tf32", "cuda rnn tf32"} if torch.backends.cudnn.allow_tf32 else set()
        return found | ({"mkldnn matmul bf16"} if on_cpu and _C._get_float32_matmul_precision() == "medium" else set())
    # Inductor's own convolutions go by the setting for all of CUDA.
    keys = [("cuda", name) for name in [*_OPERATIONS, "all"]] + [("mkldnn", name) for name in _OPERATIONS if on_cpu]
    values = {key: _C._get_fp32_precision_getter(*key) for key in keys}
    return {" ".join([*key, value]) for key, value in values.items() if value not in ("none", "ieee")}


class Precision:
    def __init__(self, request: Request) -> None:
        self._on_cpu = request.device == "cpu"
        self._matmul, self._cudnn = (request.protocol.tf32 in (use, "all") for use in ("matmul", "cudnn"))
        self._needed = {"cuda matmul tf32"} if self._matmul else set()
        self._needed |= {"cuda conv tf32", "cuda rnn tf32"} if self._cudnn else set()
        self._allowed = self._needed | ({"cuda all tf32"} if self._cudnn else set())
        self._allowed |= {f"mkldnn {name} tf32" for name in _OPERATIONS if f"cuda {name} tf32" in self._needed}
        self._seen: set[str] = set()

    def _is_kept(self) -> bool:
        return self._needed <= _reduced(self._on_cpu) <= self._allowed

    def impose(self) -> bool:
        """Whether anything had to be changed."""
        changes = not self._is_kept()
        if changes:
            if _HAS_NEWER_SETTINGS:
                for backend in "cuda", "mkldnn":
                    for name in "all", *_OPERATIONS:
                        _C._set_fp32_precision_setter(backend, name, "none")
                _C._set_fp32_precision_setter("generic", "all", "none")
            torch.set_float32_matmul_precision("high" if self._matmul else "highest")
            torch.backends.cudnn.allow_tf32 = self._cudnn
        self._seen.clear()
        return changes

    def _watched(self, setter: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(setter)
        def set_and_look(*arguments: Any) -> None:
            setter(*arguments)
            # cudnn.flags(enabled=False) also allows TF32, unless it is told otherwise.
            uses_cudnn = _C._get_cudnn_enabled()
            self._seen |= {use for use in _reduced(self._on_cpu) if uses_cudnn or "matmul" in use or "mkldnn" in use}

        return set_and_look

    def watch(self) -> None:
        """From now on, notice a setting that is switched on and then off again. This slows the setters down."""
        for name in filter(functools.partial(hasattr, _C), _SETTERS):
            setattr(_C, name, self._watched(getattr(_C, name)))
        _C._set_cudnn_allow_tf32 = self._watched(_C._set_cudnn_allow_tf32)
        vars(type(torch.backends.cudnn))["allow_tf32"].setter = _C._set_cudnn_allow_tf32

    def check(self) -> None:
        if not self._is_kept() or not self._seen <= self._allowed:
            raise Fault(
                "policy_violation", "the code changes the TF32 settings while it runs; give them to kbundle run --tf32"
            )
