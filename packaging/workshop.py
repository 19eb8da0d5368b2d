"""The folder of a build, and the packages of conda-forge and Debian that are fetched for it."""

import asyncio
import configparser
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import rattler

TOP = Path(__file__).resolve().parents[1]
VERSION = re.findall(r"AC_INIT\(\[kbundle\], \[(.*?)\]", (TOP / "configure.ac").read_text())[0]
SUBDIRS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}


def say(text: str) -> None:
    print(f"packaging: {text}", file=sys.stderr, flush=True)


def pinned(section: str) -> list[str]:
    lists = configparser.ConfigParser(allow_no_value=True, delimiters=[":"])
    lists.optionxform = str  # type: ignore[assignment, method-assign]
    lists.read(TOP / "packaging/packages.ini")
    if section not in lists:
        sys.exit(f"packaging: packages.ini has no [{section}], so this cannot be built on this machine")
    return list(lists[section])


class Workshop:
    def __init__(self, folder: Path) -> None:
        if re.search(r"[^\w/.+@-]", f"{folder}{TOP}"):
            sys.exit(f"packaging: make cannot work with the spaces or signs in {folder} or {TOP}; use another folder")
        self.folder = folder
        # Several builds can share what is downloaded.
        self.packages = Path(os.environ.get("KBUNDLE_PACKAGES") or folder / "packages")

    def tools(self, name: str) -> Path:
        """A conda environment whose programs run here."""
        return self._environment(f"{name} on {platform.machine()}", platform.machine(), runs_here=True)

    def libraries(self, machine: str) -> Path:
        """Just the listed packages, for copying. No path of this machine is written into them."""
        return self._environment(f"libraries for {machine}", machine, runs_here=False)

    def _environment(self, section: str, machine: str, runs_here: bool) -> Path:
        specs, prefix = pinned(section), self.packages / section.replace(" ", "-")
        stamp = prefix / "specs"
        if not stamp.exists() or stamp.read_text().splitlines() != specs:
            say(f"installing from conda-forge: {section}")
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(self._install(specs, prefix, rattler.Subdir(SUBDIRS[machine]), runs_here))
            stamp.write_text("\n".join(specs))
        return prefix

    async def _install(self, specs: list[str], prefix: Path, subdir: rattler.Subdir, runs_here: bool) -> None:
        gateway = rattler.Gateway(cache_dir=self.packages / "index")
        here = rattler.VirtualPackage.detect()
        subdirs = [subdir, rattler.Subdir("noarch")]
        records = await rattler.solve(["conda-forge"], specs, gateway, subdirs, virtual_packages=here)
        names = {spec.split()[0] for spec in specs}
        await rattler.install(
            [record for record in records if runs_here or record.name.normalized in names],
            prefix,
            cache_dir=self.packages / "conda" / str(subdir),
            platform=subdir,
            execute_link_scripts=False,
            show_progress=False,
            # libcrypto reads its settings below this prefix, so it is one that only root could make.
            alternative_target_prefix=None if runs_here else "/nonexistent",
        )

    def sources(self, *names: str) -> Path:
        """A folder with these source packages of this machine's Debian release, each under its name."""
        folder = self.packages / "debian"
        missing = [name for name in names if not (folder / name).exists()]
        if not missing:
            return folder
        if not shutil.which("apt-get") or not shutil.which("dpkg-source"):
            sys.exit(
                f"packaging: the sources of {', '.join(missing)} come from apt-get, which needs Debian and dpkg-dev"
            )
        say(f"getting the sources of {', '.join(missing)}")
        apt = folder / "apt"
        shutil.rmtree(apt, ignore_errors=True)
        (apt / "lists/partial").mkdir(parents=True)
        release = f"Release: {platform.freedesktop_os_release()['VERSION_CODENAME']}"
        ask = [
            "apt-get",
            "indextargets",
            "--no-release-info",
            "--format",
            "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)",
        ]
        lines = subprocess.check_output([*ask, "Identifier: Packages", release, "Component: main"], text=True)
        (apt / "sources.list").write_text(lines.partition("\n")[0])
        settings = [
            "Etc::SourceList=sources.list",
            "Etc::SourceParts=none",
            "State::Lists=lists",
            "Cache=.",
            "State::status=none",
        ]
        own = [f"-oDir::{setting.replace('=', f'={apt}/')}" for setting in settings]
        get = ["apt-get", "-qq", "-oAPT::Sandbox::User=root", *own]
        subprocess.run([*get, "update"], check=True, stdout=sys.stderr)
        subprocess.run(
            [*get, "source", "--only-source", "--download-only", *missing], check=True, cwd=apt, stdout=sys.stderr
        )
        for name in missing:
            subprocess.run(
                ["dpkg-source", "-q", "-x", "--no-check", *apt.glob(f"{name}_*.dsc"), name],
                check=True,
                cwd=apt,
                stdout=sys.stderr,
            )
            (apt / name).rename(folder / name)
        shutil.rmtree(apt)
        return folder

    def make(self, makefile: str, name: str, tools: Path, **variables: object) -> Path:
        """Run one of the makefiles here in a folder of its own, with none of the user's flags, and return that."""
        work = self.folder / "objects" / name
        work.mkdir(parents=True, exist_ok=True)
        words = [f"{key}={value}" for key, value in {"srcdir": TOP, "version": VERSION, **variables}.items()]
        subprocess.run(
            [
                tools / "bin/make",
                "-sr",
                f"-j{len(os.sched_getaffinity(0))}",
                "-f",
                TOP / "packaging" / makefile,
                *words,
            ],
            check=True,
            cwd=work,
            stdout=sys.stderr,
            env={"PATH": f"{tools}/bin:/usr/bin:/bin", "LC_ALL": "C", "TMPDIR": str(work), "HOME": str(work)},
        )
        return work


def debian_version(source: Path) -> str:
    return (source / "debian/changelog").read_text().split()[1].strip("()").rpartition(":")[2]
