"""Make the virtual environment that the code gets, out of links to the user's.

Its paths are the same on every machine, so they can be in machine code, and what is withheld is not in it at all.
This runs outside the sandbox, on the base interpreter and without `site`, and imports nothing but the standard library.
The argument is the request of toolchain/venv.c, and the answer is JSON on a last line.
"""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

from kbundle_installed import Distribution, distributions, write_script
from kbundle_project import read
from kbundle_withheld import Withheld, is_within

# What packages look for under sys.prefix, above all conda's.
PREFIX_PARTS = ["include", "share", "libexec", "opt", "ssl", "targets", "nvvm", "lib/*.so*", "lib/*.a", "lib/cmake"]
PREFIX_PARTS += ["bin/ptxas", "bin/cuobjdump", "bin/nvdisasm"]
SYSTEM_PREFIXES = (Path("/"), Path("/usr"), Path("/usr/local"))


def link(path: Path, target: Path) -> None:
    if not os.path.lexists(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)


class Environment:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.folder, self.seen = Path(request["target"]), Path(request["seen"])
        self.prefix, self.base = Path(request["prefixes"][0]), Path(request["prefixes"][-1])
        self.seen_base = self.base if self.base in SYSTEM_PREFIXES else self.seen / "base"
        self.site = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(self.folder)}))
        self.sites = [Path(folder) for folder in request["sites"]]
        self.installed = [found for site in self.sites for found in distributions(site)]
        self.withheld = Withheld(request, self.installed)
        self.holders = {folder for file in self.withheld.files for folder in file.parents}
        self.covers: list[Path] = []

    def add_interpreter(self) -> None:
        real, base = Path(sys.executable).resolve(), self.base.resolve()
        program = self.seen_base / real.relative_to(base) if is_within(real, base) else real
        self.site.mkdir(parents=True)
        link(self.folder / "base", self.base)
        link(self.folder / "lib64", Path("lib"))
        for name in "python", "python3", f"python3.{sys.version_info[1]}":
            link(self.folder / "bin" / name, program)
        settings = f"home = {self.seen_base / 'bin'}\ninclude-system-site-packages = false\n"
        (self.folder / "pyvenv.cfg").write_text(settings, encoding="utf-8")
        for part in [] if self.prefix in SYSTEM_PREFIXES else PREFIX_PARTS:
            for path in self.prefix.glob(part):
                link(self.folder / path.relative_to(self.prefix), path)

    def add_build_settings(self) -> dict[str, Any]:
        """The flags for extensions name the interpreter's folder, even as a run path. Returns them without it."""
        sysconfig.get_config_vars()
        name = next((name for name in sys.modules if name.startswith("_sysconfigdata")), None)
        settings = dict(importlib.import_module(name).build_time_vars if name else {})
        spellings = {self.base, self.base.resolve(), Path(settings.get("prefix", self.base))} - {*SYSTEM_PREFIXES}
        if name and spellings:
            either = "|".join(re.escape(str(path)) for path in sorted(spellings, key=lambda path: -len(str(path))))
            for key, value in settings.items():
                if isinstance(value, str):
                    settings[key] = re.sub(rf"({either})(?![\w.-])", lambda _: str(self.seen_base), value)
            (self.folder / "settings").mkdir()
            (self.folder / "settings" / f"{name}.py").write_text(f"build_time_vars = {settings!a}\n")
            self._at_start(f"import sys; sys.path.insert(0, {str(self.seen / 'settings')!a})")
        return settings

    def _at_start(self, line: str) -> None:
        with (self.site / "0-kbundle.pth").open("a") as file:
            print(line, file=file)

    def _is_withheld(self, path: Path) -> bool:
        return path in self.withheld.files or path / "__init__.py" in self.withheld.files

    def _keeps_line(self, line: str, site: Path) -> bool:
        """Of a .pth file. The folders of packages are all merged here, so none may come back as it is."""
        if line.startswith(("import ", "import\t")):
            return "addsitedir" not in line and str(self.withheld.checkout or "\0") + "/" not in line
        path = Path(os.path.normpath(site / line.rstrip()))
        if not line.strip() or not os.path.exists(path) or path in self.sites or self._is_withheld(path):
            return False
        return is_within(path, site) or (
            self.withheld.is_shown(path.resolve()) and not self.withheld.is_own(path.resolve())
        )

    def _merge(self, place: Path, folders: list[Path]) -> None:
        """Link what the folders hold, the first of each name. A namespace package may be spread over several."""
        entries: dict[str, list[Path]] = {}
        for path in (path for folder in folders for path in folder.iterdir()):
            if self._is_withheld(path):
                self.covers.append(path)
            else:
                entries.setdefault(path.name, []).append(path)
        for name, paths in entries.items():
            first = paths[0]
            is_spread = len(paths) > 1 and first.is_dir() and "." not in name and not (first / "__init__.py").exists()
            if name == "__pycache__":
                if place == self.site:
                    link(place / name, first)
            elif name.endswith(".pth") and place == self.site:
                lines = [line for line in read(first).splitlines() if self._keeps_line(line, first.parent)]
                (place / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            elif is_spread or first in self.holders:
                self._merge(place / name, list(filter(Path.is_dir, paths)))
            else:
                link(place / name, first)

    def add_packages(self) -> None:
        self._merge(self.site, self.sites)
        first: dict[str, Distribution] = {}
        for found in self.installed:
            if first.setdefault(found.name, found).entry.name != found.entry.name and found.entry.suffix != ".egg":
                (self.site / found.entry.name).unlink(missing_ok=True)
        if self.request["packages"]:
            self._at_start(f"import site; site.addsitedir({self.request['place']!a})")
        if "uv" in self.request:
            link(self.folder / "bin" / "uv", Path(self.request["uv"]))
            if not os.path.lexists(self.site / "uv_build"):
                shutil.copy(Path(__file__).with_name("kbundle_uv_build.py"), self.site / "uv_build.py")

    def add_scripts(self) -> None:
        """The user's would start the user's environment. Those of a withheld package then fail to import it."""
        python, folder = str(self.seen / "bin" / "python3"), self.prefix / "bin"
        for found in self.installed:
            for name, text in found.scripts().items():
                write_script(self.folder / "bin" / name, python, text)
        if self.prefix in SYSTEM_PREFIXES or not self.withheld.is_shown(folder.resolve()):
            return
        for file in folder.iterdir():
            if file.is_file() and not file.is_symlink() and os.access(file, os.R_OK | os.X_OK):
                with file.open("rb") as opened:
                    start = opened.read(512)
                if re.match(rb"#!(.*python|/bin/sh\n'''exec' .*python)", start):
                    write_script(self.folder / "bin" / file.name, python, self._text_of(file))

    def _text_of(self, script: Path) -> str:
        if script not in self.withheld.files:
            return read(script)
        owner = next(found.name.replace("-", "_") for found in self.installed if script in found.files())
        return f"raise ModuleNotFoundError({'No module named ' + repr(owner)!a})"

    def describe_build(self, settings: dict[str, Any]) -> str:
        """What decides an extension's bytes besides compiler and packages. PyTorch builds otherwise with ninja."""
        flags = [settings.get(key) for key in ("CC", "CXX", "CFLAGS", "CCSHARED", "LDSHARED", "LDCXXSHARED")]
        text = f"{flags} {self.seen_base} {read(Path(sysconfig.get_config_h_filename()))}".replace(str(self.seen), "")
        has_ninja = shutil.which("ninja", path=f"{self.folder / 'bin'}:{self.request['path']}") is not None
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
        return f"{sys.version.split()[0]}, settings {digest}, {'with' if has_ninja else 'no'} ninja"


def main() -> None:
    empty: dict[str, Any] = {key: [] for key in ("sites", "packages", "kept", "built")}
    environment = Environment(empty | json.loads(sys.argv[1]))
    environment.add_interpreter()
    settings = environment.add_build_settings()
    environment.add_packages()
    environment.add_scripts()
    answer = {
        "build": environment.describe_build(settings),
        "withheld": environment.withheld.report,
        "covers": list(map(str, environment.covers)),
    }
    print("\n" + json.dumps(answer))


if __name__ == "__main__":
    main()
