"""Hatchling's build hook: put the binary download into the wheel, beside the few lines of Python that start it."""

import os
import platform
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        machine = os.environ.get("KBUNDLE_MACHINE", platform.machine())
        if sys.platform != "linux" or machine not in ("x86_64", "aarch64"):
            sys.exit("The kbundle command runs on Linux, on x86-64 and aarch64. Elsewhere, use its web page to verify.")
        sys.path.insert(0, str(Path(__file__).parent))
        import download
        from workshop import TOP, Workshop

        tree = download.assemble(Workshop(Path(os.environ.get("KBUNDLE_BUILD", TOP / "build"))), machine)
        build_data["tag"] = f"py3-none-manylinux_2_17_{machine}.manylinux2014_{machine}"
        build_data["pure_python"] = False
        build_data["force_include"][str(tree)] = "kbundle_command/download"
