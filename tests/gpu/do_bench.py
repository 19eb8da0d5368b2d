"""usage: do_bench.py PROBLEM.py SHOWN.json

Time the problem's Model with triton.testing.do_bench, and hold the mean of `kbundle show --json` against that.
"""

import json
import runpy
import statistics
import sys
from pathlib import Path

import torch
from triton.testing import do_bench

GOAL = 0.02
GOAL_FROM_NS = 100_000

problem = runpy.run_path(sys.argv[1])
torch.manual_seed(42)
inputs = [value.to("cuda") if isinstance(value, torch.Tensor) else value for value in problem["get_inputs"]()]
torch.manual_seed(42)
model = problem["Model"](*problem["get_init_inputs"]()).to("cuda")
with torch.no_grad():
    theirs = 1e6 * statistics.mean(do_bench(lambda: model(*inputs), return_mode="mean") for _ in range(3))
ours = json.loads(Path(sys.argv[2]).read_text())["timing"]["meanNs"]
applies = theirs >= GOAL_FROM_NS
print(f"kbundle {ours / 1e3:.1f} us, do_bench {theirs / 1e3:.1f} us, {ours / theirs - 1:+.2%}", end="")
print("" if applies else " (below 100 us there is no goal)")
sys.exit(applies and abs(ours / theirs - 1) > GOAL)
