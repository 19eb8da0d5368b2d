"""The distributions in a folder of packages, however they were installed. None of them is imported."""

from __future__ import annotations

import configparser
import csv
import json
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlparse

from kbundle_project import read, slug


class Distribution:
    def __init__(self, entry: Path) -> None:
        self.entry = entry
        self.name = slug(entry.stem if entry.suffix == ".egg-link" else entry.stem.split("-")[0])
        self.info = entry / "EGG-INFO" if entry.suffix == ".egg" else entry
        self.origin: Path | None = None  # the folder that it was installed from
        self.is_editable = entry.suffix == ".egg-link"
        if self.is_editable:
            self.origin = entry.parent.joinpath(*read(entry).splitlines()[:2]).resolve()
        with suppress(ValueError, KeyError):
            source = json.loads(read(self.info / "direct_url.json"))
            self.is_editable = bool(source["dir_info"].get("editable"))
            self.origin = Path(unquote(urlparse(source["url"]).path)).resolve()

    def _listed(self) -> set[Path]:
        site = self.entry.parent
        paths = [site / row[0] for row in csv.reader(read(self.info / "RECORD").splitlines()) if row]
        paths += [self.info / line for line in read(self.info / "installed-files.txt").splitlines()]
        return {Path(os.path.normpath(path)) for path in paths}

    def files(self) -> set[Path]:
        """Its files, or its folders where the installer kept no list."""
        site, files = self.entry.parent, self._listed()
        for name in [] if files else read(self.info / "top_level.txt").split():
            files |= {site / name, site / f"{name}.py", *site.glob(f"{name}.*so")}
        return files | {self.entry}

    def modules(self) -> set[str]:
        site = self.entry.parent
        tops = {path.relative_to(site).parts[0] for path in self._listed() if site in path.parents}
        names = {top.split(".")[0] for top in tops if "." not in top or top.endswith((".py", ".so"))}
        return {name for name in names if not name.startswith("__")} | set(read(self.info / "top_level.txt").split())

    def scripts(self) -> dict[str, str]:
        """The Python text of each program that it declares."""
        parser = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
        setattr(parser, "optionxform", str)  # noqa: B010 (mypy forbids assigning to a method)
        with suppress(configparser.Error):
            parser.read_string(read(self.info / "entry_points.txt"))
        found = {}
        for name, target in parser.items("console_scripts") if parser.has_section("console_scripts") else []:
            module, _, function = (part.strip() for part in target.split("[")[0].partition(":"))
            if "/" not in name and function:
                found[name] = (
                    f"import sys\nfrom {module} import {function.split('.')[0]}\n"
                    f"if __name__ == '__main__':\n    sys.exit({function}())\n"
                )
        return found


def distributions(site: Path) -> list[Distribution]:
    endings = (".dist-info", ".egg-info", ".egg-link", ".egg")
    return [Distribution(entry) for entry in sorted(site.iterdir()) if entry.suffix in endings]


def write_script(file: Path, python: str, text: str) -> None:
    """Make a program, unless there is one of that name."""
    if not os.path.lexists(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!{'/usr/bin/env python3' if ' ' in python else python}\n{text}", encoding="utf-8")
        file.chmod(0o755)
