"""usage: timers.py PROBLEM.py SHOWN.json

Time the problem's Model with triton.testing.do_bench and with CUPTI, and hold the median of `kbundle show --json`
against both. CUPTI sees the kernels alone, while events also hold a few microseconds of launching them. So the goal is
only reported, and the check fails where a long kernel differs by more than that could explain.
"""

import json
import runpy
import statistics
import sys
from pathlib import Path

import torch
from triton.testing import do_bench

GOAL = 0.01
LIMIT = 0.02
LIMIT_FROM_NS = 500_000
CALLS = 100


def kernels_of(work):
    """What ran on the GPU, in order. PyTorch's profiler has these from CUPTI."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        work()
        torch.cuda.synchronize()
    events = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    return sorted(events, key=lambda event: event.time_range.start)


def cupti_ns(call):
    """The median time of one call's kernels, with the L2 cache flushed before each call."""
    cache = torch.empty(64 << 20, dtype=torch.int32, device="cuda")
    flushes = {event.name for event in kernels_of(cache.zero_)}
    times = []
    for event in kernels_of(lambda: [(cache.zero_(), call()) for _ in range(CALLS)]):
        if event.name in flushes:
            times.append(0.0)
        elif times:
            times[-1] += 1e3 * event.time_range.elapsed_us()
    if not any(times):
        sys.exit("CUPTI recorded no kernel; the driver may keep profiling for administrators")
    return statistics.median(time for time in times if time)


problem = runpy.run_path(sys.argv[1])
torch.manual_seed(42)
inputs = [value.to("cuda") if isinstance(value, torch.Tensor) else value for value in problem["get_inputs"]()]
torch.manual_seed(42)
model = problem["Model"](*problem["get_init_inputs"]()).to("cuda")
ours = json.loads(Path(sys.argv[2]).read_text())["timing"]["medianNs"]
print(f"kbundle {ours / 1e3:.2f} us", end="")
timers = {
    "do_bench": lambda call: 1e6 * statistics.median(do_bench(call, return_mode="median") for _ in range(3)),
    "CUPTI": cupti_ns,
}
is_off = False
for name, timer in timers.items():
    with torch.no_grad():
        theirs = timer(lambda: model(*inputs))
    difference = ours / theirs - 1
    goal = "within" if abs(difference) <= GOAL else "MISSES"
    print(f"; {name} {theirs / 1e3:.2f} us, {difference:+.2%}, {goal} the goal of {GOAL:.0%}", end="")
    is_off |= theirs >= LIMIT_FROM_NS and abs(difference) > LIMIT
print()
sys.exit(is_off)
