"""The two things that a process does: untimed trials, or a timed launch."""

from __future__ import annotations

import json
from array import array
from typing import Any

import torch

from . import clocks, compiler, environment, passes, tensors
from .audit import Audit
from .case import Case, reseed
from .faults import Fault
from .passes import Forward
from .persisting import PersistingLines
from .request import Request
from .series import RENEWING_METHOD, Kept, Series, plan_contents
from .subject import Subject
from .timing import Sampler
from .turn import Phase, holds_gpu

# Further trials wait for another process, so that large outputs do not pile up on disk.
_KEPT_BYTES_MAX = 1 << 30
_REPEATED_CALLS = 8


def _report_inputs(report: dict[str, Any], case: Case, inputs: list[Any]) -> None:
    named = tensors.name_inputs(inputs)
    report["inputs"] = [case.types.describe(name, tensor) for name, tensor in named.items()]
    report["inputDigests"] = {name: tensors.digest(tensor) for name, tensor in named.items()}


def _call(case: Case, work: Forward, inputs: list[Any], seed: int) -> dict[str, torch.Tensor]:
    # So that dropout draws the same numbers in the reference and in the candidate.
    reseed(seed)
    work.prepare(inputs, seed)
    result = work.call(*inputs)
    tensors.demand_plain(result)
    clocks.wait(case.request.device)
    return work.name(result)


def _save(case: Case, label: str, outputs: dict[str, torch.Tensor]) -> list[dict[str, Any]]:
    described = [case.types.describe(name, tensor) for name, tensor in outputs.items()]
    for number, tensor in enumerate(outputs.values() if case.request.keep_outputs else [], 1):
        tensor, described[number - 1]["stored"] = case.types.comparable(tensor)
        tensors.write(case.request.outputs / f"{label}-{number}.bin", tensor)
    return described


def _save_call(case: Case, label: str, call: Kept) -> dict[str, Any]:
    return {"content": call.content, "outputs": _save(case, label, call.outputs)}


def _without_gradients(outputs: dict[str, torch.Tensor]) -> list[torch.Tensor]:
    return [tensor for name, tensor in outputs.items() if name.startswith("output")]


def _seed(request: Request, trial: int) -> int:
    return (request.seed + trial) % 2**64


def _trial(report: dict[str, Any], case: Case, work: Forward, inputs: list[Any], trial: int) -> None:
    seed = _seed(case.request, trial)
    if trial == 0:
        _report_inputs(report, case, inputs)
    case.turn.enter(Phase.COMPILING if case.request.compiler and not report["trials"] else Phase.CALLING)
    with case.calling():
        report["trials"].append(_save(case, str(trial), _call(case, work, inputs, seed)))
    if case.request.is_reference and not report["trials"][-1]:
        raise Fault("invalid_reference", "Model returns no tensor or number to compare")


def _fresh_trial(report: dict[str, Any], case: Case, work: Forward) -> None:
    """The references for the audit and the timed calls. They hold only if Model does not remember its earlier calls."""
    request, seed = case.request, case.request.fresh_seed
    inputs = case.inputs(seed)
    versions = [tensor._version for tensor in tensors.leaves(inputs)]
    with case.calling():
        outputs = {name: tensor.clone() for name, tensor in _call(case, work, inputs, seed).items()}
        report["fresh"] = _save(case, "fresh", outputs)
        report["overwrites"] = versions != [tensor._version for tensor in tensors.leaves(inputs)]
        again = _call(case, work, case.inputs(seed) if report["overwrites"] else inputs, seed)
        # A state may build up over all the calls of a launch, and must stay within the tolerance even then.
        calls = max(request.protocol.warmup + request.protocol.discard + request.protocol.samples, 100)
        # Gradients are often summed by atomic additions in any order, which is no state.
        report["hasState"] = not tensors.are_close(
            _without_gradients(outputs),
            _without_gradients(again),
            request.protocol.atol / calls,
            request.protocol.rtol / calls,
        )
        contents = plan_contents(request, inputs)
        del inputs, outputs, again
        report["calls"] = []
        for content in [] if report["hasState"] else [*contents.rotated, *contents.unseen]:
            kept = Kept(content, _call(case, work, case.inputs(seed + content), seed + content))
            report["calls"].append(_save_call(case, f"content-{content}", kept))


@torch.no_grad()
def run_trials(report: dict[str, Any], case: Case) -> None:
    request = case.request
    module = case.construct()
    inputs = case.host_inputs(_seed(request, request.trials.start))
    # So far this has done what a launch does before its turn, when it must keep off the GPU.
    report["loadsAlone"] = request.candidate is None and holds_gpu(request.device)
    module, model = case.install(module)
    work = passes.choose(model, module, case)
    inputs = case.place(inputs)
    state = [tensor for tensor in module.state_dict().values() if isinstance(tensor, torch.Tensor)]
    if request.candidate is None and request.trials.start == 0 and state:
        report["weights"] = tensors.digest(*state)
    report["trials"] = []
    for trial in request.trials:
        _trial(report, case, work, inputs or case.inputs(_seed(request, trial)), trial)
        inputs = []
        if request.is_reference and sum(file.stat().st_size for file in request.outputs.iterdir()) > _KEPT_BYTES_MAX:
            break
    if request.is_reference and len(report["trials"]) == len(request.trials):
        _fresh_trial(report, case, work)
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
    report["calls"] = [_save_call(case, f"kept-{number}", call) for number, call in enumerate(kept)]
    (request.outputs / "series.json").write_text(json.dumps({"rounds": rounds, "kept": report["calls"]}))
    del kept
    if audit is not None:
        (request.outputs / "audit.json").write_text(json.dumps(audit.run()))
        report["fresh"] = _save(case, "fresh", audit.fresh_outputs)


@torch.no_grad()
def launch(report: dict[str, Any], case: Case) -> None:
    request, turn = case.request, case.turn
    inputs = case.host_inputs(request.seed)
    _report_inputs(report, case, inputs)
    series = Series(case, inputs)
    # A candidate's code may compile or autotune as it loads, so it always waits.
    module = None if turn.has_come or request.candidate is not None else case.construct()
    if module is None or not compiler.can_load_early(request):
        turn.wait()
    inputs = case.place(inputs)
    persisting = PersistingLines() if request.protocol.flush_l2 else None
    module, model = case.install(case.construct() if module is None else module)
    work = passes.choose(model, module, case)
    subject = Subject(module, work, inputs, request.seed, request.in_place, is_trusted=request.candidate is None)
    sampler = Sampler(subject, request, persisting)
    with case.calling():
        if not turn.has_come:
            turn.enter(Phase.COMPILING)
            sampler.warm_up_once()
            turn.wait()
        turn.enter(Phase.SAMPLES)
        turn.wake_up()
        _measure(report, case, subject, sampler, series)
