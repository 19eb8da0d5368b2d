"""The two things that a process does: untimed trials, or a timed launch."""

from __future__ import annotations

import json
from array import array
from typing import Any

import torch

from . import clocks, compiler, environment, tensors
from .audit import Audit
from .case import Case, reseed
from .faults import Fault
from .persisting import PersistingLines
from .request import Request
from .series import RENEWING_METHOD, Kept, Series, plan_contents
from .subject import Subject
from .timing import Sampler
from .turn import Phase, holds_gpu

# Further trials wait for another process, so that large outputs do not pile up on disk.
_KEPT_BYTES_MAX = 1 << 30
_REPEATED_CALLS = 8


def _report_inputs(report: dict[str, Any], inputs: list[Any]) -> None:
    named = tensors.name_inputs(inputs)
    report["inputs"] = [tensors.describe(name, tensor) for name, tensor in named.items()]
    report["inputDigests"] = {name: tensors.digest(tensor) for name, tensor in named.items()}


def _call(case: Case, model: Any, inputs: list[Any], seed: int) -> list[torch.Tensor]:
    # So that dropout draws the same numbers in the reference and in the candidate.
    reseed(seed)
    result = model(*inputs)
    tensors.demand_plain(result)
    clocks.wait(case.request.device)
    return list(tensors.leaves(result))


def _save(request: Request, label: str, outputs: list[torch.Tensor]) -> list[dict[str, Any]]:
    described = [tensors.describe(f"output_{number}", tensor) for number, tensor in enumerate(outputs, 1)]
    for number, tensor in enumerate(outputs if request.keep_outputs else [], 1):
        described[number - 1]["stored"] = tensors.write(request.outputs / f"{label}-{number}.bin", tensor)
    return described


def _save_call(request: Request, label: str, call: Kept) -> dict[str, Any]:
    return {"content": call.content, "outputs": _save(request, label, call.outputs)}


def _seed(request: Request, trial: int) -> int:
    return (request.seed + trial) % 2**64


def _trial(report: dict[str, Any], case: Case, model: Any, inputs: list[Any], trial: int) -> None:
    seed = _seed(case.request, trial)
    if trial == 0:
        _report_inputs(report, inputs)
    case.turn.enter(Phase.COMPILING if case.request.compiler and not report["trials"] else Phase.CALLING)
    with case.calling():
        report["trials"].append(_save(case.request, str(trial), _call(case, model, inputs, seed)))
    if case.request.is_reference and not report["trials"][-1]:
        raise Fault("invalid_reference", "Model returns no tensor or number to compare")


def _fresh_trial(report: dict[str, Any], case: Case, model: Any) -> None:
    """The references for the audit and the timed calls. They hold only if Model does not remember its earlier calls."""
    request, seed = case.request, case.request.fresh_seed
    inputs = case.inputs(seed)
    versions = [tensor._version for tensor in tensors.leaves(inputs)]
    with case.calling():
        outputs = [tensor.clone() for tensor in _call(case, model, inputs, seed)]
        report["fresh"] = _save(request, "fresh", outputs)
        report["overwrites"] = versions != [tensor._version for tensor in tensors.leaves(inputs)]
        again = _call(case, model, case.inputs(seed) if report["overwrites"] else inputs, seed)
        # A state may build up over all the calls of a launch, and must stay within the tolerance even then.
        calls = max(request.protocol.warmup + request.protocol.discard + request.protocol.samples, 100)
        report["hasState"] = not tensors.are_close(
            outputs, again, request.protocol.atol / calls, request.protocol.rtol / calls
        )
        contents = plan_contents(request, inputs)
        del inputs, outputs, again
        report["calls"] = []
        for content in [] if report["hasState"] else [*contents.rotated, *contents.unseen]:
            kept = Kept(content, _call(case, model, case.inputs(seed + content), seed + content))
            report["calls"].append(_save_call(request, f"content-{content}", kept))


@torch.no_grad()
def run_trials(report: dict[str, Any], case: Case) -> None:
    request = case.request
    module = case.construct()
    inputs = case.host_inputs(_seed(request, request.trials.start))
    # So far this has done what a launch does before its turn, when it must keep off the GPU.
    report["loadsAlone"] = request.candidate is None and holds_gpu(request.device)
    module, model = case.install(module)
    inputs = case.place(inputs)
    state = [tensor for tensor in module.state_dict().values() if isinstance(tensor, torch.Tensor)]
    if request.candidate is None and request.trials.start == 0 and state:
        report["weights"] = tensors.digest(*state)
    report["trials"] = []
    for trial in request.trials:
        _trial(report, case, model, inputs or case.inputs(_seed(request, trial)), trial)
        inputs = []
        if request.is_reference and sum(file.stat().st_size for file in request.outputs.iterdir()) > _KEPT_BYTES_MAX:
            break
    if request.is_reference and len(report["trials"]) == len(request.trials):
        _fresh_trial(report, case, model)
    if request.candidate is None and compiler.can_load_early(request) and compiler.left_code_eager():
        report["loadsAlone"] = True
    if request.trials.start == 0:
        report["packages"] = environment.packages()


def _measure(report: dict[str, Any], case: Case, subject: Subject, sampler: Sampler, series: Series) -> None:
    request, renews = case.request, case.request.protocol.method == RENEWING_METHOD
    audit = Audit(case, subject, sampler) if request.audits else None
    sampler.warm_up()
    if audit is not None and renews:
        audit.note_overwritten(report["inputDigests"])
    series.attach(subject, sampler)
    samples = sampler.measure(series.take if renews else sampler.take)
    (request.outputs / "samples").write_bytes(array("Q", samples).tobytes())
    if audit is not None and not renews:
        audit.note_overwritten(report["inputDigests"])
    case.turn.enter(Phase.AUDIT)
    kept = series.take_kept()
    rounds = series.cross_check(samples)
    # Of the calls that followed the samples of method 3 the fastest will do, since an idle call is a fast one.
    kept += series.take_kept()[: 1 if renews else None]
    if audit is not None:
        kept.append(series.repeat(_REPEATED_CALLS))
    report["calls"] = [_save_call(request, f"kept-{number}", call) for number, call in enumerate(kept)]
    (request.outputs / "series.json").write_text(json.dumps({"rounds": rounds, "kept": report["calls"]}))
    del kept
    if audit is not None:
        (request.outputs / "audit.json").write_text(json.dumps(audit.run()))
        report["fresh"] = _save(request, "fresh", audit.fresh_outputs)


@torch.no_grad()
def launch(report: dict[str, Any], case: Case) -> None:
    request, turn = case.request, case.turn
    inputs = case.host_inputs(request.seed)
    _report_inputs(report, inputs)
    series = Series(case, inputs)
    # A candidate's code may compile or autotune as it loads, so it always waits.
    module = None if turn.has_come or request.candidate is not None else case.construct()
    if module is None or not compiler.can_load_early(request):
        turn.wait()
    inputs = case.place(inputs)
    persisting = PersistingLines() if request.protocol.flush_l2 else None
    module, model = case.install(case.construct() if module is None else module)
    subject = Subject(module, model, inputs, request.in_place, is_trusted=request.candidate is None)
    sampler = Sampler(subject, request, persisting)
    with case.calling():
        if not turn.has_come:
            turn.enter(Phase.COMPILING)
            sampler.warm_up_once()
            turn.wait()
        turn.enter(Phase.SAMPLES)
        turn.wake_up()
        _measure(report, case, subject, sampler, series)
