"""Which tensors a run casts, and what it calls their types."""

from __future__ import annotations

from typing import Any

import torch

from .request import Request

# The types that kbundle compares, by their names in bundle.json.
_BY_NAME = {
    "fp32": torch.float32,
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "fp64": torch.float64,
    "fp8_e4m3": torch.float8_e4m3fn,
    "fp8_e5m2": torch.float8_e5m2,
    "bool": torch.bool,
    **{f"{sign}int{bits}": getattr(torch, f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)},
}


def is_fp8(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point and dtype.itemsize == 1


class Types:
    def __init__(self, request: Request) -> None:
        self.cast = _BY_NAME[request.dtype] if request.protocol.cast else None
        self._keeps_fp8 = request.keeps_fp8
        self._names = {dtype: name for name, dtype in _BY_NAME.items() if request.keeps_fp8 or not is_fp8(dtype)}
        self.has_kept_fp8 = False

    def spares(self, tensor: torch.Tensor) -> bool:
        """Whether it is fp8, which is never a default: whoever made it so has chosen the type."""
        spared = self._keeps_fp8 and is_fp8(tensor.dtype)
        self.has_kept_fp8 |= spared
        return spared

    def move(self, value: Any, device: torch.device | None) -> Any:
        """Move every tensor in `value`. Only floating-point ones are cast."""
        if isinstance(value, torch.Tensor):
            is_cast = value.is_floating_point() and not self.spares(value)
            return value.to(device=device, dtype=self.cast if is_cast else None)
        if type(value) in (list, tuple):
            return type(value)(self.move(item, device) for item in value)
        if type(value) is dict:
            return {key: self.move(item, device) for key, item in value.items()}
        return value

    def move_module(self, module: Any, device: torch.device) -> Any:
        if any(map(self.spares, [*module.parameters(), *module.buffers()])):
            return module._apply(lambda tensor: self.move(tensor, device))
        return module.to(device=device, dtype=self.cast)

    def describe(self, name: str, tensor: torch.Tensor) -> dict[str, Any]:
        self.spares(tensor)
        dtype = self._names.get(tensor.dtype, str(tensor.dtype).removeprefix("torch."))
        return {"name": name, "dtype": dtype, "shape": list(tensor.shape)}

    def comparable(self, tensor: torch.Tensor) -> tuple[torch.Tensor, str]:
        """The elements in a type that kbundle compares, which may be a wider one, and its name."""
        if tensor.is_complex():
            tensor = torch.view_as_real(tensor.resolve_conj())
        if tensor.dtype not in self._names:
            tensor = tensor.to(torch.float32 if tensor.is_floating_point() else torch.int64)
        return tensor, self._names[tensor.dtype]
