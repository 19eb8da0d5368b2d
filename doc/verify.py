"""A second verifier, which follows kbundle(5) and needs only Python and minisign. It checks the id, contents, signature
and git proof, of a collection's members too, but not records, statistics or claims. It holds the bundle in memory."""

import argparse
import hashlib
import json
import posixpath
import re
import subprocess
import tarfile
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

Files = dict[str, bytes]
TAGS, MANIFEST = "tagmanifest-sha256.txt", "manifest-sha256.txt"


def require(holds: object, fault: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {fault!a}")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def git_id(kind: str, body: bytes) -> str:
    return hashlib.sha1(f"{kind} {len(body)}\0".encode() + body).hexdigest()


def read(path: str) -> Files:
    with tarfile.open(path), tarfile.open(path, ignore_zeros=True) as tar:  # only the first refuses what is no tar
        members = [one for one in tar if not one.isdir() and not re.search(r"/(\.DS_Store|\._[^/]*)$", one.name)]
        top = "./" if "./bagit.txt" in tar.getnames() else ""  # as after tar -C FOLDER .
        names = [(top + posixpath.normpath(one.name)).split("/", 1) for one in members]
        require(all(one.isreg() and not one.issparse() for one in members), "a member is no regular file")
        files = {name[1]: data.read() for name, one in zip(names, members) if (data := tar.extractfile(one))}
    require(len(files) == len(members) and len({name[0] for name in names}) == 1, "a member repeats or lies outside")
    windows = {path for path in files if re.search(r"(^|/)(?i:thumbs\.db|desktop\.ini)$|:Zone\.Identifier$", path)}
    return {path: files[path] for path in files.keys() - (windows - listing(files[MANIFEST]).keys())}


def listing(manifest: bytes) -> dict[str, str]:
    lines = manifest.decode().removesuffix("\n").split("\n")
    listed = {line[66:]: line[:64] for line in lines if line[64:66] == "  "}
    require(len(listed) == len(lines), "a manifest is malformed")
    return listed


def check_contents(files: Files) -> None:
    tags, payload = listing(files[TAGS]), listing(files[MANIFEST])
    require(set(tags) == {"bagit.txt", "bag-info.txt", MANIFEST, "minisign.pub"}, "the tag files are others")
    require(all(path.startswith("data/") for path in payload), "the manifest leaves data/")
    require(set(files) == {*tags, *payload, TAGS, TAGS + ".minisig"}, "files are missing or extra")
    for path, digest in (tags | payload).items():
        require(sha256(files[path]) == digest, f"{path} was altered")
    require(files["bagit.txt"] == b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n", "not BagIt 1.0")
    oxum = f"Payload-Oxum: {sum(len(files[path]) for path in payload)}.{len(payload)}"
    require({oxum, "Kbundle-Format: 1"} <= set(files["bag-info.txt"].decode().split("\n")), "bag-info.txt is wrong")


def check_signature(files: Files) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in (TAGS, TAGS + ".minisig", "minisign.pub"):
            Path(folder, name).write_bytes(files[name])
        said = subprocess.run(["minisign", "-VHQm", TAGS, "-p", "minisign.pub"], cwd=folder, capture_output=True)
    comment = f"kbundle/1 sha256:{sha256(files[TAGS])}\n".encode()
    require(said.returncode == 0 and said.stdout == comment, "the signature does not hold")


def git_object(files: Files, kind: str, name: str) -> bytes:
    require(git_id(kind, files[f"data/git/{name}"]) == name, f"{name} is not that {kind}")
    return files[f"data/git/{name}"]


def resolve(files: Files, commit: str, path: str) -> tuple[int, str]:
    mode, name = 0o160000, commit
    for part in path.split("/"):
        if mode == 0o160000:
            mode, name = 0o40000, git_object(files, "commit", name)[5:45].decode()
        require(mode == 0o40000, f"{path} is not in the commit")
        entries = re.findall(rb"([0-7]+) ([^\0]*)\0(.{20})", git_object(files, "tree", name), re.DOTALL)
        tree = {entry[1]: (int(entry[0], 8), entry[2].hex()) for entry in entries}
        require(len(tree) == len(entries), "a tree repeats a name")
        mode, name = tree[part.encode()]
    return mode, name


def follow_links(files: Files, pin: dict[str, Any], path: str) -> str:
    for _ in range(16):
        if link := min((key for key in pin.get("links", {}) if f"{path}/".startswith(f"{key}/")), default=""):
            target = pin["links"][link]
            require(resolve(files, pin["commit"], link) == (0o120000, git_id("blob", target.encode())), "a false link")
            path = posixpath.normpath(posixpath.join(posixpath.dirname(link), target) + path[len(link) :])
    return path


def check_proof(files: Files, description: dict[str, Any]) -> int:
    pins, proven = {pin["name"]: pin for pin in description.get("pins", [])}, 0
    for pin in (pin for pin in pins.values() if "commit" in pin and not pin.get("references")):
        git_object(files, "commit", pin["commit"])
    for source in (path for path in files if path.startswith("data/sources/")):
        pin, path, body = pins[source.split("/")[2]], source.split("/", 3)[3], files[source]
        if path in pin.get("unproven", []):
            continue
        if path in pin.get("lfs", []):
            body = f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256(body)}\nsize {len(body)}\n".encode()
        spelled = pin.get("spellings", {}).get(path, path)
        require(unicodedata.normalize("NFC", spelled) == path, f"{path} is not spelled {spelled}")
        mode, name = resolve(files, pin["commit"], follow_links(files, pin, spelled))
        modes = [0o100755] if source[5:] in description.get("executable", []) else [0o100644, 0o100664]
        require(mode in modes and name == git_id("blob", body), f"{source} is not the commit's")
        proven += 1
    return proven


def check(files: Files, cited: str) -> int:
    require(sha256(files[TAGS]).startswith(cited), "it has another id")
    check_contents(files)
    check_signature(files)
    description = json.loads(files["data/bundle.json"])
    if "data/record.json" in files:
        return check_proof(files, description)
    store, proven = {sha256(data): data for data in files.values()}, 0
    for member in description["members"]:
        own = {TAGS: store[member["id"][7:]], TAGS + ".minisig": store[member["signature"]]}
        own[MANIFEST] = b"".join(store[part] for part in member["manifest"])
        listed = listing(own[TAGS]) | listing(own[MANIFEST])
        proven += check({path: store[listed[path]] for path in listed if path != MANIFEST} | own, member["id"][7:])
    return proven


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", help="a tar file: plain, gzip or xz")
    parser.add_argument("id", help="the cited id, or at least 32 of its hex digits")
    if not (cited := re.fullmatch("(?:sha256:)?([0-9a-f]{32,64})", (given := parser.parse_args()).id.lower())):
        parser.error("that is no id; give sha256: and at least 32 hex digits")
    try:
        print(f"the contents and signature hold, and {check(read(given.bundle), cited[1])} sources are proven")
    except (KeyError, IndexError, ValueError, TypeError, AttributeError) as fault:
        require(False, f"something is missing or malformed: {fault}")
    except FileNotFoundError as fault:
        advice = "; install it to check the signature" if fault.filename == "minisign" else ""
        parser.exit(2, f"could not be checked: {fault.filename!a}: {fault.strerror}{advice}\n")
    except Exception as fault:  # each decompressor has errors of its own
        parser.exit(2, f"could not be read as a whole tar file (undo zstd with zstd -d): {str(fault)!a}\n")
