"""Timing method 3, and the short series by which every method is checked. runner/series.c describes the report.

A problem's tensors may have structure, such as sorted indices, so new content is always a whole draw of get_inputs().
Content number n is drawn with the fresh seed plus n, and the reference has computed it beforehand.
"""

from __future__ import annotations

import os
import resource
from dataclasses import dataclass
from itertools import cycle
from statistics import mean, median_high
from time import thread_time_ns
from typing import Any

import torch

from . import tensors
from .case import Case, reseed
from .request import Request
from .subject import Subject
from .timing import Sampler

RENEWING_METHOD = 3
_LARGE_BYTES = 256 << 20
_RANDOM_CALLS, _CONTROL_CALLS, _ROUNDS_MAX = 2, 3, 6
# The audit has the contents below these.
_FIRST_ROTATED, _FIRST_UNSEEN = 10, 20


@dataclass(frozen=True)
class Contents:
    """The numbers of those that the samples rotate among, and of those that a launch first meets after its samples."""

    rotated: range
    unseen: range


def plan_contents(request: Request, inputs: list[Any]) -> Contents:
    rotated, unseen = (2, 1) if tensors.size_of(inputs) > _LARGE_BYTES else (4, 3)
    rotated = rotated if request.protocol.method == RENEWING_METHOD else 0
    return Contents(range(_FIRST_ROTATED, _FIRST_ROTATED + rotated), range(_FIRST_UNSEEN, _FIRST_UNSEEN + unseen))


@dataclass(frozen=True)
class Kept:
    content: int
    outputs: dict[str, torch.Tensor]


def _typical(times: list[int]) -> float:
    return min(median_high(times), mean(times))


def _shapes(values: list[Any]) -> list[torch.Size]:
    return [tensor.shape for tensor in tensors.leaves(values)]


class Series:
    def __init__(self, case: Case, inputs: list[Any]) -> None:
        """This draws on the host, so it need not wait for the launch's turn."""
        self._case, self._request = case, case.request
        self._plan = plan_contents(case.request, inputs)
        self._values = {number: self._draw(number) for number in [*self._plan.rotated, *self._plan.unseen]}
        self._has_one_shape = all(_shapes(values) == _shapes(inputs) for values in self._values.values())
        self._rotation = cycle(self._plan.rotated)
        self._output: Any = None
        self._undisturbed_ns = 0  # of the last call
        self._calls, self._fastest_ns = 0, 0
        self._fastest: Kept | None = None
        self._random: dict[int, Kept] = {}

    def _draw(self, number: int) -> list[Any]:
        return [self._case.types.move(value, None) for value in self._case.draw_inputs(self._seed(number))]

    def _seed(self, number: int) -> int:
        return self._request.fresh_seed + number

    def _stash(self, values: Any) -> Any:
        return tensors.stash(values, self._case.device)

    def attach(self, subject: Subject, sampler: Sampler) -> None:
        """After the warm-up, when the model has taken the memory that it needs."""
        self._subject, self._sampler = subject, sampler
        for number in self._plan.rotated:
            self._values[number] = self._stash(self._values[number])
            # Code may be compiled for a number or a shape among the inputs.
            self._load(self._values[number], self._seed(number))
            sampler.warm_up_once()

    def _load(self, values: list[Any], seed: int, pretend: bool = False) -> None:
        self._subject.spoil(self._output, pretend)
        self._output = None
        self._subject.take(self._case.refill(self._subject.inputs, values), seed)
        # So that dropout draws the same numbers as in the reference.
        reseed(seed)

    def _hold(self, output: Any) -> None:
        self._output = output

    def _time(self, values: list[Any], seed: int, pretend: bool = False) -> int:
        self._load(values, seed, pretend)
        self._subject.prepare()
        before, started = resource.getrusage(resource.RUSAGE_THREAD), thread_time_ns()
        ns = self._sampler.take(1, self._hold)[0]
        busy_ns, after = thread_time_ns() - started, resource.getrusage(resource.RUSAGE_THREAD)
        # On a busy CPU every one of a few calls may be preempted. One that never waited for anything took its CPU time.
        was_preempted = after.ru_nvcsw == before.ru_nvcsw and after.ru_nivcsw > before.ru_nivcsw
        self._undisturbed_ns = min(ns, busy_ns) if was_preempted and self._request.device == "cpu" else ns
        tensors.demand_plain(self._output)
        return ns

    def _copy(self, content: int, replaced: Kept | None = None) -> Kept:
        """The copy that it replaces holds a right answer, which torch.empty could hand to a later call."""
        if replaced is not None:
            self._subject.spoil(list(replaced.outputs.values()), False)
        outputs = self._subject.work.name(self._output) if self._request.keep_outputs else {}
        return Kept(content, self._stash(outputs))

    def _call(self, content: int) -> int:
        """One call of method 3. Whether its output is kept is decided only when it has returned."""
        ns = self._time(self._values[content], self._seed(content))
        if self._fastest is None or ns < self._fastest_ns:
            self._fastest, self._fastest_ns = self._copy(content, self._fastest), ns
        # Reservoir sampling, so that each call is as likely to stay as any other.
        slot = self._calls if self._calls < _RANDOM_CALLS else int.from_bytes(os.urandom(8), "big") % (self._calls + 1)
        if slot < _RANDOM_CALLS:
            self._random[slot] = self._copy(content, self._random.get(slot))
        self._calls += 1
        return ns

    def take(self, count: int) -> list[int]:
        """Samples of method 3."""
        return [self._call(next(self._rotation)) for _ in range(count)]

    def take_kept(self) -> list[Kept]:
        """The fastest call since this was last asked, and then the others."""
        kept = [self._fastest, *self._random.values()] if self._fastest is not None else []
        self._fastest, self._random, self._calls = None, {}, 0
        return kept

    def repeat(self, count: int) -> Kept:
        """The fastest of some calls on one content, which shows up a model that answers from what it has kept."""
        for _ in range(count):
            self._call(self._plan.unseen.start)
        return self.take_kept()[0]

    def _control(self, known: list[Any], count: int, skipped: int) -> tuple[float, float]:
        """Typical times of calls as in the samples, and of the same with as much copying as method 3 does."""
        if self._plan.rotated:
            numbers = [next(self._rotation) for _ in range(skipped + count)]
            typical = _typical([self._time(self._values[number], self._seed(number)) for number in numbers][skipped:])
            return typical, typical
        if skipped:
            self._load(known, self._request.seed)
        repeated = _typical(self._sampler.take(skipped + count)[skipped:])
        reloaded, kept = [], None
        for _ in range(_CONTROL_CALLS):
            reloaded.append(self._time(known, self._request.seed, pretend=True))
            kept = self._copy(0, kept)
        return repeated, _typical(reloaded)

    def cross_check(self, samples: list[int]) -> list[dict[str, float]]:
        """Time content that this process has never seen. The first round goes on from the samples, and is compared."""
        protocol, rounds = self._request.protocol, []
        self._subject.restore()
        known = [] if self._plan.rotated else self._stash(self._subject.inputs)
        for number in range(_ROUNDS_MAX):
            contents = [content + number * len(self._plan.unseen) for content in self._plan.unseen]
            values = [self._stash(self._draw(content) if number else self._values[content]) for content in contents]
            if number == 0:
                repeated, reloaded = self._control(known, _CONTROL_CALLS, 0)
                self._values.update(zip(contents, values))
            else:
                repeated, reloaded = self._control(known, max(protocol.samples, _CONTROL_CALLS), protocol.warmup + 1)
            times = []
            for content, one in zip(contents, values):
                if number == 0:
                    self._call(content)
                else:
                    self._time(one, self._seed(content))
                times.append(self._undisturbed_ns)
            fresh = min(times)
            if not self._has_one_shape:
                return []
            rounds.append({"repeatedNs": repeated, "reloadedNs": reloaded, "freshNs": fresh})
            if fresh <= 1.1 * max(_typical(samples), repeated, reloaded):
                break
        return rounds
