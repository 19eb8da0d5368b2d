"""Writes damaged copies of a tar file. usage: damage.py add IN OUT TYPE NAME | damage.py flips|cuts IN FOLDER"""

import io
import sys
import tarfile
from pathlib import Path

TYPES = {
    "file": tarfile.REGTYPE,
    "folder": tarfile.DIRTYPE,
    "symlink": tarfile.SYMTYPE,
    "hardlink": tarfile.LNKTYPE,
    "fifo": tarfile.FIFOTYPE,
}


def add(source, target, kind, name):
    with tarfile.open(source) as old, tarfile.open(target, "w") as new:
        for member in old:
            new.addfile(member, old.extractfile(member))
        extra = tarfile.TarInfo(name)
        extra.type = TYPES[kind]
        extra.linkname = old.getnames()[0] if kind.endswith("link") else ""
        data = old.extractfile(name).read() if name in old.getnames() else b""
        extra.size = len(data) if kind == "file" else 0
        new.addfile(extra, io.BytesIO(data))


def flips(source, folder):
    """One copy for every fifth byte of every member, and for every byte of the signature."""
    data = Path(source).read_bytes()
    with tarfile.open(source) as archive:
        for member in archive:
            step = 1 if member.name.endswith(".minisig") else 5
            for at in range(member.offset_data, member.offset_data + member.size, step):
                (Path(folder) / f"{at}.tar").write_bytes(data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :])


def cuts(source, folder):
    data = Path(source).read_bytes()
    for size in {*range(512, len(data), 512), *range(300, len(data), 97), len(data) - 1}:
        (Path(folder) / f"{size}.tar").write_bytes(data[:size])


globals()[sys.argv[1]](*sys.argv[2:])
