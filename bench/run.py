"""usage: run.py KBUNDLE [large | page | many | one | rerun | pytorch | scale]...

Time kbundle beside its peers, and print a table. It needs openssl, minisign, tar, GNU time and 6 GB under TMPDIR.
KBUNDLE_PYTHON names an interpreter with PyTorch; by default it is the one that ./bootstrap check-all chose.
The page's lines use the Chromium and Playwright that the same command installs.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from inputs import KEY, PUB, add_files, kbundle, small_bundles, staged, write_spec

TOP = Path(__file__).resolve().parents[1]
MIB = 1 << 20
T_95_WITH_18_DEGREES = 1.734
STOCK = (
    "mkdir x && tar -xf $b -C x --strip-components=1 && (cd x && minisign -qVm tagmanifest-sha256.txt -p ../key.pub"
    " && sha256sum --quiet -c tagmanifest-sha256.txt manifest-sha256.txt) && rm -r x"
)
STOCK_PACK = (
    "(cd large && find data -type f | xargs -P $(nproc) -n 1 openssl dgst -sha256 -r) >sums"
    f" && minisign -Sm sums -s {KEY} && tar -cf out/stock.tar large sums sums.minisig && sync out/stock.tar"
)


def race(*commands: str, rounds: int = 5, before: str = "") -> list[float]:
    """The median seconds of each shell command. They take turns, after one round that fills the page cache."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        for command, own in zip(commands, times):
            if before:
                subprocess.run(before, shell=True, check=True)
            start = time.perf_counter()
            subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]


def row(work: str, ours: str, peer: str, result: str, goal: str, holds: bool) -> None:
    print(f"| {work} | {ours} | {peer} | {result} | {goal}{'' if holds else ', MISSED'} |", flush=True)


def ratio(work: str, ours: float, peer: float, name: str, most: float, unit: str = "s") -> None:
    scale = 1000 if unit == "ms" else 1
    times = f"{ours * scale:.2f} {unit}", f"{name}, {peer * scale:.2f} {unit}"
    row(work, *times, f"{ours / peer:.3g}", f"at most {most:g}", ours / peer <= most)


def peak_mib(command: str) -> float:
    subprocess.run(f"/usr/bin/time -f %M -o peak {command} >/dev/null 2>&1", shell=True, check=True)
    return int(Path("peak").read_text()) / 1024


def large() -> None:
    add_files(staged("large"), 8, 128 * MIB)
    pack, clean = f"kbundle pack large -s {KEY} -o out", "rm -rf out && mkdir out && sync"
    ours, peer = race(pack, STOCK_PACK, before=clean)
    ratio("`pack`, 1 GiB in eight files", ours, peer, "openssl, minisign, tar and sync", 0.8)
    peaks = [peak_mib(f"{pack} --compress zstd")]
    subprocess.run(clean, shell=True, check=True)
    peaks += [peak_mib(pack), peak_mib(f"kbundle verify out -p {PUB}")]
    ours, peer = race(f"kbundle verify out -p {PUB}", "openssl dgst -sha256 out/*.tar")
    ratio("`verify`, the same", ours, peer, "`openssl dgst -sha256`", 0.7)
    row("peak memory of those, and with zstd", f"{max(peaks):.0f} MiB", "", "", "under 64 MiB", max(peaks) < 64)


def page() -> None:
    """The verifier in WebAssembly beside the same code in the command."""
    html = subprocess.check_output([TOP / "packaging/build", TOP / "build", "page"], text=True).strip()
    key = Path(PUB).read_text().split()[-1]

    def in_page(work: str, bundle: Path) -> float:
        script = TOP / "build/venv/bin/python3", "-B", TOP / "bench/page.py", html, bundle, key, "5"
        printed = subprocess.check_output(script, env=os.environ | {"PYTHONPATH": str(TOP / "tests/tools")})
        seconds, peak = map(float, printed.split())
        (native,) = race(f"kbundle verify {bundle} -p {PUB}")
        row(work, f"{seconds:.2f} s", f"`verify`, {native:.3f} s", f"{seconds / native:.3g}", "", True)
        return peak

    small_bundles("one", 1)
    add_files(staged("large"), 8, 128 * MIB)
    kbundle("pack", "large", "-s", KEY, "-o", "out")
    in_page("the web page, one small bundle", next(Path("one").iterdir()))
    peak = in_page("the web page, 1 GiB in eight files", next(Path("out").iterdir()))
    row("peak memory of the page's process", f"{peak:.0f} MiB", "", "", "under 256 MiB", peak < 256)


def many() -> None:
    small_bundles("many", 10000)
    loop = f"for b in $(ls many/* | head -n 500); do {STOCK} || exit; done"
    ours, peer = race(f"kbundle verify many -p {PUB}", loop, rounds=3)
    ratio("`verify`, 10,000 small bundles", ours, 20 * peer, "tar, minisign and sha256sum", 0.04)


def one() -> None:
    small_bundles("one", 1)
    ours, peer = race(f"kbundle verify one/* -p {PUB}", f"b=$(echo one/*); {STOCK}", rounds=100)
    ratio("`verify`, one small bundle", ours, peer, "the same", 1, "ms")


def rerun() -> None:
    """What one more launch costs. The native harness's own start counts as overhead, so that line is a bound."""
    native = f"{TOP}/kernels/softmax"
    subprocess.run(
        f'cp -r {native} native && sed -i \'s/"rows": 128/"rows": 1/\' native/*.json', shell=True, check=True
    )
    specs = (("command", write_spec("command"), "./bench.sh"), ("native", "native --warmup 0 --samples 1", ""))
    for runner, spec, by_hand in specs:
        run = f"kbundle run {spec} --allow-dirty --device cpu -s {KEY} -o {runner}-out >/dev/null 2>&1"
        subprocess.run(run, shell=True, check=True)
        again = f"kbundle rerun {runner}-out -p {PUB} --launches {{}} || [ $? -ge 4 ]"
        hand = f"cd {runner}; for i in $(seq 50); do {by_hand or ':'}; done"
        few, more, peer = race(again.format(5), again.format(55), hand, rounds=3)
        ours, peer = (more - few) / 50 * 1000, peer / 50 * 1000 if by_hand else 0
        named = f"the program by hand, {peer:.1f} ms" if by_hand else "not subtracted"
        row(
            f"`rerun`, a launch of the {runner} runner",
            f"{ours:.1f} ms",
            named,
            f"{ours - peer:.1f} ms",
            "under 50 ms",
            ours - peer < 50,
        )


def launch_logarithms(folder: str) -> list[float]:
    """For each bundle in the folder, the mean of the logarithms of its launches' medians."""
    means = []
    for path in Path(folder).glob("*.tar"):
        with tarfile.open(path) as bundle:
            samples = bundle.extractfile(
                next(name for name in bundle.getnames() if name.endswith("/data/samples.json"))
            )
            assert samples is not None
            launches = json.load(samples)["launches"]
        means.append(statistics.mean(math.log(statistics.median(launch["ns"])) for launch in launches))
    return means


def pytorch() -> None:
    """Five launches of a small problem beside one plain script, and beside the same launches started one by one."""
    python = os.environ.get("KBUNDLE_PYTHON") or (TOP / "build/torch-python").read_text().strip()
    problem, cores = TOP / "tests/kernels/pytorch/linear.py", len(os.sched_getaffinity(0))
    Path("linear.py").write_text(problem.read_text().replace("SIZE = 8", "SIZE = 256"))
    run = f"kbundle run linear.py --allow-dirty --device cpu --python {python} -s {KEY}"
    # With so little memory no second process is started early.
    commands = f"{run} -o together", f"{run} -o alone --max-memory 2G", f"{python} {TOP}/bench/plain.py linear.py"
    ours, alone, peer = race(*commands, rounds=9)
    work = f"`run`, five launches of a small PyTorch problem on {cores} cores"
    ratio(work, ours, peer, "one plain script", 1.5 if cores >= 16 else 4)
    row("the same, started one by one", f"{alone:.2f} s", "the same", f"{alone / peer:.3g}", "", True)
    sides = launch_logarithms("together"), launch_logarithms("alone")
    shift = statistics.mean(sides[0]) - statistics.mean(sides[1])
    width = T_95_WITH_18_DEGREES * math.sqrt(sum(statistics.variance(side) / len(side) for side in sides))
    times = [f"{math.exp(statistics.mean(side)) / 1000:.1f} us" for side in sides]
    result = f"{math.exp(shift):.3f} ({math.exp(shift - width):.3f} to {math.exp(shift + width):.3f})"
    peer_time = f"started one by one, {times[1]}"
    row("the time that those launches measure", times[0], peer_time, result, "includes 1", abs(shift) <= width)


def scale() -> None:
    def growth(work: str, command: str, before: str = "") -> None:
        tenth, whole = race(command.format(1), command.format(10), rounds=3, before=before)
        ratio(work, whole, tenth, "a tenth", 12)

    for what, count, size in (("bytes", lambda n: 8, 13 * MIB), ("members", lambda n: 10000 * n, 0)):
        for n in (1, 10):
            add_files(staged(f"{what}{n}"), count(n), size * n or 100)
            subprocess.run(f"kbundle pack {what}{n} -s {KEY} -o {what}{n}-tar >/dev/null 2>&1", shell=True, check=True)
        amount = "1 GiB" if size else "100,000 members"
        growth(f"`pack`, {amount}", f"kbundle pack {what}{{}} -s {KEY} -o out", "rm -rf out && sync")
        growth(f"`verify`, {amount}", f"kbundle verify {what}{{}}-tar -p {PUB}")
    for n in (1, 10):
        small_bundles(f"bundles{n}", 1000 * n)
    growth("`verify`, 10,000 bundles", f"kbundle verify bundles{{}} -p {PUB}")


def main() -> None:
    lines = {line.__name__: line for line in (large, page, many, one, rerun, pytorch, scale)}
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve().parent}:{os.environ['PATH']}"
    print("| Work | kbundle | Peer | Ratio or overhead | Goal |\n|---|--:|---|--:|---|")
    for name in sys.argv[2:] or lines:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            subprocess.run(["kbundle", "keygen", "-W", "-s", KEY, "-p", PUB], check=True, stderr=subprocess.DEVNULL)
            lines[name]()


main()
