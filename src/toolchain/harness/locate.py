"""Print where this interpreter and its packages are, as JSON on a last line.

This runs outside the sandbox, so it imports no package and none of a bundle's code. A second argument names a virtual
environment that may be a stranger's. Then this is its base interpreter, and the environment's files are only read.
"""

import glob
import json
import os
import re
import site
import sys


def read(file: str) -> str:
    try:
        with open(file, encoding="utf-8", errors="replace") as opened:
            return opened.read()
    except OSError:
        return ""


def pytorch_in(folder: str) -> str:
    """The version of the PyTorch there, or nothing."""
    found = re.search(r"(?m)^__version__\b.*?['\"](.+?)['\"]", read(os.path.join(folder, "torch", "version.py")))
    return found.group(1) if found else ""


def holds_packages(folder: str) -> bool:
    """Other folders on the import path are the user's own work, which the sandbox does not show."""
    is_named_so = os.path.basename(folder) in ("site-packages", "dist-packages")
    return os.path.isabs(folder) and os.path.isdir(folder) and (is_named_so or bool(pytorch_in(folder)))


def versions_in(folders: "list[str]") -> "dict[str, str]":
    """Each package's version, by its name in lower case with dashes."""
    names = [name for folder in reversed(folders) for name in os.listdir(folder)]
    found = filter(None, (re.fullmatch(r"([^-]+)-([^-]+)(-.*)?\.(dist|egg)-info", name) for name in names))
    return {re.sub(r"[_.]+", "-", match.group(1).lower()): match.group(2) for match in found}


def import_path_of(venv: str) -> "list[str]":
    """What `site` would make of it, but for the lines of .pth files that are code."""
    own = os.path.join(venv, "lib", os.path.basename(os.path.dirname(os.__file__)), "site-packages")
    lines = [line for file in sorted(glob.glob(glob.escape(own) + "/*.pth")) for line in read(file).splitlines()]
    folders = [own] + [os.path.join(own, line) for line in lines]
    if re.search(r"(?mi)^include-system-site-packages *= *true", read(os.path.join(venv, "pyvenv.cfg"))):
        folders += [site.getusersitepackages()] + site.getsitepackages()
    return [os.path.realpath(folder) for folder in folders if os.path.isdir(folder)]


def main() -> None:
    venv = sys.argv[2] if len(sys.argv) > 2 else ""
    prefix = venv or os.path.abspath(sys.prefix)
    path = list(map(os.path.normpath, import_path_of(venv) if venv else sys.path))
    folders = sorted(set(filter(holds_packages, path)), key=path.index)
    base = os.path.join(sys.base_prefix, "bin", "python3." + str(sys.version_info[1]) + sys.abiflags)
    real = os.path.realpath(sys.executable)
    # An environment made with --copies has an interpreter of its own.
    is_copy = sys.prefix != sys.base_prefix and real.startswith(os.path.realpath(sys.prefix) + "/")
    found = {
        "executable": os.path.join(venv, "bin", "python3") if venv else os.path.abspath(sys.executable),
        "baseExecutable": base if is_copy and os.path.exists(base) else real,
        "version": sys.version_info[0] * 100 + sys.version_info[1],
        "release": sys.version.split()[0],
        "prefixes": [prefix, os.path.abspath(sys.base_prefix)],
        "packages": folders,
        "versions": versions_in(folders),
        "hasBytecode": not re.search(r"(?m)^uv *=", read(os.path.join(prefix, "pyvenv.cfg"))),
    }
    for folder in filter(pytorch_in, reversed(folders)):
        found["pytorch"] = pytorch_in(folder)
        found["hasBytecode"] = os.path.exists(os.path.join(folder, "torch", "__pycache__"))
    print("\n" + json.dumps(found))


if __name__ == "__main__":
    main()
