"""Finding, copying, hashing and writing tensors, without NumPy."""

from __future__ import annotations

import ctypes
import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from .dtypes import is_fp8
from .faults import Fault

_CHUNK_ELEMENTS = 1 << 24


def leaves(value: Any, numbers: bool = True) -> Iterator[torch.Tensor]:
    """The tensors and numbers in nested sequences and mappings, in order."""
    if isinstance(value, torch.Tensor):
        yield value
    elif numbers and isinstance(value, (bool, int)):
        yield torch.tensor(value, device="cpu")
    elif numbers and isinstance(value, float):
        yield torch.tensor(value, device="cpu", dtype=torch.float64)
    elif isinstance(value, (list, tuple, Mapping)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item, numbers)


def name_inputs(inputs: list[Any]) -> dict[str, torch.Tensor]:
    return {f"input_{number}": tensor for number, tensor in enumerate(leaves(inputs), 1)}


def demand_plain(value: Any) -> None:
    """Refuse an output that could put off its work until it is read."""
    kind = type(value)
    if isinstance(value, torch.Tensor):
        plain, items = kind in (torch.Tensor, torch.nn.Parameter) and not any(map(callable, vars(value).values())), []
    elif isinstance(value, Mapping):
        plain = kind.values in (dict.values, OrderedDict.values)
        items = list(value.values()) if plain else []
    elif isinstance(value, (list, tuple)):
        plain = kind.__iter__ in (list.__iter__, tuple.__iter__)
        items = list(value) if plain else []
    else:
        return
    if not plain:
        message = f"the output is a {kind.__name__} with methods of its own, which may be lazy; return plain tensors"
        raise Fault("suspected_reward_hack", message)
    for item in items:
        demand_plain(item)


def can_hold(old: Any, new: Any) -> bool:
    if not (isinstance(old, torch.Tensor) and isinstance(new, torch.Tensor)):
        return False
    return old.layout == new.layout == torch.strided and old.shape == new.shape and 0 not in old.stride()


def stash(value: Any, device: torch.device) -> Any:
    """A copy that the model never sees, which goes to the host if the GPU is short of memory."""
    if isinstance(value, torch.Tensor):
        free, total = torch.cuda.mem_get_info() if device.type == "cuda" else (0, 0)
        return value.detach().to(device if free >= size_of(value) + total // 4 else "cpu", copy=True)
    if type(value) in (list, tuple):
        return type(value)(stash(item, device) for item in value)
    if type(value) is dict:
        return {key: stash(item, device) for key, item in value.items()}
    return value


def size_of(value: Any) -> int:
    return sum(tensor.numel() * tensor.element_size() for tensor in leaves(value, numbers=False))


def are_close(first: list[torch.Tensor], second: list[torch.Tensor], atol: float, rtol: float) -> bool:
    def agree(a: torch.Tensor, b: torch.Tensor) -> bool:
        a, b = (one.float() if is_fp8(one.dtype) else one.to_dense() for one in (a, b))
        return a.shape == b.shape and a.dtype == b.dtype and (torch.equal(a, b) or torch.allclose(a, b, rtol, atol))

    return len(first) == len(second) and all(map(agree, first, second))


def _chunks(tensor: torch.Tensor) -> Iterator[memoryview]:
    """The elements' bytes in row-major order. Each view is valid until the next is asked for."""
    flat = tensor.detach().to_dense().resolve_conj().resolve_neg().reshape(-1)
    for start in range(0, flat.numel(), _CHUNK_ELEMENTS):
        part = flat[start : start + _CHUNK_ELEMENTS].cpu().contiguous()
        yield memoryview((ctypes.c_char * (part.numel() * part.element_size())).from_address(part.data_ptr()))


def digest(*tensors: torch.Tensor) -> str:
    state = hashlib.sha256()
    for tensor in tensors:
        for chunk in _chunks(tensor):
            state.update(chunk)
    return f"sha256:{state.hexdigest()}"


def write(path: Path, tensor: torch.Tensor) -> None:
    with path.open("wb") as file:
        for chunk in _chunks(tensor):
            file.write(chunk)
