"""A problem's inputs, and the model that is run on them."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from . import clocks, compiler, loader, tensors
from .faults import Fault, blame
from .request import Request
from .turn import Phase, Turn


def reseed(seed: int) -> None:
    torch.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


@contextmanager
def _default_dtype(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def _tf32_flags() -> tuple[bool, bool] | None:
    try:
        return torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32
    except RuntimeError:  # PyTorch refuses to answer once its newer switches disagree with these
        return None


class Case:
    def __init__(self, request: Request, turn: Turn) -> None:
        self.request = request
        self.turn = turn
        self.device = torch.device(request.device)
        self.dtype = tensors.DTYPES[request.dtype] if request.protocol.cast else None
        self.status = "invalid_reference" if request.is_reference else "runtime_error"
        self.warnings: list[str] = []
        self._tf32 = request.protocol.tf32 in ("matmul", "all"), request.protocol.tf32 in ("cudnn", "all")
        self._set_tf32()
        turn.enter(Phase.PROBLEM)
        with blame("invalid_reference"):
            reseed(request.seed)
            self._problem = loader.load("kbundle_problem", request.problem, {})

    def _set_tf32(self) -> None:
        if _tf32_flags() != self._tf32:
            torch.set_float32_matmul_precision("high" if self._tf32[0] else "highest")
            torch.backends.cudnn.allow_tf32 = self._tf32[1]

    def _draw(self, function: str, seed: int) -> list[Any]:
        # A candidate may have changed the defaults, and must still get the problem's inputs.
        with blame("invalid_reference"), _default_dtype(torch.float32), torch.device("cpu"):
            reseed(seed)
            return list(loader.member(self._problem, function)())

    def place(self, values: list[Any]) -> list[Any]:
        """The values on the device, in the run's type."""
        with blame(self.status):
            return [tensors.move(value, self.device, self.dtype) for value in values]

    def draw_inputs(self, seed: int) -> list[Any]:
        return self._draw("get_inputs", seed)

    def refill(self, old: Any, new: Any) -> Any:
        """What draw_inputs gave, at the addresses of the old inputs wherever it fits there."""
        if type(old) in (list, tuple) and type(new) is type(old) and len(new) == len(old):
            return type(old)(map(self.refill, old, new))
        if type(old) is dict and type(new) is dict and old.keys() == new.keys():
            return {key: self.refill(old[key], new[key]) for key in old}
        if tensors.can_hold(old, new):
            return old.copy_(new)
        return tensors.move(tensors.stash(new, self.device), self.device, self.dtype)

    def host_inputs(self, seed: int) -> list[Any]:
        """The inputs in the run's type, still where the problem made them."""
        self.turn.enter(Phase.INPUTS)
        values = self.draw_inputs(seed)
        with blame(self.status):
            return [tensors.move(value, None, self.dtype) for value in values]

    def inputs(self, seed: int) -> list[Any]:
        return self.place(self.host_inputs(seed))

    def model_class(self) -> Any:
        self.turn.enter(Phase.MODEL)
        if self.request.candidate is None:
            with blame("invalid_reference"):
                return loader.member(self._problem, "Model")
        with blame("compile_error"):
            names = {key: value for key, value in vars(self._problem).items() if key != "ModelNew"}
            return loader.member(loader.load("kbundle_candidate", self.request.candidate, names), "ModelNew")

    def construct(self) -> Any:
        """The module as its constructor leaves it, which is mostly on the host."""
        make = self.model_class()
        arguments = self.place(self._draw("get_init_inputs", self.request.seed))
        with blame(self.status):
            reseed(self.request.seed)
            return make(*arguments)

    def install(self, module: Any) -> tuple[torch.nn.Module, Any]:
        """The module on the device, and what to call: the module again or its compiled form."""
        with blame(self.status):
            module = module.to(device=self.device, dtype=self.dtype)
            if self.request.candidate is None and self.dtype is not None:
                self._cast_attributes(module)
            if _tf32_flags() != self._tf32:
                self.warnings.append("the code's own TF32 settings give way to the protocol's; see --tf32")
                self._set_tf32()
            return module, compiler.wrap(module, self.request)

    def _cast_attributes(self, module: torch.nn.Module) -> None:
        """Module.to passes over tensors that are neither parameters nor buffers, such as a recurrent state."""
        for part in module.modules():
            for name, value in list(vars(part).items()):
                if isinstance(value, torch.Tensor):
                    setattr(part, name, tensors.move(value, value.device, self.dtype))

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Around calls of the model. Problems are written for fp32, but a candidate chooses its own types."""
        follows = self.request.candidate is None and self.dtype is not None
        with blame(self.status), _default_dtype(self.dtype if follows and self.dtype else torch.get_default_dtype()):
            yield
        clocks.check_untouched()
        if _tf32_flags() != self._tf32:
            raise Fault("policy_violation", "the code changes the TF32 settings while it runs; set them with --tf32")
