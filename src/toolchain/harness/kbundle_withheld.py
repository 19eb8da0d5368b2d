"""Which of the installed packages the code must not get: the project's own, and editable ones that it cannot see."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from kbundle_installed import Distribution
from kbundle_project import is_project, likely_modules, name_of, slug


def is_within(path: Path, folder: Path) -> bool:
    return path == folder or folder in path.parents


class Withheld:
    """`request` is what toolchain/venv.c writes."""

    def __init__(self, request: dict[str, Any], installed: list[Distribution]) -> None:
        self.checkout = Path(request["checkout"]).resolve() if "checkout" in request else None
        self.shown = [Path(folder) for folder in request["shown"]]
        self.downloads = Path(request["prefixes"][0], "src").resolve()  # where pip clones an editable URL to
        self.files: set[Path] = set()
        self.report: list[dict[str, Any]] = []
        top = self.checkout or (Path(request["sources"]) if "sources" in request else None)
        self.spec = Path(os.path.normpath((top or Path("/")) / request["folder"]))
        self.listed = [Path(os.path.normpath(self.spec / folder)) for folder in request["packages"]]
        around = [folder for folder in [self.spec, *self.spec.parents] if top and is_within(folder, top)]
        projects = {name_of(folder): folder for folder in [*reversed(around), *self.listed] if is_project(folder)}
        # Nobody builds PyTorch to time a problem that lies in its repository.
        kept = {"torch", *map(slug, request["kept"])}
        built = {slug(name.split("-")[0]) for name in request["built"]}

        for found in installed:
            is_own = found.name in projects or (found.origin is not None and self.is_own(found.origin))
            is_unseen = found.is_editable and found.origin is not None and not self.is_shown(found.origin)
            if found.name in built or (found.name not in kept and (is_own or is_unseen)):
                self.files |= found.files()
                self._tell(found.name, projects.get(found.name, found.origin), found)
        for name, folder in projects.items():
            if name not in kept:
                self._tell(name, folder, None)

    def is_own(self, path: Path) -> bool:
        return self.checkout is not None and is_within(path, self.checkout) and not is_within(path, self.downloads)

    def is_shown(self, path: Path) -> bool:
        return any(is_within(path, folder) for folder in self.shown)

    def _tell(self, name: str, folder: Path | None, found: Distribution | None) -> None:
        """Only an author is told what to do about it."""
        if self.checkout is None or folder is None:
            return
        modules = likely_modules(folder) | (found.modules() if found else set()) | {name.replace("-", "_")}
        entry = {"name": name, "modules": sorted(filter(None, modules)), "isInstalled": found is not None}
        if self.is_own(folder) or folder in self.listed:
            entry |= {"folder": os.path.relpath(folder, self.spec), "isListed": folder in self.listed}
        self.report.append(entry)
