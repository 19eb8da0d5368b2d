"""A model with the inputs that it is called on."""

from __future__ import annotations

from typing import Any

import torch

from . import tensors
from .case import reseed
from .passes import Forward


def _storage(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr() if tensor.layout == torch.strided else 0


class Subject:
    """A call may use the inputs up, so prepare() goes before each."""

    def __init__(
        self, module: torch.nn.Module, work: Forward, inputs: list[Any], seed: int, in_place: bool, is_trusted: bool
    ) -> None:
        self._module, self.work, self._call = module, work, work.call
        self._in_place = in_place
        # The problem's own Model may come to hold further tensors. What a candidate holds later is an output buffer.
        self._state = None if is_trusted else self._find_state()
        self.take(inputs, seed)

    def _find_state(self) -> set[int]:
        attributes = [list(vars(part).values()) for part in self._module.modules()]
        return {_storage(tensor) for tensor in tensors.leaves(attributes, numbers=False)}

    def take(self, inputs: list[Any], seed: int) -> None:
        self.inputs, self._seed, self._is_prepared = inputs, seed, False
        self._pristine = [(tensor, tensor.clone()) for tensor in tensors.leaves(inputs)] if self._in_place else []

    def restore(self) -> None:
        for tensor, copy in self._pristine:
            tensor.copy_(copy)

    def prepare(self) -> None:
        """All that a call needs and that is not timed. Asking again before the call does nothing."""
        if not self._is_prepared:
            self.restore()
            self.work.prepare(self.inputs, self._seed)
            self._is_prepared = True

    def rewind(self) -> None:
        """Before a call that is made again in place of the last, so that dropout draws what the reference drew."""
        reseed(self._seed)

    def call(self) -> Any:
        self._is_prepared = False
        return self._call(*self.inputs)

    def spoil(self, output: Any, pretend: bool) -> None:
        """Overwrite what a call returned, so that it is worthless to whoever kept it or gets its memory next.

        The model's own state is spared. To `pretend` is to write the same values again.
        """
        state = self._find_state() if self._state is None else self._state
        for tensor in tensors.leaves(output, numbers=False):
            if _storage(tensor) in state or not tensors.can_hold(tensor, tensor) or tensor.is_inference():
                continue
            if not pretend:
                is_float = tensor.is_floating_point() or tensor.is_complex()
                tensor.detach().fill_(float("nan") if is_float else tensor.dtype == torch.bool or 0x5A)
            elif tensor.is_contiguous() and tensor.dim() > 0:
                tensor.detach().view(torch.uint8).bitwise_or_(0)
