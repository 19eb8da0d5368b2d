"""One process of the harness. Its last argument is the request.

It leaves report.json in the outputs folder: once before any of the case's code runs, and again at the end.
"""

from __future__ import annotations

import gc
import json
import os
import resource
import sys
import traceback
from typing import Any, NoReturn

from . import caches
from .faults import MACHINE, Fault, blame
from .request import Request, parse
from .turn import Turn


def _save(report: dict[str, Any], request: Request) -> None:
    # kbundle reads strict JSON, which has no lone surrogates and no NUL.
    text = json.dumps(report, ensure_ascii=False).replace("\\u0000", "\\u0020")
    (request.outputs / "report.json").write_text(text, "utf-8", "replace")


def _serve(report: dict[str, Any], request: Request) -> None:
    turn = Turn(request.device)
    caches.share(request.root / "build")
    with blame(MACHINE):
        # Collecting while PyTorch's modules load takes a quarter of the import, and frees nothing.
        gc.disable()
        from . import actions, compiler, environment
        from .case import Case

        environment.prepare(request.device, request.candidate is not None)
        compiler.preload(request)
        gc.freeze()
        gc.enable()
        turn.wait_to_load()
        report["device"] = environment.gpu_name(request.device)
        report["software"] = environment.software(request.device)
    _save(report, request)
    # The launches learn from this process whether they can load the problem at the same time.
    files = caches.footprint(request.root) if request.trials and request.candidate is None else None
    case = Case(request, turn)
    report["warnings"] = case.warnings
    with blame(case.status):
        try:
            if request.load_only:
                case.model_class()
            else:
                (actions.run_trials if request.trials else actions.launch)(report, case)
        finally:
            report["keepsFp8"] = case.types.has_kept_fp8
            report["isInexact"] = case.interpreter.is_inexact
        if files is not None and caches.footprint(request.root) != files:
            report["loadsAlone"] = True
    report["peakBytes"] = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    report["finished"] = True


def main() -> NoReturn:
    request = parse(sys.argv[-1])
    del sys.argv[1:]
    report: dict[str, Any] = {}
    try:
        _serve(report, request)
    except Fault as fault:
        cause = fault.__cause__ or fault
        traceback.print_exception(type(cause), cause, cause.__traceback__)
        report["fault"] = {"status": fault.status, "message": str(fault), "module": fault.module}
    _save(report, request)
    sys.stdout.flush()
    sys.stderr.flush()
    # A thread that the case left running would hold up an ordinary exit.
    os._exit("fault" in report)
