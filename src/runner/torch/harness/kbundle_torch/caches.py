"""The compile caches, which all processes of one run share."""

from __future__ import annotations

import os
import sys
from pathlib import Path

_FOLDERS = {"TORCHINDUCTOR_CACHE_DIR": "inductor", "TRITON_CACHE_DIR": "triton", "TORCH_EXTENSIONS_DIR": "extensions"}


def share(build: Path) -> None:
    """Call this before PyTorch is imported."""
    # Inductor keeps its precompiled headers in the temporary folder.
    for variable, name in {**_FOLDERS, "TMPDIR": "tmp", "CUDA_CACHE_PATH": "driver"}.items():
        (build / name).mkdir(exist_ok=True)
        os.environ[variable] = str(build / name)
    os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "1"


def activity(build: Path) -> tuple[int, int]:
    """Counts that change whenever Dynamo traces a graph, or Inductor, Triton or load_inline compiles."""
    dynamo = sys.modules.get("torch._dynamo.utils")
    graphs = dynamo.counters["stats"]["unique_graphs"] if dynamo else 0
    return graphs, sum(len(files) for name in _FOLDERS.values() for _, _, files in os.walk(build / name))


def footprint(root: Path) -> set[tuple[str, int]]:
    """The files, with their dates, that processes could not safely write at the same time."""
    folders = root / "sources", root / "build" / _FOLDERS["TORCH_EXTENSIONS_DIR"]
    paths = (os.path.join(folder, name) for top in folders for folder, _, names in os.walk(top) for name in names)
    return {(path, os.lstat(path).st_mtime_ns) for path in paths}
