"""Bundles for the benchmarks, made in the current folder."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

KEY, PUB = "key", "key.pub"


def kbundle(*words: str) -> None:
    subprocess.run(["kbundle", *words], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def write_spec(folder: str) -> str:
    """A committed benchmark that prints 100 samples in each of five launches."""
    Path(folder).mkdir()
    Path(folder, "bench.sh").write_text("#!/bin/sh\nexec seq 1000 1099\n")
    Path(folder, "bench.sh").chmod(0o755)
    spec = {"name": "bench", "sources": ["bench.sh"], "command": {"run": ["./bench.sh"]}}
    Path(folder, "kbundle.json").write_text(json.dumps(spec))
    commit = "git init -q && git add . && git -c user.name=Bench -c user.email=bench@example.org commit -qm Bench"
    subprocess.run(commit, shell=True, check=True, cwd=folder)
    return folder


def staged(name: str) -> Path:
    kbundle("run", write_spec(f"{name}-spec"), "--device", "cpu", "--stage", name)
    return Path(name)


def add_files(bag: Path, count: int, size: int) -> None:
    (bag / "data/artifacts").mkdir()
    with open(bag / "manifest-sha256.txt", "a") as manifest:
        for number in range(count):
            (bag / f"data/artifacts/{number}").write_bytes(data := os.urandom(size))
            manifest.write(f"{hashlib.sha256(data).hexdigest()}  data/artifacts/{number}\n")
    sizes = [path.stat().st_size for path in (bag / "data").rglob("*") if path.is_file()]
    (bag / "bag-info.txt").write_text(f"Payload-Oxum: {sum(sizes)}.{len(sizes)}\nKbundle-Format: 1\n")


def small_bundles(folder: str, count: int) -> None:
    """Copies of one measured bundle with its git proof. kbundle carries nothing over from one bundle to the next."""
    kbundle("run", write_spec(f"{folder}-spec"), "--device", "cpu", "-s", KEY, "-o", folder)
    first = next(Path(folder).iterdir())
    for number in range(1, count):
        Path(folder, f"{number}.tar").write_bytes(first.read_bytes())
