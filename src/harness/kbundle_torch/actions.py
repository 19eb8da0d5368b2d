"""The two things that a process does: untimed trials, or a timed launch."""

from __future__ import annotations

from array import array
from typing import Any

import torch

from . import environment, tensors, timing
from .case import Case, reseed
from .faults import Fault

# Further trials wait for another process, so that large outputs do not pile up on disk.
_KEPT_BYTES_MAX = 1 << 30


def _report_inputs(report: dict[str, Any], inputs: list[Any]) -> None:
    named = {f"input_{number}": tensor for number, tensor in enumerate(tensors.leaves(inputs), 1)}
    report["inputs"] = [tensors.describe(name, tensor) for name, tensor in named.items()]
    report["inputDigests"] = {name: tensors.digest(tensor) for name, tensor in named.items()}


def _trial(report: dict[str, Any], case: Case, model: Any, trial: int) -> None:
    request = case.request
    seed = (request.seed + trial) % 2**64
    inputs = case.inputs(seed)
    if trial == 0:
        _report_inputs(report, inputs)
    outputs = []
    with case.calling():
        # So that dropout draws the same numbers in the reference and in the candidate.
        reseed(seed)
        result = model(*inputs)
        timing.wait(request.device)
        for number, tensor in enumerate(tensors.leaves(result), 1):
            outputs.append(tensors.describe(f"output_{number}", tensor))
            if request.keep_outputs:
                outputs[-1]["stored"] = tensors.write(request.outputs / f"{trial}-{number}.bin", tensor)
    if request.is_reference and not outputs:
        raise Fault("invalid_reference", "Model returns no tensor or number to compare")
    report["trials"].append(outputs)


@torch.no_grad()
def run_trials(report: dict[str, Any], case: Case) -> None:
    request = case.request
    module, model = case.build()
    state = [tensor for tensor in module.state_dict().values() if isinstance(tensor, torch.Tensor)]
    if request.candidate is None and request.trials.start == 0 and state:
        report["weights"] = tensors.digest(*state)
    report["trials"] = []
    for trial in request.trials:
        _trial(report, case, model, trial)
        if request.is_reference and sum(file.stat().st_size for file in request.outputs.iterdir()) > _KEPT_BYTES_MAX:
            break
    if request.trials.start == 0:
        report["packages"] = environment.packages()


@torch.no_grad()
def launch(report: dict[str, Any], case: Case) -> None:
    inputs = case.inputs(case.request.seed)
    _report_inputs(report, inputs)
    _, model = case.build()
    with case.calling():
        samples = timing.measure(lambda: model(*inputs), case.request)
    (case.request.outputs / "samples").write_bytes(array("Q", samples).tobytes())
