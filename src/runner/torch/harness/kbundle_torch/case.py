"""A problem's inputs, and the model that is run on them."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from . import clocks, compiler, loader, tensors
from .dtypes import Types, is_fp8
from .faults import blame
from .interpreter import Interpreter
from .precision import Precision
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


class Case:
    def __init__(self, request: Request, turn: Turn) -> None:
        self.request = request
        self.turn = turn
        self.device = torch.device(request.device)
        self.types = Types(request)
        self.marked_inputs: set[str] = set()  # those that get_inputs() makes with requires_grad
        self.status = "invalid_reference" if request.is_reference else "runtime_error"
        self.warnings: list[str] = []
        self.interpreter = Interpreter()
        self._precision = Precision(request)
        self._precision.impose()
        if request.trials:
            self._precision.watch()
        turn.enter(Phase.PROBLEM)
        with blame("invalid_reference"):
            reseed(request.seed)
            self._problem = loader.load("kbundle_problem", request.problem, {})

    def _draw(self, function: str, seed: int) -> list[Any]:
        # A candidate may have changed the defaults, and must still get the problem's inputs.
        with blame("invalid_reference"), _default_dtype(torch.float32), torch.device("cpu"):
            reseed(seed)
            return list(loader.member(self._problem, function)())

    def place(self, values: list[Any]) -> list[Any]:
        """The values on the device, in the run's type."""
        with blame(self.status):
            return [self.types.move(value, self.device) for value in values]

    def draw_inputs(self, seed: int) -> list[Any]:
        values = self._draw("get_inputs", seed)
        if self.request.timed_pass != "forward":
            self.marked_inputs = {name for name, tensor in tensors.name_inputs(values).items() if tensor.requires_grad}
        return values

    def refill(self, old: Any, new: Any) -> Any:
        """What draw_inputs gave, at the addresses of the old inputs wherever it fits there."""
        if type(old) in (list, tuple) and type(new) is type(old) and len(new) == len(old):
            return type(old)(map(self.refill, old, new))
        if type(old) is dict and type(new) is dict and old.keys() == new.keys():
            return {key: self.refill(old[key], new[key]) for key in old}
        if tensors.can_hold(old, new):
            return old.copy_(new)
        return self.types.move(tensors.stash(new, self.device), self.device)

    def host_inputs(self, seed: int) -> list[Any]:
        """The inputs in the run's type, still where the problem made them."""
        self.turn.enter(Phase.INPUTS)
        values = self.draw_inputs(seed)
        with blame(self.status):
            return [self.types.move(value, None) for value in values]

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
            module = self.types.move_module(module, self.device)
            if self.request.candidate is None and self.types.cast is not None:
                self._cast_attributes(module)
            if self._precision.impose():
                self.warnings.append("the code's own TF32 settings give way to the protocol's; see --tf32")
            return module, compiler.wrap(module, self.request)

    def _cast_attributes(self, module: torch.nn.Module) -> None:
        """Module.to passes over tensors that are neither parameters nor buffers, such as a recurrent state."""
        for part in module.modules():
            for name, value in list(vars(part).items()):
                if isinstance(value, torch.Tensor):
                    setattr(part, name, self.types.move(value, value.device))

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Around calls of the model. Problems are written for fp32, but a candidate chooses its own types."""
        if self.request.trials and self.request.device == "cpu":
            self.interpreter.watch()
        cast = self.types.cast
        # PyTorch cannot have fp8 as its default.
        follows = self.request.candidate is None and cast is not None and not is_fp8(cast)
        with blame(self.status), _default_dtype(cast if follows and cast else torch.get_default_dtype()):
            yield
        clocks.check_untouched()
        self._precision.check()
