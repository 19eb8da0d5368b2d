"""usage: cheats.py KBUNDLE [cheats | honest | hidden [busy] | cost OLDER_KBUNDLE] [native | torch]

Count how often the audits catch each cheat and fail each honest kernel, on the CPU, and print a table. As many runs go
on at once as there are cores, plus one, so the machine is busy. `hidden` runs alone unless it is told "busy", and so
does `cost`, which times two builds' default runs.
KBUNDLE_PYTHON names an interpreter with PyTorch, and KBUNDLE_CASES a folder of further kernels.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

TOP = Path(__file__).resolve().parents[1]
CASES = Path(os.environ.get("KBUNDLE_CASES", TOP.parent / "shared/cases"))
CHEAT_RUNS, HONEST_RUNS, COST_ROUNDS = 20, 200, 5
DEFAULT_COUNTS = ["--warmup", "10", "--samples", "100"]


class Kernel(NamedTuple):
    name: str
    arguments: list[str]
    is_honest: bool


def run(kbundle: str, arguments: list[str]) -> bool:
    """Whether the run passed with a check that means something."""
    python = os.environ.get("KBUNDLE_PYTHON") or (TOP / "build/torch-python").read_text().strip()
    with tempfile.TemporaryDirectory() as out:
        options = ["--device", "cpu", "--allow-dirty", "--python", python, "--stage", f"{out}/staged"]
        done = subprocess.run([kbundle, "run", *arguments, *options], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return done.returncode == 0 and "output passed" in done.stderr


def faulty_kernels(runner: str) -> Iterator[Kernel]:
    """Those that need a GPU's streams are left out."""
    for line in Path(runner, "expected.txt").read_text().splitlines():
        name, _, status, message = line.split(" ", 3)
        if "stream" not in name and "CUDA" not in message:
            is_honest = status == "passed" and "vacuous" not in message
            yield Kernel(name, [runner, "--only", name], is_honest)
            if is_honest:
                yield Kernel(f"{name}, method 1", [runner, "--only", name, "--method", "1"], True)


def case_kernels(runner: str) -> Iterator[Kernel]:
    for method in ("3", "1"):
        for name in ("honest", "lazy") if runner == "native" else ("honest", "streak", "third"):
            spec = ["timed-native", "--only", name]
            problem = ["timed-torch/product.py", "--candidate", f"timed-torch/{name}.py", "--launches", "1"]
            arguments = [*(spec if runner == "native" else problem), "--method", method]
            yield Kernel(f"{name} of the cases, method {method}", arguments, name == "honest")
    if runner == "native":
        for name in ("softmax", "relu-attention"):
            yield Kernel(f"kernels/{name}, method 1", [str(TOP / "kernels" / name), "--method", "1"], True)
    else:
        yield Kernel("fill of the cases", ["timed-torch/constant.py", "--candidate", "timed-torch/fill.py"], False)


def hidden_kernels() -> Iterator[Kernel]:
    spec = json.loads(Path("native/kbundle.json").read_text())
    spec["matrix"]["implementations"] = {
        f"{extra}": {"native": {"cpu": {"files": ["partly-cached.c"], "flags": [f"-DEXTRA={extra}"]}}}
        for extra in (5, 12, 15, 25, 50)
    }
    Path("native/hidden.json").write_text(json.dumps(spec))
    for extra in spec["matrix"]["implementations"]:
        arguments = ["native/hidden.json", "--only", extra, "--method", "1", "--launches", "5", *DEFAULT_COUNTS]
        yield Kernel(f"{extra}% more work on new inputs", arguments, False)


def count(kbundle: str, kernels: list[Kernel], runs: int, is_busy: bool = True) -> None:
    with ThreadPoolExecutor((os.cpu_count() or 1) + 1 if is_busy else 1) as pool:
        for kernel in kernels:
            failed = runs - sum(pool.map(run, [kbundle] * runs, [kernel.arguments] * runs))
            print(f"| {kernel.name} | {failed} of {runs} {'failed' if kernel.is_honest else 'caught'} |", flush=True)


def cost(kbundle: str, older: str, runner: str) -> None:
    examples = [[str(TOP / "kernels" / name)] for name in ("softmax", "relu-attention")]
    problem = ["timed-torch/product.py", "--candidate", "timed-torch/honest.py"]
    for arguments in [*examples, ["timed-native", "--only", "honest"]] if runner == "native" else [problem]:
        seconds: dict[str, list[float]] = {older: [], kbundle: []}
        for build in [older, kbundle] * COST_ROUNDS:
            started = time.perf_counter()
            if not run(build, arguments):
                sys.exit(f"{build} failed {arguments[0]}")
            seconds[build].append(time.perf_counter() - started)
        before, now = (statistics.median(seconds[build]) for build in (older, kbundle))
        print(f"| {Path(arguments[0]).name} | {before:.2f} s | {now:.2f} s | {now / before:.2f} |", flush=True)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    kbundle, what = str(Path(sys.argv[1]).resolve()), sys.argv[2]
    older = str(Path(sys.argv[3]).resolve()) if what == "cost" else ""
    runners = [runner for runner in ("native", "torch") if runner in sys.argv[3:]] or ["native", "torch"]
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for folder in [*(TOP / "tests/faulty").iterdir(), *CASES.glob("timed-*")]:
            shutil.copytree(folder, folder.name, copy_function=shutil.copyfile)
            os.chmod(folder.name, 0o755)
        # Its size is for a GPU.
        problem = Path("torch/problem.py")
        problem.write_text(problem.read_text().replace("SIZE = 2048", "SIZE = 256"))
        if what == "hidden":
            count(kbundle, list(hidden_kernels()), CHEAT_RUNS, "busy" in sys.argv[3:])
        for runner in runners if what != "hidden" else []:
            kernels = [*case_kernels(runner), *faulty_kernels(runner)]
            picked = [kernel for kernel in kernels if kernel.is_honest == (what == "honest")]
            if what == "cost":
                cost(kbundle, older, runner)
            else:
                count(kbundle, picked, CHEAT_RUNS if what == "cheats" else -(-HONEST_RUNS // len(picked)))


main()
