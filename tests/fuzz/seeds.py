"""usage: seeds.py FOLDER

Write the first inputs of each fuzz target, from the project's own bundles and specs, and a dictionary of JSON keys.
"""

import base64
import gzip
import hashlib
import json
import lzma
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
OUT = Path(sys.argv[1])
TAGS = "tagmanifest-sha256.txt"
LOCKED = {
    "toolchain": {"layout": "2", "cc": "cc (conda-forge) 12.2.0", "nvcc": "release 12.4, V12.4.131"},
    "lock": {
        "conda": [{"channel": "conda-forge", "subdir": "linux-64", "file": "a-b-1.0-h_0.conda", "sha256": "0" * 64}],
        "python": [{"name": "torch", "version": "2.5.1+cu124", "files": "0" * 64}],
    },
}


def seed(target, *parts):
    data = b"\n\f\f\n".join(part.encode() if isinstance(part, str) else part for part in parts)
    (OUT / target).mkdir(parents=True, exist_ok=True)
    (OUT / target / hashlib.sha1(data).hexdigest()).write_bytes(data)


def from_bundle(path):
    with tarfile.open(path) as tar:
        files = {member.name.split("/", 1)[1]: tar.extractfile(member).read() for member in tar}
    comment = f"kbundle/1 sha256:{hashlib.sha256(files[TAGS]).hexdigest()}"
    seed("manifests", files["manifest-sha256.txt"])
    seed("keys", files["minisign.pub"], files[f"{TAGS}.minisig"], files[TAGS], comment)
    seed("payload", *(part for name in files if name.startswith("data/") for part in (name, files[name])))
    objects = [data for name, data in files.items() if name.startswith("data/git/")]
    for last in objects:
        seed("git", "kernels/softmax/softmax.c", *objects, last)
    if "data/record.json" in files:
        seed("records", files["data/record.json"])
        seed("locks", json.dumps(json.loads(files["data/bundle.json"]) | LOCKED), files["data/bundle.json"])
        for encode in (bytes, gzip.compress, lzma.compress):
            seed("reader", encode(path.read_bytes()))
        seed("reader", subprocess.check_output(["zstd", "-c", path]))


for bundle in [*TOP.glob("bundles/*.tar"), *TOP.glob("bundles/tiling/*.tar"), *TOP.glob("bundles/*/*eager*lstm*")]:
    from_bundle(bundle)
for spec in [*TOP.glob("kernels/*/kbundle.json"), *TOP.glob("tests/kernels/*/kbundle.json")]:
    seed("specs", spec.read_bytes())
seed("specs", json.dumps({"name": "a", "sources": ["p.py"], "torch": {"problem": "p.py"}}).encode("utf-16"))
seed("specs", json.dumps({"name": "a", "sources": ["*"], "command": {"run": ["{n}"]}, "matrix": {"axes": {"n": [1]}}}))
seed("keys", (TOP / "tests/tools/known.key").read_bytes())
seed("records", "A page\n" + (TOP / "tests/tools/record.json").read_text())

summary = {"mean": 2.5, "std": 0.1, "min": 2.3, "max": 2.9, "num_trials": 100, "hardware": "A GPU", "device": "cuda:0"}
seed("records", json.dumps({"level1": {"1_A.py": summary}}))
case = {"name": "BM/8", "run_type": "iteration", "real_time": 1.5, "time_unit": "us"}
mean = {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "type": "float64", "value": "0.5"}]}
state = {"name": "Device=0", "device": 0, "summaries": [mean]}
for program in (
    {"context": {"date": "2026-01-01T00:00:00+00:00"}, "benchmarks": [case, case]},
    {"meta": {}, "devices": [{"id": 0, "name": "A GPU"}], "benchmarks": [{"name": "b", "states": [state]}]},
):
    seed("records", json.dumps(program))
    seed("harness", "noise\n" + json.dumps(program))
seed(
    "records", '{"context": {}, "benchmarks": [{"name": "a_mean", "real_time": 1, "name": -nan}, {"name": "a_stddev"}]}'
)
tensor = {"shape": ["n"], "dtype": "int8"}
inputs = {"x": {"type": "safetensors", "path": "./blob", "tensor_key": "x"}, "y": {"type": "scalar", "value": 1.0}}
evaluation = {
    "status": "PASSED",
    "environment": {"hardware": "A GPU", "libs": {"torch": "2", "triton": "3"}},
    "timestamp": "2026-01-01T00:00:00.5",
    "correctness": {"max_absolute_error": 0.5, "max_relative_error": "NaN", "extra": {"matched_ratio": 1}},
    "performance": {"latency_ms": 0.5},
}
trace = {"definition": "d", "solution": "s", "workload": {"axes": {"n": 2}, "inputs": inputs}, "evaluation": evaluation}
definition = {
    "name": "d",
    "axes": {},
    "inputs": dict.fromkeys("xyz", tensor),
    "outputs": {"o": tensor},
    "reference": "r",
}
build = {"language": "python", "entry_point": "a/b.py::run"}
solution = {"name": "s", "definition": "d", "spec": build, "sources": [{"path": "a/b.py", "content": "c"}]}
header = json.dumps({"x": {"dtype": "I8", "shape": [2], "data_offsets": [0, 2]}}).encode()
seed("traces", *map(json.dumps, (trace, definition, solution)), len(header).to_bytes(8, "little") + header + b"ab")
fences = [{"sampleNs": 10, "tailNs": 5, "idleNs": 5, "newThreads": 0}] * 3
audit = {"fences": fences, "contents": [{"knownNs": 9, "freshNs": 9}], "pauseNs": 1e6, "timedPauseNs": 1e6}
for output in (
    json.dumps(audit),
    "12.5\r\n1e3\n",
    bytes(32),
    '{"launches": [\n  {"ns": [0, 12]},\n  {"ns": [3]}\n]}\n',
):
    seed("harness", output)

SOURCE = (
    '#include "a.h"\nimport a.b\nint main() { printf("%s n=%d: %f ms\\n"); cout << n << " us"; print(f"{t:.1f} s"); }'
)
BUILD = "project(a)\nadd_executable(${A} bench.cu)\nbench: bench.o *.c\n%: %.c\n"
columns = {"time": "ms", "implementation": "by", "axes": ["n"]}
test = {"name": "test_a[1]", "params": {"n": 1}, "stats": {"data": [0.5]}}
for keys, printed in (
    (
        {"format": "pattern", "pattern": r"N (?<n>\d+)|(?<implementation>\w+): (?<time>\S+)"},
        "N 8\na: 1.5 ms\nN 9\na: 2 us\n",
    ),
    ({"format": "pattern", "pattern": r"(?<rate>\S+)!", "unit": "GB/s"}, "n=8x8: a 1.5 GB/s, b 2.5 GB/s\n"),
    ({"format": "csv", "columns": columns, "where": {"unit": "ms"}}, 'by,n,unit,ms\n"a""",8,ms,1.5\nb,8,MB,nan\n'),
    (
        {"format": "csv", "columns": {"time": "t", "unit": "u", "axes": {"n": "n", "d": "(title)"}}},
        "d=a\nn,t,u\n8,1.5 +/- 0.1,us\nmean,2,us\n# b\nn,t,u\n8,FAILED,ms\n",
    ),
    (
        {"format": "pattern", "pattern": r"(?<time>[0-9.]+) ns"},
        "N=8\nmin/avg = 1/2.5 ns\n1.5 (0.1) us total\nResults match (a): 5/8\n2 PASS, 0 FAIL\n",
    ),
    ({"format": "json", "columns": columns, "rows": "/r"}, '{"r": [{"by": "a", "n": 8, "ms": [1.5]}]}'),
    ({"format": "perf-report", "columns": {"axes": ["N"]}}, "a:\n   N  A (ms)\n0  8     1.5\nb:\n   N  A (MB)\n"),
    ({"format": "pytest-benchmark"}, json.dumps({"machine_info": {}, "benchmarks": [test]})),
):
    for padding in range(3):
        seed("output", json.dumps({"run": ["a"], **keys}), printed, SOURCE + " " * padding, BUILD)


def endorsements(folder):
    def run(*words):
        return subprocess.check_output(words, cwd=folder, stderr=subprocess.DEVNULL)

    def ssh(signature, key):
        bare = base64.b64decode("".join(signature.splitlines()[1:-1]))
        options = 'namespaces="g?t,kb*,!file",valid-after="20200101",valid-before="20990101120000Z"'
        for keys in (key, f'# a\n"a b" {options} {key}b cert-authority {key}', json.dumps([{"key": key}]), signature):
            seed("ssh", bare, keys, "endorsed")

    (folder / "message").write_text("endorsed")
    for kind, bits in (("ed25519", "256"), ("rsa", "1024"), ("ecdsa", "256"), ("ecdsa", "384"), ("ecdsa", "521")):
        run("ssh-keygen", "-q", "-N", "", "-t", kind, "-b", bits, "-f", kind + bits)
        run("ssh-keygen", "-Y", "sign", "-n", "kbundle", "-f", kind + bits, "message")
        ssh((folder / "message.sig").read_text(), (folder / f"{kind}{bits}.pub").read_text())
        (folder / "message.sig").unlink()
    for kind in ("ed25519", "ecdsa"):
        run(sys.executable, TOP / "tests/tools/token_signature.py", kind, "message")
        ssh((folder / "token.sig").read_text(), (folder / "token.pub").read_text())
    run(TOP / "tests/tools/authority", ".", "20200101000000Z", "20990101000000Z")
    for asked, form, trusted in (("-cert", [], "root"), ("-sha512", ["-token_out"], "stamper"), ("-md5", [], "root")):
        run("openssl", "ts", "-query", "-data", "message", asked, "-out", "query")
        reply = run("openssl", "ts", "-reply", "-config", "config", "-queryfile", "query", *form)
        seed("timestamps", reply, (folder / f"{trusted}.pem").read_bytes(), "endorsed")


with tempfile.TemporaryDirectory() as scratch:
    endorsements(Path(scratch))

words = {word for source in TOP.glob("src/**/*.c") for word in re.findall(r'"([\w/-]{2,32})"', source.read_text())}
(OUT / "words").write_text("".join(f'"\\"{word}\\""\n' for word in sorted(words)))
