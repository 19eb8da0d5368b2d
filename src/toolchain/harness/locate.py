"""Print where this interpreter and its packages are, as JSON on a last line.

This is the one file that runs outside the sandbox, so it imports no package and none of a bundle's code.
"""

import json
import os
import re
import sys


def pytorch_in(folder: str) -> str:
    """The version of the PyTorch there, or nothing."""
    try:
        with open(os.path.join(folder, "torch", "version.py"), encoding="utf-8") as file:
            found = re.search(r"^__version__\b.*?['\"](.+?)['\"]", file.read(), re.MULTILINE)
    except OSError:
        return ""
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


def main() -> None:
    folders = list(filter(holds_packages, map(os.path.normpath, sys.path)))
    found = {
        "executable": os.path.abspath(sys.executable),
        "version": sys.version_info[0] * 100 + sys.version_info[1],
        "prefixes": [os.path.abspath(sys.prefix), os.path.abspath(sys.base_prefix)],
        "packages": folders,
        "versions": versions_in(folders),
    }
    for folder in filter(pytorch_in, reversed(folders)):
        found["pytorch"] = pytorch_in(folder)
        found["hasBytecode"] = os.path.exists(os.path.join(folder, "torch", "__pycache__"))
    print("\n" + json.dumps(found))


if __name__ == "__main__":
    main()
