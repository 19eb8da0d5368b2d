"""The Python modules that a command's scripts take from the machine. This runs none of the scripts.

scan SOURCES COMMAND... <SCRIPTS   "module NAME PACKAGE VERSION" for each that is here, "unresolved NAME" for each that
                                   is needed and is not, "file PATH" for the sources that the scripts import, and
                                   "version NAME VERSION" for Python, and for PyTorch and Triton if they are used.
                                   A command "package:FOLDER" stands for the build of that project.
lacks NAME...                      those that are not here
loads NAME...                      import them, and print "NAME ERROR" for each that fails
"""

from __future__ import annotations

import ast
import importlib.util
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path

from kbundle_project import build_system, read, requirement_name, slug
from locate import pytorch_in


def imports_in(node: ast.AST, is_guarded: bool = False) -> Iterator[tuple[str, bool]]:
    """Each dotted name, and whether a `try` lets the script go on without it. A relative one starts with a dot."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, is_guarded) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        start = "." * node.level + (f"{node.module}." if node.module else "")
        yield from ((start + alias.name, is_guarded) for alias in node.names)
    elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
        if getattr(node.func, "attr", getattr(node.func, "id", "")) in ("import_module", "__import__", "importorskip"):
            yield str(node.args[0].value), is_guarded
    for child in ast.iter_child_nodes(node):
        yield from imports_in(child, is_guarded or isinstance(node, ast.Try))


def parse(text: str | bytes) -> list[tuple[str, bool]]:
    try:
        return list(imports_in(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):
        return []


def place_of(name: str) -> str | None:
    """Where a top-level module lies: nothing if it is built in, and None if it is not here."""
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(name)
        if spec is not None:
            return str(spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or []), ""))
    return None


def is_standard(place: str) -> bool:
    return not place or (place.startswith(sysconfig.get_path("stdlib") + "/") and "-packages/" not in place)


def package_of(name: str, place: str) -> str:
    """The name and version of the distribution that lies beside a module and lists it."""
    folder = next((parent for parent in Path(place).parents if parent.name != name), Path("/"))
    for info in sorted(folder.glob("*-*.*-info")):
        for listing in (info / "top_level.txt", info / "RECORD"):
            with suppress(OSError):
                if re.search(rf"^{re.escape(name)}([/.]|$)", listing.read_text(errors="replace"), re.MULTILINE):
                    return " ".join([*info.stem.split("-"), "unknown"][:2])
    return f"{name} unknown"


def imports_of_build(folder: Path) -> list[tuple[str, bool]]:
    system = build_system(folder)
    backend = [] if system.backend_path else [(system.backend.split(":")[0], False)]
    helpers = [name.replace("-", "_").replace("cython", "Cython") for name in system.requires if name != "wheel"]
    return backend + parse(read(folder / "setup.py")) + [(name, True) for name in helpers]


def with_dependencies(names: set[str]) -> set[str]:
    """These distributions, and all that they need."""
    from importlib import metadata

    found, pending = set(), list(map(slug, names))
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            with suppress(metadata.PackageNotFoundError, ValueError):
                pending += [requirement_name(text) for text in metadata.requires(name) or [] if "extra" not in text]
    return found


def versions(modules: dict[str, str]) -> Iterator[str]:
    """`modules` has the distribution of each that is imported."""
    yield f"version python {sys.version.split()[0]}"
    yield f"version prefix {sys.prefix}"
    used = set(modules) | (with_dependencies(set(modules.values())) if modules and sys.version_info[1] > 7 else set())
    torch, triton = place_of("torch"), place_of("triton")
    if torch and "torch" in used:
        yield f"version pytorch {pytorch_in(str(Path(torch).parent.parent)) or package_of('torch', torch).split()[1]}"
    if triton and used & {"torch", "triton"}:
        yield f"version triton {package_of('triton', triton).split()[1]}"


class Sources:
    """The project's own modules."""

    def __init__(self, top: Path, scripts: set[Path]) -> None:
        self.named: dict[str, list[Path]] = {}  # each as a path without its ending
        files = set(top.rglob("*.py"))
        for file in files:
            module = file.parent if file.stem == "__init__" else file.with_suffix("")
            self.named.setdefault(module.name, []).append(module)
        self.folders = {folder.name for file in files for folder in file.relative_to(top).parents}
        self.packages = {file.parent for file in files if file.stem == "__init__"}
        self.starts = {Path.cwd(), *(script.parent for script in scripts)}

    def top_level(self, name: str) -> list[Path]:
        """A package's own module called triton does not stand for Triton."""
        modules = self.named.get(name, [])
        return [path for path in modules if path.parent in self.starts or self.packages.isdisjoint(path.parents)]

    def files_of(self, dotted: str, importer: Path) -> set[Path]:
        parts = [*filter(None, dotted.split(".")), "__main__"]
        level = len(dotted) - len(dotted.lstrip("."))
        roots = [*importer.parents][level - 1 : level] if level else [path.parent for path in self.top_level(parts[0])]
        modules = [root.joinpath(*parts[: count + 1]) for root in roots for count in range(len(parts))]
        # Then the import path is put together at run time, and only the names are left to go by.
        modules = modules or [module for part in parts for module in self.named.get(part, [])]
        files = [file for module in modules for file in (Path(f"{module}.py"), module / "__init__.py")]
        return set(filter(Path.is_file, files))


def scan(sources: Path, commands: list[str], scripts: list[str]) -> None:
    seen = set(map(Path, scripts))
    own = Sources(sources, seen)
    pending: list[tuple[str, bool]] = []
    for text in commands:
        pending += [(name, False) for name in re.findall(r"python[\d.]* (?:-\w+ )*?-m ([\w.]+)", text)]
        pending += [found for code in re.findall(r"(?s)python[\d.]* (?:-\w+ )*?-c (.*)", text) for found in parse(code)]
        # As in `-m timeit -s CODE`, or with arguments after the code.
        pending += [(name, True) for name in re.findall(r"\b(?:from|import) ([\w.]+)", text)]
        pending += [("pytest_benchmark", True)] * ("--benchmark-" in text)
        pending += imports_of_build(Path(text[len("package:") :])) if text.startswith("package:") else []
    lines, modules = set(), {}
    imports = [(*found, sources) for found in pending]
    imports += [(*found, file) for file in seen for found in parse(file.read_bytes())]
    while imports:
        dotted, is_guarded, importer = imports.pop()
        name = dotted.split(".")[0]
        place = place_of(name) if name.isidentifier() else None
        if place is not None and not place.startswith(f"{sources.parent}/") and not own.top_level(name):
            if not is_standard(place) and name not in modules:
                modules[name], version = package_of(name, place).split(" ", 1)
                lines.add(f"module {name} {modules[name]} {version}")
        elif not name or name in own.named or name in own.folders:
            for file in own.files_of(dotted, importer) - seen:
                seen.add(file)
                imports += [(*found, file) for found in parse(file.read_bytes())]
        elif place is None and name.isidentifier() and not is_guarded:
            lines.add(f"unresolved {name}")
    print(*versions(modules), *sorted(lines), *(f"file {file}" for file in seen), sep="\n")


def load(name: str) -> None:
    try:
        with redirect_stdout(sys.stderr):
            importlib.import_module(name)
    except Exception as error:
        print(name, (str(error).strip().splitlines() or [type(error).__name__])[-1])


def main() -> None:
    action, *names = sys.argv[1:]
    sys.path[:] = [folder for folder in sys.path if folder != str(Path(__file__).parent)]
    if action == "scan":
        scan(Path(names[0]), names[1:], sys.stdin.read().splitlines())
        return
    for name in names:
        if action == "loads":
            load(name)
        elif not name.isidentifier() or place_of(name) is None:
            print(name)


if __name__ == "__main__":
    main()
