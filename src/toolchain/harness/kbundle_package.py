"""usage: kbundle_package.py FOLDER

Build the project in FOLDER with its own build backend, and install it into build/packages. This is what
`pip install --no-build-isolation --no-deps --target` does, for environments that have no pip too.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import shutil
import sys
import tempfile
import traceback
import zipfile
from importlib import metadata
from pathlib import Path
from typing import NoReturn

from kbundle_installed import distributions, write_script
from kbundle_project import BuildSystem, build_system, is_project, read

ROOT = Path(__file__).parent.parent
TARGET = ROOT / "build" / "packages"
UNPREPARED = 69  # KB_PACKAGE_UNPREPARED: the author has something to install, or to add to the spec


def give_up(advice: str) -> NoReturn:
    print(f"error: {advice}", file=sys.stderr)
    sys.exit(UNPREPARED)


def assume_gpu() -> None:
    """Many a setup.py leaves out its CUDA code unless PyTorch sees a GPU, and a rebuild has none."""
    digits = os.environ.get("CUDAARCHS", "").rstrip("af")
    if not digits or "torch" not in read(Path("setup.py")) or importlib.util.find_spec("torch") is None:
        return
    cuda = importlib.import_module("torch").cuda
    if not cuda.is_available():
        vars(cuda).update(
            is_available=lambda: True,
            device_count=lambda: 1,
            current_device=lambda: 0,
            get_device_capability=lambda device=None: (int(digits[:-1]), int(digits[-1])),
        )


def install_wheel(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            top, _, rest = member.filename.partition("/")
            kind, _, name = rest.partition("/") if top.endswith(".data") else ("purelib", "", member.filename)
            if member.is_dir():
                continue
            member.filename = {"scripts": "bin/", "headers": "include/"}.get(kind, "") + name
            file = Path(archive.extract(member, TARGET))
            if kind == "scripts" and file.read_bytes().startswith(b"#!python"):
                file.write_bytes(os.fsencode(f"#!{sys.executable}\n") + file.read_bytes().partition(b"\n")[2])
            if kind == "scripts" or member.external_attr >> 16 & 0o100:
                file.chmod(0o755)


def install_without_wheel(scratch: str) -> None:
    """Before version 70.1 setuptools needs the package wheel to make one, and `python -m venv` leaves that out."""
    places = {"lib": TARGET, "scripts": TARGET / "bin", "headers": TARGET / "include", "data": TARGET}
    sys.argv = ["setup.py", "install", "--single-version-externally-managed", f"--record={scratch}/files"]
    sys.argv += ["--no-compile", *(f"--install-{kind}={place}" for kind, place in places.items())]
    sys.path.insert(0, os.getcwd())
    text = Path("setup.py").read_bytes() if Path("setup.py").exists() else b"import setuptools; setuptools.setup()"
    exec(compile(text, "setup.py", "exec"), {"__name__": "__main__", "__file__": os.path.abspath("setup.py")})


def build(system: BuildSystem) -> None:
    module, _, attributes = system.backend.partition(":")
    sys.path[:0] = map(os.path.abspath, system.backend_path)
    backend = functools.reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))
    assume_gpu()
    with tempfile.TemporaryDirectory() as scratch:
        makers = ("setuptools.command.bdist_wheel", "wheel")
        if module == "setuptools.build_meta" and not any(map(importlib.util.find_spec, makers)):
            install_without_wheel(scratch)
        else:
            install_wheel(Path(scratch, backend.build_wheel(scratch)))


def is_installed(name: str) -> bool:
    try:
        metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return False
    return True


def explain(error: BaseException, system: BuildSystem, folder: str) -> None:
    if isinstance(error, ModuleNotFoundError):
        absent = [name for name in system.requires if name != "wheel" and not is_installed(name)]
        names = " ".join(absent) or str(error.name).split(".")[0]
        give_up(f'the build needs {names}, which this Python lacks; add it with "pip install" or "uv pip install"')
    name = getattr(error, "filename", None)
    if isinstance(error, FileNotFoundError) and name and (ROOT / "sources") in Path(name).absolute().parents:
        give_up(f'the build reads {os.path.normpath(Path(folder, os.path.relpath(name)))}; add it to "sources"')


def everything_in(folder: Path) -> set[Path]:
    return {Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files}


def remove(paths: set[Path]) -> None:
    for path in (path for path in paths if path.parent not in paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def link_missing(files: set[Path], source: Path, place: Path) -> None:
    for file in files:
        if (source / file).is_file() and not os.path.lexists(place / file):
            (place / file).parent.mkdir(parents=True, exist_ok=True)
            (place / file).symlink_to(source / file)


def files_of(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in everything_in(folder) if "__pycache__" not in path.parts}


def join_with_sources(package: Path, project: Path) -> None:
    """Give each what only the other has, so that both are what an editable install would be.

    Python looks beside a script first, where the sources would lack what was compiled. And a project that is always
    installed with -e may leave modules or data out of its wheel without anyone noticing.
    """
    markers = [*project.glob(f"{package.name}/__init__.py"), *sorted(project.glob(f"*/{package.name}/__init__.py"))]
    start = read(package / "__init__.py")
    candidates = {marker.parent: files_of(marker.parent) for marker in markers if read(marker) == start}
    if candidates:
        built = files_of(package)
        source = max(candidates, key=lambda folder: len(candidates[folder] & built))
        link_missing(built, package, source)
        link_missing(candidates[source], source, package)


def main() -> None:
    folder = sys.argv[1]
    project = Path(folder).resolve()
    if not is_project(project):
        give_up(
            f'packages: "{folder}" has no pyproject.toml or setup.py among the sources; add "{folder}" to "sources"'
        )
    del sys.path[0]
    os.chdir(project)
    TARGET.mkdir(exist_ok=True)
    sys.path_importer_cache.clear()
    # The sources have no history to take a version from.
    os.environ.setdefault("SETUPTOOLS_SCM_PRETEND_VERSION", "0.0.0")
    system, sources, earlier = build_system(project), everything_in(ROOT / "sources"), everything_in(TARGET)
    try:
        build(system)
    except Exception as error:
        traceback.print_exc()
        explain(error, system, folder)
        sys.exit(1)
    for found in distributions(TARGET):
        for name, text in found.scripts().items():
            write_script(TARGET / "bin" / name, sys.executable, text)
    # Objects and logs differ from one build to the next, and nothing that is timed comes from them.
    remove(everything_in(ROOT / "sources") - sources)
    for marker in set(TARGET.glob("*/__init__.py")) - earlier:
        join_with_sources(marker.parent, project)


if __name__ == "__main__":
    main()
