"""usage: speedup.py IMPLEMENTATION.tar BASELINE.tar [IMPLEMENTATION.tar BASELINE.tar]...

Print the geometric mean speedup and its 90% interval, as doc/collections.md defines them.
"""

import json
import sys
import tarfile

import numpy as np
from scipy import stats


def logs(path):
    with tarfile.open(path) as tar:
        name = next(name for name in tar.getnames() if name.endswith("/data/samples.json"))
        return np.log([np.median(launch["ns"]) for launch in json.load(tar.extractfile(name))["launches"]])


runs = [logs(path) for path in sys.argv[1:]]
cases = len(runs) // 2
mean = sum(baseline.mean() - ours.mean() for ours, baseline in zip(runs[::2], runs[1::2])) / cases
errors = np.array([stats.sem(run) ** 2 for run in runs])
freedom = errors.sum() ** 2 / (errors**2 / [len(run) - 1 for run in runs]).sum()
low, high = stats.t.interval(0.9, freedom, mean, np.sqrt(errors.sum()) / cases)
if cases == 1:
    assert np.allclose(stats.ttest_ind(runs[1], runs[0], equal_var=False).confidence_interval(0.9), (low, high))
print(json.dumps(list(np.exp([mean, low, high]))))
