"""usage: fields.py CLASSES PROBE KEY FOLDER...

Edit each field and file of these unpacked bundles in turn, sign again, and verify. It is a fault if one has no class,
or if one that is called derived can be false and still verify. Prints each pattern of CLASSES that was met.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

DOCUMENTS = ("bundle.json", "record.json", "samples.json")
classes, probe, key, *folders = sys.argv[1:]
RULES = [line.split() for line in Path(classes).read_text().splitlines() if line and not line.startswith("#")]
BAG = Path("edited")


def classify(name, kinds):
    for word, pattern, *only in reversed(RULES):
        if set(only) <= kinds and any(fnmatchcase(name, pattern + rest) for rest in ("", ".*", "/*")):
            print(pattern)
            return word
    return None


def leaves(value, path=()):
    """Of a list, the first item stands for all."""
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from leaves(inner, (*path, name))
    elif isinstance(value, list) and value:
        yield from leaves(value[0], (*path, 0))
    else:
        yield path


def falsify(value):
    """Another value of the same form, so that it is not refused merely as malformed."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, float)):
        return value + 2 if isinstance(value, int) else value * 1.25
    if isinstance(value, str):
        return {"median": "mean", "ns": "us", "us": "ns", "fp32": "fp64"}.get(
            value, value[:-1] + ("1" if value.endswith("0") else "0")
        )
    return ["false"] if isinstance(value, list) else {"false": 1}


def listing(paths):
    return "".join(f"{hashlib.sha256((BAG / path).read_bytes()).hexdigest()}  {path}\n" for path in paths)


def verifies():
    payload = sorted((str(path.relative_to(BAG)) for path in BAG.glob("data/**/*") if path.is_file()), key=str.encode)
    oxum = f"Payload-Oxum: {sum((BAG / path).stat().st_size for path in payload)}.{len(payload)}"
    (BAG / "bag-info.txt").write_text(f"Kbundle-Format: 1\n{oxum}\n")
    (BAG / "manifest-sha256.txt").write_text(listing(payload))
    shutil.copyfile(Path(key).with_suffix(".pub"), BAG / "minisign.pub")
    tags = listing(["bagit.txt", "bag-info.txt", "manifest-sha256.txt", "minisign.pub"])
    (BAG / "tagmanifest-sha256.txt").write_text(tags)
    comment = f"kbundle/1 sha256:{hashlib.sha256(tags.encode()).hexdigest()}"
    subprocess.run(["minisign", "-Sm", BAG / "tagmanifest-sha256.txt", "-s", key, "-t", comment], check=True)
    done = subprocess.run(["kbundle", "verify", "--json", BAG], capture_output=True)
    if Path(os.environ["CORPUS"]).is_dir():
        copy = Path(os.environ["CORPUS"], f"field-{comment[-16:]}")
        subprocess.run(["tar", "-cf", copy.with_suffix(".tar"), "-C", BAG, "."], check=True)
        copy.with_suffix(".cited").write_text(comment.split()[1])
    checks = {check["name"]: check["outcome"] for check in json.loads(done.stdout)["checks"]}
    assert done.returncode in (1, 2, 3) and checks["signature"] == "ok", done
    return done.returncode == 3


def edits(folder):
    """Each gives a name and a function that makes the edit in BAG."""
    for file in sorted(path.relative_to(folder / "data") for path in folder.glob("data/**/*") if path.is_file()):
        target = BAG / "data" / file
        if str(file) not in DOCUMENTS:
            yield str(file), lambda target=target: target.write_bytes(target.read_bytes() + b"x\n")
            yield str(file), target.unlink
            continue
        for path in leaves(json.loads((folder / "data" / file).read_text())):
            yield f"{file}:{'.'.join(map(str, path))}", lambda target=target, path=path: edit(target, path, False)
            if str(file) == "record.json" and isinstance(path[-1], str):
                yield f"{file}:{'.'.join(map(str, path[:-1]))}.tflops", lambda t=target, p=path: edit(t, p, True)


def edit(file, path, adds):
    document = place = json.loads(file.read_text())
    for step in path[:-1]:
        place = place[step]
    place["tflops" if adds else path[-1]] = 999 if adds else falsify(place[path[-1]])
    file.write_text(json.dumps(document))
    if file.name == "bundle.json" and (BAG / "data/record.json").exists():
        subprocess.run([probe, "restate"], input=f"{BAG}\n".encode(), stdout=subprocess.DEVNULL, check=True)


def faults_of(folder, seen):
    described = json.loads((folder / "data/bundle.json").read_text())
    kinds = {described["kind"], described.get("origin", "collection")}
    if kinds & {"imported"} or (described["kind"] == "run" and not {"spec", "overrides"} <= described.keys()):
        kinds.add("unlisted")
    shutil.rmtree(BAG, ignore_errors=True)
    shutil.copytree(folder, BAG)
    assert verifies(), f"{folder} does not verify as it is"
    for name, make in edits(folder):
        word = classify(name, kinds)
        if word is None:
            yield f"{folder}: {name} has no class"
        # The record's manifests are alike in every run.
        if word != "derived" or (name.startswith("record.json") and name in seen):
            continue
        seen.add(name)
        shutil.rmtree(BAG)
        shutil.copytree(folder, BAG)
        make()
        if verifies():
            yield f"{folder}: {name} is called derived, but a false one verifies"


met = set()
faults = [fault for folder in folders for fault in faults_of(Path(folder), met)]
sys.exit("\n".join(faults) or 0)
