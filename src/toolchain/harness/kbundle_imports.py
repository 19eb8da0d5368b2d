"""The Python modules that a command's scripts take from the machine. This runs none of the scripts.

scan SOURCES COMMAND... <SCRIPTS   "module NAME PACKAGE VERSION" for each that is here, "unresolved NAME" for each that
                                   is needed and is not, and "file PATH" for the sources that the scripts import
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


def imports_in(node: ast.AST, is_guarded: bool = False) -> Iterator[tuple[str, bool]]:
    """Each dotted name, and whether a `try` lets the script go on without it. A relative one starts with a dot."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, is_guarded) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from ((f"{'.' * node.level}{node.module or ''}.{alias.name}", is_guarded) for alias in node.names)
    elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
        if getattr(node.func, "attr", getattr(node.func, "id", "")) in ("import_module", "__import__"):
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


def scan(sources: Path, commands: list[str], scripts: list[str]) -> None:
    own: dict[str, list[Path]] = {}
    for file in sources.rglob("*.py"):
        own.setdefault(file.parent.name if file.stem == "__init__" else file.stem, []).append(file)
    folders = {folder.name for files in own.values() for file in files for folder in file.relative_to(sources).parents}
    seen = set(map(Path, scripts))
    pending = [found for file in seen for found in parse(file.read_bytes())]
    for text in commands:
        pending += [(name, False) for name in re.findall(r"python[\d.]* (?:-\w+ )*?-m ([\w.]+)", text)]
        pending += [found for code in re.findall(r"(?s)python[\d.]* (?:-\w+ )*?-c (.*)", text) for found in parse(code)]
    lines = set()
    while pending:
        dotted, is_guarded = pending.pop()
        name = dotted.split(".")[0]
        place = place_of(name) if name.isidentifier() else None
        if place is not None and not place.startswith(f"{sources.parent}/") and name not in own:
            if not is_standard(place):
                lines.add(f"module {name} {package_of(name, place)}")
        elif not name or name in own or name in folders:
            for file in {file for part in [*dotted.split("."), "__main__"] for file in own.get(part, [])} - seen:
                seen.add(file)
                pending += parse(file.read_bytes())
        elif place is None and name.isidentifier() and not is_guarded:
            lines.add(f"unresolved {name}")
    print(*sorted(lines), *(f"file {file}" for file in seen), sep="\n")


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
