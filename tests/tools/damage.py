"""Writes damaged copies of a tar file. usage: damage.py add IN OUT TYPE NAME | damage.py hole IN OUT NAME"""

import io
import sys
import tarfile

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


def hole(source, target, name):
    """The member becomes a sparse file that is all hole, so tar gives zeros."""
    with tarfile.open(source) as old, tarfile.open(target, "w") as new:
        for member in old:
            if member.name.endswith(name):
                member.pax_headers = {"GNU.sparse.size": str(member.size), "GNU.sparse.numblocks": "0"}
                member.size = 0
            new.addfile(member, old.extractfile(member))


globals()[sys.argv[1]](*sys.argv[2:])
