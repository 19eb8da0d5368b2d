"""The trials after the samples. They give audit.json, which runner/audit.c describes and judges."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from . import clocks, tensors
from .case import Case, reseed
from .subject import Subject
from .timing import Sampler

_TRIALS = 5
_PAUSE_NS = 10_000_000


@dataclass
class _Fenced:
    """A call from an idle device until all of it is idle again. The tail is the part after it returned."""

    result: Any
    total_ns: int
    tail_ns: int


class Audit:
    def __init__(self, case: Case, subject: Subject, sampler: Sampler) -> None:
        self._case, self._subject, self._sampler = case, subject, sampler
        # Nothing else runs on it, so its events tell when the host got there.
        self._idle_stream = torch.cuda.Stream() if case.request.device == "cuda" else None
        self.fresh_outputs: dict[str, torch.Tensor] = {}
        self._overwritten: list[str] = []

    def _fence(self, call: Callable[[], Any]) -> _Fenced:
        if self._idle_stream is None:
            started = clocks.now_ns()
            return _Fenced(call(), clocks.now_ns() - started, 0)
        start, returned, stop = (clocks.new_event() for _ in range(3))
        clocks.synchronize()
        start.record(self._idle_stream)
        result = call()
        returned.record(self._idle_stream)
        clocks.synchronize()
        stop.record(self._idle_stream)
        clocks.synchronize()
        return _Fenced(result, clocks.elapsed_ns(start, stop), clocks.elapsed_ns(returned, stop))

    def _fenced_call(self) -> _Fenced:
        self._subject.prepare()
        if self._idle_stream is not None:
            self._sampler.flush()
        return self._fence(self._subject.call)

    def _try_fence(self) -> dict[str, int]:
        sample_ns = self._sampler.take(1)[0] if self._idle_stream is not None else 0
        threads = len(sys._current_frames())
        tail_ns = self._fenced_call().tail_ns
        threads = len(sys._current_frames()) - threads
        idle_ns = self._fence(lambda: None).tail_ns
        return {"sampleNs": sample_ns, "tailNs": tail_ns, "idleNs": idle_ns, "newThreads": threads}

    def _try_content(self, trial: int) -> dict[str, int]:
        seed = self._case.request.fresh_seed + trial
        # Drawn first, so that it is the known call that finds the device asleep.
        values = self._case.draw_inputs(seed)
        known_ns = self._fenced_call().total_ns
        self._subject.take(self._case.refill(self._subject.inputs, values), seed)
        reseed(seed)
        fresh = self._fenced_call()
        tensors.demand_plain(fresh.result)
        if trial == 0 and self._case.request.keep_outputs:
            # At once, before a thread of the model's can catch up.
            self.fresh_outputs = {
                name: tensor.clone() for name, tensor in self._subject.work.name(fresh.result).items()
            }
        return {"knownNs": known_ns, "freshNs": fresh.total_ns}

    def _try_contents(self) -> list[dict[str, int]]:
        """One ordinary pair settles it."""
        trials = [self._try_content(0)]
        while len(trials) < _TRIALS and trials[-1]["freshNs"] > 2 * trials[-1]["knownNs"]:
            trials.append(self._try_content(len(trials)))
        return trials

    def _time_pause_ns(self) -> int:
        if self._idle_stream is None:
            return self._fence(lambda: clocks.sleep(_PAUSE_NS / 1e9)).total_ns
        start, stop = clocks.new_event(), clocks.new_event()
        start.record(self._idle_stream)
        start.synchronize()
        clocks.sleep(_PAUSE_NS / 1e9)
        stop.record(self._idle_stream)
        clocks.synchronize()
        return clocks.elapsed_ns(start, stop)

    def note_overwritten(self, digests: dict[str, str]) -> None:
        """Before the inputs get other content. `digests` are theirs before the first call."""
        named = {} if self._case.request.in_place else tensors.name_inputs(self._subject.inputs)
        self._overwritten = [name for name, tensor in named.items() if tensors.digest(tensor) != digests.get(name)]

    def run(self) -> dict[str, Any]:
        return {
            "overwritten": self._overwritten,
            "fences": [self._try_fence() for _ in range(_TRIALS)],
            "contents": self._try_contents(),
            "pauseNs": _PAUSE_NS,
            "timedPauseNs": self._time_pause_ns(),
        }
