"""What one timed call is: the forward pass, the backward pass, or both."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from . import clocks, tensors
from .case import Case
from .dtypes import is_fp8
from .faults import Fault

# Without it, an upstream gradient would equal an input that torch.randn drew from the same seed.
_UPSTREAM_SEED_MASK = 0x9E3779B97F4A7C15


def _name_outputs(result: Any) -> dict[str, torch.Tensor]:
    return {f"output_{number}": tensor for number, tensor in enumerate(tensors.leaves(result), 1)}


class Forward:
    def __init__(self, call: Any) -> None:
        # It takes the inputs. Here it is the model itself, so that a sample has no further Python call in it.
        self.call = call

    def prepare(self, inputs: list[Any], seed: int) -> None:
        """The untimed part, which goes before each call. `seed` is the one that the inputs were drawn with."""

    def name(self, result: Any) -> dict[str, torch.Tensor]:
        """The tensors of a call's result that are compared, by the names that runner/torch/check.c pairs them by."""
        return _name_outputs(result)


def _is_differentiable(tensor: torch.Tensor) -> bool:
    return tensor.is_complex() or (tensor.is_floating_point() and not is_fp8(tensor.dtype))


def _replace(value: Any, change: Callable[[torch.Tensor], torch.Tensor]) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)(_replace(item, change) for item in value)
    if type(value) is dict:
        return {key: _replace(item, change) for key, item in value.items()}
    return value


class _Upstream:
    """The gradients that a backward pass starts from: standard normal values, one tensor for each output."""

    def __init__(self) -> None:
        self._tensors: list[torch.Tensor] = []
        self._seed = 0
        self._shapes: dict[int, list[torch.Size]] = {}  # of the outputs, for each seed that has been met

    def _fill(self, likes: list[torch.Tensor], shapes: list[torch.Size]) -> None:
        forms = [(shape, like.dtype, like.device) for shape, like in zip(shapes, likes)]
        if forms != [(tensor.shape, tensor.dtype, tensor.device) for tensor in self._tensors]:
            self._tensors = [torch.empty(shape, dtype=dtype, device=device) for shape, dtype, device in forms]
        for number, tensor in enumerate(self._tensors):
            generator = torch.Generator(tensor.device)
            generator.manual_seed(((self._seed ^ _UPSTREAM_SEED_MASK) + (number << 24)) % 2**64)
            tensor.normal_(generator=generator)

    def draw(self, seed: int, outputs: list[torch.Tensor] | None) -> None:
        """Before every call, since a kernel may overwrite them. With no outputs yet, earlier ones tell the shapes."""
        self._seed = seed
        if outputs is not None:
            self._shapes[seed] = [output.shape for output in outputs]
            self._fill(outputs, self._shapes[seed])
        else:
            self._fill(self._tensors, self._shapes.get(seed, [tensor.shape for tensor in self._tensors]))

    def fit(self, outputs: list[torch.Tensor]) -> list[torch.Tensor]:
        """This draws only if the outputs have shapes that were not foreseen, which the warm-up takes care of."""
        if [output.shape for output in outputs] != [tensor.shape for tensor in self._tensors]:
            self.draw(self._seed, outputs)
        return self._tensors

    def remember(self) -> None:
        self._shapes[self._seed] = [tensor.shape for tensor in self._tensors]


class Backward(Forward):
    """Tensor.backward() as training calls it, into gradients that start as None, with or without the forward pass."""

    def __init__(self, model: Any, module: torch.nn.Module, case: Case) -> None:
        super().__init__(self._call)
        self._model, self._module, self._case = model, module, case
        self._times_forward = case.request.timed_pass != "backward"
        self._upstream = _Upstream()
        self._inputs: list[Any] = []
        self._targets: dict[str, torch.Tensor] = {}
        self._result: Any = None
        self._roots: list[torch.Tensor] = []

    def _track(self, inputs: list[Any]) -> None:
        """New leaves in the inputs' own memory."""
        marked, named = self._case.marked_inputs, tensors.name_inputs(inputs)
        names: dict[int, str] = {}
        for name, tensor in named.items():
            if _is_differentiable(tensor) and (name in marked or not marked):
                names.setdefault(id(tensor), f"grad_{name}")

        def track(tensor: torch.Tensor) -> torch.Tensor:
            if id(tensor) not in names:
                return tensor
            leaf = self._targets.setdefault(names[id(tensor)], tensor.detach().requires_grad_())
            # Autograd lets nothing overwrite a leaf.
            return leaf.clone() if self._case.request.in_place else leaf

        self._targets = {}
        with torch.enable_grad():
            self._inputs = _replace(inputs, track)
        for name, parameter in self._module.named_parameters():
            parameter.grad = None
            self._targets[f"grad.{name}"] = parameter

    def _forward(self) -> None:
        with torch.enable_grad():
            self._result = self._model(*self._inputs)
        self._roots = [tensor for tensor in tensors.leaves(self._result, numbers=False) if _is_differentiable(tensor)]

    def prepare(self, inputs: list[Any], seed: int) -> None:
        self._upstream.remember()
        self._result, self._roots = None, []
        self._track(inputs)
        if not self._times_forward:
            self._forward()
        # After an untimed forward pass, which so cannot do the work that depends on them.
        self._upstream.draw(seed, None if self._times_forward else self._roots)
        if not self._times_forward:
            clocks.wait(self._case.request.device)

    def _call(self, *_: Any) -> Any:
        if self._times_forward:
            self._forward()
        result, roots, self._result, self._roots = self._result, self._roots, None, []
        pairs = [pair for pair in zip(roots, self._upstream.fit(roots)) if pair[0].requires_grad]
        if pairs:
            torch.autograd.backward([root for root, _ in pairs], [upstream for _, upstream in pairs])
        elif self._case.request.candidate is None:
            raise Fault(
                "invalid_reference", "no output of Model needs a gradient, so there is no backward pass to time"
            )
        return result, {name: target.grad for name, target in self._targets.items()}

    def name(self, result: Any) -> dict[str, torch.Tensor]:
        outputs, gradients = result
        return _name_outputs(outputs) | {name: tensor for name, tensor in gradients.items() if tensor is not None}


def choose(model: Any, module: torch.nn.Module, case: Case) -> Forward:
    return Forward(model) if case.request.timed_pass == "forward" else Backward(model, module, case)
