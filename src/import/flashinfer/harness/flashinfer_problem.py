"""One workload of a FlashInfer-Bench definition, as a problem for kbundle's torch runner. `kbundle import` wrote it.

CASE has the definition's reference and tensors, with the workload's sizes and inputs.
"""

from __future__ import annotations

import functools
import hashlib
import importlib
import inspect
import json
import linecache
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

CASE: dict[str, Any] = {}

_INTEGER_BOUNDS = {torch.int8: 128, torch.int16: 1024, torch.int32: 1024, torch.int64: 1024}


def _dtype(tensor: dict[str, Any]) -> torch.dtype:
    dtype: torch.dtype = getattr(torch, tensor["dtype"])
    return dtype


def _random(shape: list[int], dtype: torch.dtype) -> torch.Tensor:
    """The distributions are those of FlashInfer-Bench, which states no seed."""
    if dtype == torch.bool:
        return torch.randint(0, 2, shape, dtype=dtype)
    if dtype in _INTEGER_BOUNDS:
        return torch.randint(-_INTEGER_BOUNDS[dtype], _INTEGER_BOUNDS[dtype], shape, dtype=dtype)
    if dtype.itemsize == 1:
        return torch.randn(shape).clamp(-2, 2).to(dtype)
    return torch.randn(shape, dtype=dtype)


@functools.cache
def _contents(file: str, sha256: str) -> bytes:
    data = (Path(__file__).parent / file).read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise ValueError(f"{file} is not the file that this workload was imported with")
    return data


def _stored(tensor: dict[str, Any]) -> torch.Tensor:
    empty = torch.empty(tensor["shape"], dtype=_dtype(tensor))
    if empty.numel() == 0:
        return empty
    data = memoryview(_contents(tensor["file"], tensor["sha256"]))[tensor["offset"] :][: empty.nbytes]
    return torch.frombuffer(bytearray(data), dtype=empty.dtype).reshape(empty.shape)


def _input(tensor: dict[str, Any]) -> Any:
    if "value" in tensor:
        return json.loads(tensor["value"])
    if "file" in tensor:
        return _stored(tensor)
    drawn = _random(tensor.get("shape", []), _dtype(tensor))
    return drawn if "shape" in tensor else drawn.item()


def get_inputs() -> list[Any]:
    return [_input(tensor) for tensor in CASE["inputs"]]


def get_init_inputs() -> list[Any]:
    return []


def _as_outputs(result: Any) -> list[Any]:
    """A function may return one value, a sequence, or in early solutions a dict by name."""
    outputs = CASE["outputs"]
    if isinstance(result, dict):
        result = [result[output["name"]] for output in outputs]
    values = list(result) if isinstance(result, (tuple, list)) else [] if result is None else [result]
    if len(values) != len(outputs):
        raise ValueError(f"returns {len(values)} values, and the definition has {len(outputs)} outputs")
    return [
        value if isinstance(value, torch.Tensor) else torch.tensor(value, dtype=_dtype(output))
        for value, output in zip(values, outputs)
    ]


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        module = sys.modules["flashinfer_reference"] = ModuleType("flashinfer_reference")
        source = "".join(CASE["reference"])
        linecache.cache["reference.py"] = (len(source), None, CASE["reference"], "reference.py")
        exec(compile(source, "reference.py", "exec", dont_inherit=True), vars(module))
        self._run = module.run

    def forward(self, *inputs: Any) -> list[Any]:
        # kbundle makes a run's type the default, and a reference relies on PyTorch's own.
        before = torch.get_default_dtype()
        torch.set_default_dtype(torch.float32)
        try:
            return _as_outputs(self._run(*inputs))
        finally:
            torch.set_default_dtype(before)


def load_solution(module: str, function: str) -> Callable[..., Any]:
    """Its files are one package, so that they can import each other by relative names."""
    run: Callable[..., Any] = getattr(importlib.import_module(f"flashinfer_solution.{module}"), function)
    return run


def _accepts(run: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    try:
        inspect.signature(run).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


class Solution(torch.nn.Module):
    """`takes_outputs` is None if the solution does not say.

    FlashInfer-Bench first gave the inputs by name and took what was returned, and later passed the outputs by default.
    """

    def __init__(self, run: Callable[..., Any], takes_outputs: bool | None) -> None:
        super().__init__()
        names = [tensor["name"] for tensor in CASE["inputs"]]
        by_position = _accepts(run, *names)
        by_name = takes_outputs is None and not by_position and _accepts(run, **dict.fromkeys(names))
        self._run, self._names = run, names if by_name else None
        self._takes_outputs = not (by_position or by_name) if takes_outputs is None else takes_outputs
        self._outputs: list[torch.Tensor] = []

    def forward(self, *inputs: Any) -> list[Any]:
        if self._names is not None:
            return _as_outputs(self._run(**dict(zip(self._names, inputs))))
        if not self._takes_outputs:
            return _as_outputs(self._run(*inputs))
        # Once, so that no timed call allocates them.
        if not self._outputs:
            device = next((value.device for value in inputs if isinstance(value, torch.Tensor)), None)
            self._outputs = [torch.empty(out["shape"], dtype=_dtype(out), device=device) for out in CASE["outputs"]]
        self._run(*inputs, *self._outputs)
        return self._outputs
