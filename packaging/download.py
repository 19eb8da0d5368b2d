"""The binary download: the command, bubblewrap, micromamba and their libraries, for Linux with glibc 2.17 or later."""

import gzip
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from workshop import SUBDIRS, TOP, VERSION, Workshop, debian_version, pinned, say

MACHINES = list(SUBDIRS)
GLIBC = (2, 17)
OF_GLIBC = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|resolv|util)\.so")
# Where conda-forge's packages could not be had, with the file of each one's terms.
FROM_DEBIAN = {"x86_64": {}, "aarch64": {"jansson": "LICENSE", "bubblewrap": "COPYING", "libcap2": "License"}}
NOTICE = """kbundle's download carries the programs and libraries that are named here, each with its version and terms.
A folder named NAME-VERSION-BUILD is of a package of conda-forge, and its "recipe" says where its source is.
A folder named NAME_VERSION is of a source package of Debian.
bubblewrap is under the LGPL, and libgit2 under the GPL with a linking exception. Whoever publishes this download must
offer their sources too.
"""


def needs(program: Path, readelf: Path) -> tuple[list[str], tuple[int, ...]]:
    """The libraries that it loads, but for glibc's, and the newest version of glibc that it asks for."""
    said = subprocess.check_output([readelf, "--wide", "--dynamic", "--version-info", program], text=True, env={})
    versions = [tuple(map(int, version.split("."))) for version in re.findall(r"Name: GLIBC_([\d.]+)", said)]
    return [name for name in re.findall(r"NEEDED.*\[(.*)\]", said) if not OF_GLIBC.match(name)], max(versions)


def add_libraries(out: Path, libraries: Path, readelf: Path) -> tuple[int, ...]:
    """Copy all that the programs load, and return the oldest glibc that serves them."""
    files = [out / "kbundle", *(out / "lib").iterdir()]
    oldest: tuple[int, ...] = ()
    for file in files:
        names, version = needs(file, readelf)
        oldest = max(oldest, version)
        for name in names:
            if not (out / "lib" / name).exists():
                files.append(Path(shutil.copy(libraries / "lib" / name, out / "lib")))
    return oldest


def add_licences(out: Path, shop: Workshop, machine: str) -> None:
    for spec in pinned(f"libraries for {machine}"):
        package = shop.packages / "conda" / SUBDIRS[machine] / "-".join(spec.replace("==", "").split())
        shutil.copytree(package / "info/licenses", out / package.name)
        shutil.copytree(package / "info/recipe", out / package.name / "recipe")
    for name, terms in FROM_DEBIAN[machine].items():
        source = shop.sources(name) / name
        (folder := out / f"{name}_{debian_version(source)}").mkdir()
        shutil.copy(source / terms, folder)
    (out / "README.txt").write_text(NOTICE)


def assemble(shop: Workshop, machine: str) -> Path:
    """Build the download as a folder."""
    tools, libraries, more = shop.tools(f"compiler for {machine}"), shop.libraries(machine), {}
    if FROM_DEBIAN[machine]:
        debian = shop.sources(*FROM_DEBIAN[machine])
        more = {"debian": str(debian), "bubblewrap_version": debian_version(debian / "bubblewrap")}
    work = shop.make("download.mk", machine, tools, machine=machine, libraries=libraries, **more)
    out = work / f"kbundle-{VERSION}-linux-{machine}"
    shutil.rmtree(out, ignore_errors=True)
    (out / "lib").mkdir(parents=True)
    shutil.copy(work / "kbundle", out)
    shutil.copy(work / "bwrap" if more else libraries / "bin/bwrap", out / "lib")
    shutil.copy(libraries / "bin/micromamba", out / "lib")
    oldest = add_libraries(out, libraries, tools / f"bin/{machine}-conda-linux-gnu-readelf")
    if oldest > GLIBC:
        sys.exit(f"packaging: a package of packages.ini needs glibc {oldest}, and the download promises {GLIBC}")
    add_licences(out / "licences", shop, machine)
    shutil.copy(TOP / "README.md", out)
    shutil.copytree(TOP / "doc", out / "doc", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    shutil.copytree(TOP / "packaging/completion", out / "completion")
    # Neither the umask nor the checkout's modes may show.
    for path in [out, *out.rglob("*")]:
        path.chmod(0o755 if path.is_dir() or path == out / "kbundle" or path.parent == out / "lib" else 0o644)
    say(f"{out.name} needs glibc {'.'.join(map(str, oldest))} or later")
    return out


def archive(tree: Path, folder: Path) -> Path:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        # GNU tar warns of the time 0, so this is the start of 2020.
        member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 1577836800
        return member

    packed = tree.with_name("download.tar.gz")
    with gzip.GzipFile(packed, "wb", 6, mtime=0) as zipped, tarfile.open(fileobj=zipped, mode="w") as tar:
        tar.add(tree, tree.name, filter=anonymous)
    return packed.replace(folder / f"{tree.name}.tar.gz")
