"""Timing method 1 for PyTorch, which kbundle(5) spells out. It never changes."""

from __future__ import annotations

import time
from collections.abc import Callable

import torch

from . import caches
from .faults import Fault
from .request import Protocol, Request

Call = Callable[[], object]

_FLUSH_BYTES = 256 << 20
# A CUDA graph is recorded in the second call, and replayed from the third.
_CALLS_TO_COMPILE = 3
_FURTHER_WARMUP_MAX = 100


def wait(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()


def _warm_up(call: Call, request: Request) -> None:
    """Make the protocol's calls, and further ones until a call compiles nothing."""
    build = request.root / "build"
    planned = max(request.protocol.warmup, _CALLS_TO_COMPILE if request.compiler else 1)
    for done in range(1, planned + _FURTHER_WARMUP_MAX):
        before = caches.activity(build) if done >= planned else None
        call()
        wait(request.device)
        if before is not None and caches.activity(build) == before:
            return


def _cpu_samples(call: Call, count: int) -> list[int]:
    samples = []
    for _ in range(count):
        start = time.perf_counter_ns()
        output = call()
        samples.append(time.perf_counter_ns() - start)
        del output
    return samples


def _cuda_samples(call: Call, count: int, protocol: Protocol) -> list[int]:
    words = max(_FLUSH_BYTES, 2 * torch.cuda.get_device_properties(0).L2_cache_size) // 8
    if protocol.empty_cache:
        torch.cuda.empty_cache()
    # The synchronous loop takes its buffer from the allocator each time, as KernelBench's does.
    keeps = protocol.flush_l2 and not protocol.synchronous
    kept = torch.empty(words, dtype=torch.int64, device="cuda") if keeps else None
    events = [(torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)) for _ in range(count)]
    for start, stop in events:
        if kept is not None:
            kept.zero_()
        elif protocol.flush_l2:
            torch.empty(words, dtype=torch.int64, device="cuda").fill_(42)
        start.record()
        call()
        stop.record()
        if protocol.synchronous:
            torch.cuda.synchronize()
    torch.cuda.synchronize()
    return [round(start.elapsed_time(stop) * 1e6) for start, stop in events]


def measure(call: Call, request: Request) -> list[int]:
    """One launch's samples in nanoseconds."""
    protocol = request.protocol
    count = protocol.discard + protocol.samples
    _warm_up(call, request)
    before = caches.activity(request.root / "build")
    samples = _cuda_samples(call, count, protocol) if request.device == "cuda" else _cpu_samples(call, count)
    if caches.activity(request.root / "build") != before:
        raise Fault("policy_violation", "code was compiled during the samples; raise --warmup")
    return samples[protocol.discard :]
