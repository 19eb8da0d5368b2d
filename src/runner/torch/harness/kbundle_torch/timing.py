"""Taking samples of a PyTorch model, as kbundle(5) spells out. What a timing method does never changes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from . import caches, clocks
from .faults import Fault
from .persisting import PersistingLines
from .request import Request
from .subject import Subject

_FLUSH_BYTES = 256 << 20
# A CUDA graph is recorded in the second call, and replayed from the third.
_CALLS_TO_COMPILE = 3
_FURTHER_WARMUP_MAX = 100
_FIRST_HOLD_CYCLES = 400_000
_HOLD_CYCLES_MAX = 500_000_000

_Events = tuple[torch.cuda.Event, torch.cuda.Event]
_Keep = Callable[[Any], None]


def _drop(output: Any) -> None:
    pass


class Sampler:
    def __init__(self, subject: Subject, request: Request, persisting: PersistingLines | None) -> None:
        self._subject, self._request, self._protocol = subject, request, request.protocol
        self._persisting = persisting
        self._hold_cycles = _FIRST_HOLD_CYCLES
        self._kept: torch.Tensor | None = None
        self._warmup_calls = 0

    def warm_up_once(self) -> None:
        """One of the protocol's warm-up calls. warm_up() makes the rest."""
        self._subject.prepare()
        self._subject.call()
        clocks.wait(self._request.device)
        self._warmup_calls += 1

    def warm_up(self) -> None:
        """Make the protocol's calls, and further ones until a call compiles nothing."""
        build = self._request.root / "build"
        planned = max(self._protocol.warmup, _CALLS_TO_COMPILE if self._request.compiler else 1)
        for done in range(self._warmup_calls + 1, planned + _FURTHER_WARMUP_MAX):
            before = caches.activity(build) if done >= planned else None
            self.warm_up_once()
            if before is not None and caches.activity(build) == before:
                return

    def _cpu_sample(self, keep: _Keep) -> int:
        self._subject.prepare()
        start = clocks.now_ns()
        output = self._subject.call()
        elapsed = clocks.now_ns() - start
        keep(output)
        return elapsed

    def _flush_buffer(self) -> torch.Tensor:
        words = max(_FLUSH_BYTES, 2 * torch.cuda.get_device_properties(0).L2_cache_size) // 8
        return torch.empty(words, dtype=torch.int64, device="cuda")

    def flush(self) -> None:
        if self._kept is not None:
            self._kept.zero_()
        elif self._protocol.flush_l2:
            self._flush_buffer().fill_(42)

    def _queue_sample(self, events: _Events, keep: _Keep, hold_cycles: int = 0) -> None:
        self._subject.prepare()
        if self._persisting is not None:
            clocks.synchronize()
            self._persisting.reset()
        if hold_cycles:
            torch.cuda._sleep(hold_cycles)
        self.flush()
        events[0].record()
        keep(self._subject.call())
        events[1].record()

    def _queue_held_sample(self, events: _Events, keep: _Keep) -> None:
        """The GPU spins for a set time and for nothing else, so this cannot hang."""
        while self._hold_cycles <= _HOLD_CYCLES_MAX:
            self._queue_sample(events, keep, self._hold_cycles)
            too_late = events[0].query()
            clocks.synchronize()
            if not too_late:
                return
            self._hold_cycles *= 2
            self._subject.rewind()
        raise Fault(
            "runtime_error", "the model waits for the GPU, or takes too long to return; time it with --method 1"
        )

    def take(self, count: int, keep: _Keep = _drop) -> list[int]:
        """`keep` is given what each call returns."""
        if self._request.device != "cuda":
            return [self._cpu_sample(keep) for _ in range(count)]
        # The synchronous loop takes its buffer from the allocator each time, as KernelBench's does.
        if self._protocol.flush_l2 and not self._protocol.synchronous and self._kept is None:
            self._kept = self._flush_buffer()
        pairs = [(clocks.new_event(), clocks.new_event()) for _ in range(count)]
        for events in pairs:
            if self._protocol.method == 2:
                self._queue_held_sample(events, keep)
            else:
                self._queue_sample(events, keep)
            if self._protocol.synchronous:
                clocks.synchronize()
        clocks.synchronize()
        return [clocks.elapsed_ns(*events) for events in pairs]

    def measure(self, take: Callable[[int], list[int]]) -> list[int]:
        """One launch's samples in nanoseconds, once it has warmed up."""
        if self._persisting is not None and not self._persisting.are_in_use():
            self._persisting = None
        if self._protocol.empty_cache:
            torch.cuda.empty_cache()
        before = caches.activity(self._request.root / "build")
        samples = take(self._protocol.discard + self._protocol.samples)
        if caches.activity(self._request.root / "build") != before:
            raise Fault("policy_violation", "code was compiled during the samples; raise --warmup")
        return samples[self._protocol.discard :]
