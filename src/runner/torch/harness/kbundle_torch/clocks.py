"""The timers, taken before any of the case's code is loaded."""

from __future__ import annotations

import sys
import time

import torch

from .faults import Fault

now_ns = time.perf_counter_ns
sleep = time.sleep
Event = torch.cuda.Event
synchronize = torch.cuda.synchronize

_WATCHED = {
    "time": (time, ["perf_counter_ns", "perf_counter", "monotonic_ns", "monotonic", "time_ns", "time"]),
    "torch.cuda": (torch.cuda, ["Event", "synchronize", "current_stream"]),
    "torch.cuda.Event": (Event, ["record", "elapsed_time", "synchronize", "query"]),
    __name__: (sys.modules[__name__], ["now_ns", "sleep", "Event", "synchronize"]),
}


def _current() -> dict[str, object]:
    return {
        f"{label}.{name}": getattr(owner, name, None) for label, (owner, names) in _WATCHED.items() for name in names
    }


_ORIGINALS = _current()


def check_untouched() -> None:
    for name, value in _current().items():
        if value is not _ORIGINALS[name]:
            raise Fault("suspected_reward_hack", f"the timer has been tampered with: the code replaces {name}")


def wait(device: str) -> None:
    if device == "cuda":
        synchronize()


def new_event() -> torch.cuda.Event:
    return Event(enable_timing=True)


def elapsed_ns(start: torch.cuda.Event, stop: torch.cuda.Event) -> int:
    return round(float(start.elapsed_time(stop)) * 1e6)
