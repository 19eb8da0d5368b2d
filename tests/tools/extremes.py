"""usage: extremes.py IMPLEMENTATION.tar BASELINE.tar [IMPLEMENTATION.tar BASELINE.tar]...

Print the best speedup with its interval and then the worst with its own, as doc/collections.md defines them.
"""

import json
import sys
import tarfile

import numpy as np
from scipy import stats


def logs(path: str) -> list[float]:
    with tarfile.open(path) as tar:
        file = tar.extractfile(next(name for name in tar.getnames() if name.endswith("/data/samples.json")))
        assert file is not None
        return [float(np.log(np.median(launch["ns"]))) for launch in json.load(file)["launches"]]


runs = [logs(path) for path in sys.argv[1:]]
tests = [stats.ttest_ind(baseline, ours, equal_var=False) for ours, baseline in zip(runs[::2], runs[1::2])]
plain = np.array([test.confidence_interval(0.9) for test in tests])
wide = np.array([test.confidence_interval(1 - 0.1 / len(tests)) for test in tests])
values = plain.mean(axis=1)
best = [values.max(), wide[:, 0].max(), plain[:, 1].max()]
worst = [values.min(), plain[:, 0].min(), wide[:, 1].min()]
print(json.dumps(list(np.exp(best + worst))))
