"""What a Python project's files say of it. They are only read, never executed."""

from __future__ import annotations

import ast
import importlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

LEGACY_BACKEND = "setuptools.build_meta:__legacy__"


class BuildSystem(NamedTuple):
    backend: str
    backend_path: list[str]
    requires: list[str]  # the names alone


def slug(name: str) -> str:
    """The one spelling of a distribution's name."""
    return re.sub(r"[-_.]+", "-", name).lower()


def requirement_name(requirement: str) -> str:
    return slug(re.split(r"[^\w.-]", requirement.strip())[0])


def read(file: Path) -> str:
    """Nothing if it cannot be read."""
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def is_project(folder: Path) -> bool:
    return (folder / "pyproject.toml").is_file() or (folder / "setup.py").is_file()


def _section(text: str, name: str) -> str:
    found = re.search(rf"(?ms)^\[{re.escape(name)}\][^\n]*$(.*?)(?=^\[|\Z)", text)
    return found.group(1) if found else ""


def _setting(folder: Path, table: str, key: str) -> Any:
    """A string or a list of strings in pyproject.toml, or None."""
    text = read(folder / "pyproject.toml")
    with suppress(ImportError, ValueError, AttributeError, RecursionError):
        found = importlib.import_module("tomllib").loads(text)
        for part in table.split("."):
            found = found.get(part, {})
        return found.get(key)
    # Python has no TOML parser before 3.11, but writes such values the same way.
    lines = re.split(rf"(?m)^\s*{key}\s*=\s*", _section(text, table))[-1].splitlines()[:200]
    for count in range(len(lines)):
        with suppress(SyntaxError, ValueError, TypeError, RecursionError):
            return ast.literal_eval("\n".join(lines[: count + 1]))
    return None


def build_system(folder: Path) -> BuildSystem:
    backend, path, requires = (
        _setting(folder, "build-system", key) for key in ("build-backend", "backend-path", "requires")
    )
    return BuildSystem(
        backend or LEGACY_BACKEND, path or [], [requirement_name(text) for text in requires or ["setuptools"]]
    )


def _name_in_setup(folder: Path) -> Any:
    try:
        nodes = list(ast.walk(ast.parse(read(folder / "setup.py"))))
    except (SyntaxError, ValueError, RecursionError):
        return None
    variables = {ast.dump(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    for call in nodes:
        if isinstance(call, ast.Call) and getattr(call.func, "attr", getattr(call.func, "id", "")) == "setup":
            for value in (keyword.value for keyword in call.keywords if keyword.arg == "name"):
                if isinstance(value, ast.Name):
                    value = variables.get(ast.dump(ast.Name(value.id, ast.Store())), value)
                return getattr(value, "value", None)
    return None


def name_of(folder: Path) -> str:
    """Nothing where only a build can tell."""
    configured = re.search(r"(?m)^name\s*=\s*(\S+)", _section(read(folder / "setup.cfg"), "metadata"))
    name = (
        _setting(folder, "project", "name")
        or _setting(folder, "tool.poetry", "name")
        or (configured and configured.group(1))
        or _name_in_setup(folder)
    )
    return slug(name) if isinstance(name, str) else ""


def likely_modules(folder: Path) -> set[str]:
    """The top-level modules that the usual layouts would give."""
    packages = [file.parent for place in ("", "src/", "python/") for file in folder.glob(f"{place}*/__init__.py")]
    return {path.stem for path in [*packages, *folder.glob("src/*.py")]} - {"test", "tests"}
