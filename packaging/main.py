"""Build what a release offers for download. packaging/build installs what this imports."""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

import download
import page
from hatchling.builders.wheel import WheelBuilder
from workshop import TOP, Workshop


def main() -> None:
    parser = argparse.ArgumentParser(prog="packaging/build", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("product", choices=["page", "download"])
    parser.add_argument("machine", nargs="?", choices=download.MACHINES, default=platform.machine())
    given = parser.parse_args()
    shop = Workshop(given.folder.resolve())
    if given.product == "page":
        print(page.build(shop))
        return
    print(download.archive(download.assemble(shop, given.machine), shop.folder))
    # For wheel_hook.py, which then finds everything built.
    os.environ.update(KBUNDLE_MACHINE=given.machine, KBUNDLE_BUILD=str(shop.folder))
    print(*WheelBuilder(str(TOP)).build(directory=str(shop.folder), versions=["standard"]))


try:
    main()
except subprocess.CalledProcessError as failure:
    sys.exit(f"packaging/build: {failure.cmd[0]} failed; see above")
