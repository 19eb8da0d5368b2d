"""Executing a problem's or a candidate's file as a module."""

from __future__ import annotations

import importlib.util
import json
import linecache
import sys
from pathlib import Path
from types import ModuleType
from typing import Any


def _decode(data: bytes) -> str:
    """Python itself reads every encoding that editors write but UTF-16 and UTF-32."""
    encoding = json.detect_encoding(data)
    text = importlib.util.decode_source(data) if encoding.startswith("utf-8") else data.decode(encoding)
    return text.replace("\r\n", "\n").rstrip("\x1a")


def load(name: str, path: Path, inherited: dict[str, Any]) -> ModuleType:
    """Run the file with `inherited` among its globals, and its folder on the import path."""
    text = _decode(path.read_bytes())
    module = sys.modules[name] = ModuleType(name)
    vars(module).update({key: value for key, value in inherited.items() if not key.startswith("__")})
    module.__file__ = str(path)
    # Triton reads a kernel's source back through this cache.
    linecache.cache[str(path)] = (len(text), None, text.splitlines(keepends=True), str(path))
    sys.path.append(str(path.parent))
    exec(compile(text, path, "exec", dont_inherit=True), vars(module))
    return module


def member(module: ModuleType, name: str) -> Any:
    if not callable(getattr(module, name, None)):
        raise LookupError(f"{Path(module.__file__ or '').name} defines no {name}")
    return getattr(module, name)
