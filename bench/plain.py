"""usage: plain.py PROBLEM.py

Time a problem on the CPU as its author might without kbundle: in one process, with 10 warm-up calls and 100 samples.
"""

import runpy
import statistics
import sys
import time

import torch

problem = runpy.run_path(sys.argv[1])
torch.manual_seed(42)
inputs = problem["get_inputs"]()
model = problem["Model"](*problem["get_init_inputs"]())
samples = []
with torch.no_grad():
    for _ in range(110):
        start = time.perf_counter_ns()
        model(*inputs)
        samples.append(time.perf_counter_ns() - start)
print(statistics.median(samples[10:]))
