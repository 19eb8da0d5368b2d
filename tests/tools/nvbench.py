"""usage: nvbench.py RESULTS OUTPUT [DEVICE]

Write a real nvbench result again as --jsonbin would on one GPU: two states with a file of samples each, and one that
was skipped. The samples are made up: 1, 2 and 3 us times the state's number, plus a nanosecond for each launch.
"""

import json
import os
import struct
import sys
from pathlib import Path

results, output = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
launch = int(os.environ.get("KBUNDLE_LAUNCH", 0))
states = [state for benchmark in results["benchmarks"] for state in benchmark["states"] if state["device"] == 0]
timed = results["benchmarks"][2]["states"][:2]
folder = Path(f"{output}-bin")
folder.mkdir(parents=True, exist_ok=True)
for number, state in enumerate(timed, 1):
    file = folder / f"{number}.bin"
    file.write_bytes(struct.pack("<3f", *((1000 * number * i + launch) * 1e-9 for i in (1, 2, 3))))
    data = [{"name": "filename", "type": "string", "value": str(file)}, {"name": "size", "type": "int64", "value": "3"}]
    state["summaries"].append({"tag": "nv/json/bin:nv/cold/sample_times", "data": data})
results["benchmarks"] = [{"name": "copy", "states": [*timed, next(state for state in states if state["is_skipped"])]}]
results["devices"] = [results["devices"][0] | {"name": name} for name in sys.argv[3:] or ["Quadro GV100"]]
output.write_text(json.dumps(results, indent=2))
