"""The software that a run had, without anything that names the machine or its user."""

from __future__ import annotations

import os
import platform
import sys
from contextlib import suppress
from importlib import metadata
from typing import Any

import torch

from . import extensions
from .faults import MACHINE, Fault

# Taken now, because setuptools adds the packages that it carries inside itself, and the case adds its own folders.
# The packages that the spec builds are not the machine's.
_IMPORT_PATH = [folder for folder in sys.path if not folder.endswith("/build/packages")]


def prepare(device: str, has_candidate: bool) -> None:
    """Check that PyTorch can use the device."""
    if tuple(int(part) for part in torch.__version__.split(".")[:2]) < (2, 5):
        raise Fault(MACHINE, f"PyTorch {torch.__version__} is older than 2.5; name another with --python")
    if has_candidate:
        extensions.make_reproducible()
    if device == "cpu" and has_candidate:
        os.environ["TRITON_INTERPRET"] = "1"
    if device == "cuda" and not torch.cuda.is_available():
        raise Fault(MACHINE, f"PyTorch {torch.__version__} cannot use the GPU; name another with --python")


def gpu_name(device: str) -> str:
    return torch.cuda.get_device_name(0) if device == "cuda" else ""


def software(device: str) -> dict[str, str]:
    found = {"python": platform.python_version(), "pytorch": str(torch.__version__)}
    if device == "cpu":
        return found | {"threads": str(torch.get_num_threads())}
    found["cudaRuntime"] = torch.version.cuda or ""
    # A cuDNN that does not load is no obstacle to a problem that needs none.
    with suppress(RuntimeError):
        found["cudnn"] = str(torch.backends.cudnn.version() or "")
    return found


def _modules_of(distribution: metadata.Distribution) -> set[str]:
    listed = distribution.read_text("top_level.txt") or distribution.read_text("RECORD") or ""
    return {line.split(",")[0].split("/")[0].removesuffix(".py") for line in listed.splitlines()}


def packages() -> list[dict[str, Any]]:
    """Every installed package, with those of its modules that have been imported."""
    found: dict[str, Any] = {}
    for distribution in metadata.distributions(path=_IMPORT_PATH):
        name, version = distribution.metadata["Name"], distribution.metadata["Version"]
        # The first on the import path is the one in use.
        if name and version and name not in found:
            imported = sorted(module for module in _modules_of(distribution) if sys.modules.get(module))
            found[name] = {"name": name, "version": version} | ({"imported": imported} if imported else {})
    return [found[name] for name in sorted(found)]
