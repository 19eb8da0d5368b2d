"""usage: roundtrip.py BAG KEY

Add seeded random files to an unpacked bundle, pack it, and demand that tarfile and kbundle both give them back.
"""

import hashlib
import io
import random
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

SIZES = [0, 1, 511, 512, 513, 65535, 65536, 65537, 262143, 262144, 262145, 700001]
LETTERS = "abcxyz019 _-.=&'\"$*é数😀"


def kbundle(*words):
    return subprocess.check_output(["kbundle", *map(str, words), "-o", "out"], text=True).strip()


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def stage(chance, folder):
    shutil.copytree(sys.argv[1], folder, ignore=shutil.ignore_patterns("tagmanifest*", "minisign.pub"))
    for number in range(chance.randrange(12)):
        parts = [
            f"{number}" + "".join(chance.choices(LETTERS[: chance.choice([9, 99])], k=chance.randrange(60)))
            for _ in range(chance.randint(1, 5))
        ]
        path = Path(folder, "data/artifacts", *parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(chance.choice([chance.randbytes, bytes])(chance.choice(SIZES)))
    payload = {name: data for name, data in tree(folder).items() if name.startswith("data/")}
    lines = [f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in payload.items()]
    Path(folder, "manifest-sha256.txt").write_text("".join(lines))
    Path(folder, "bag-info.txt").write_text(
        f"Payload-Oxum: {sum(map(len, payload.values()))}.{len(payload)}\nKbundle-Format: 1\n"
    )
    return payload


for seed in range(24):
    payload = stage(random.Random(seed), "staged")
    codec = ["zstd", "gzip"][seed % 2]
    plain = Path(kbundle("pack", "staged", "-s", sys.argv[2])).read_bytes()
    Path(packed := kbundle("pack", "staged", "-s", sys.argv[2], "--compress", codec)).rename("packed")
    assert packed.endswith([".tar.zst", ".tar.gz"][seed % 2]), seed
    assert subprocess.check_output([codec, "-dc"], input=Path("packed").read_bytes()) == plain, seed
    with tarfile.open(fileobj=io.BytesIO(plain)) as tar:
        files = {member.name.split("/", 1)[1]: tar.extractfile(member).read() for member in tar}
    assert {name: data for name, data in files.items() if name.startswith("data/")} == payload, seed
    Path("plain").write_bytes(plain)
    for source in ("plain", "packed"):
        shutil.rmtree("out")
        kbundle("unpack", source)
        assert tree("out") == files, seed
    shutil.rmtree("staged")
    Path("out").rename("staged")
    assert Path(kbundle("pack", "staged", "-s", sys.argv[2])).read_bytes() == plain, seed
    shutil.rmtree("staged")
    shutil.rmtree("out")
