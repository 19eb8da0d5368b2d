"""What kbundle asks of one process. It arrives as JSON, with the keys of bundle.json."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Compiler:
    backend: str
    mode: str


@dataclass(frozen=True)
class Protocol:
    method: int
    atol: float
    rtol: float
    warmup: int
    discard: int
    samples: int
    cast: bool
    tf32: str
    flush_l2: bool
    empty_cache: bool
    synchronous: bool


@dataclass(frozen=True)
class Request:
    root: Path
    outputs: Path
    device: str
    seed: int
    fresh_seed: int
    audits: bool  # for a timed launch
    in_place: bool
    dtype: str
    keeps_fp8: bool
    timed_pass: str
    protocol: Protocol
    problem: Path
    candidate: Path | None
    compiler: Compiler | None
    trials: range  # empty for a timed launch
    keep_outputs: bool
    is_reference: bool
    load_only: bool  # compile what the candidate compiles as it is imported, with no GPU


def parse(text: str) -> Request:
    given = json.loads(text)
    root, recipe, protocol = Path(given["root"]), given["torch"], given["protocol"]
    is_reference = given["reference"]
    return Request(
        root=root,
        outputs=Path(given["outputs"]),
        device="cpu" if given["loadOnly"] else given["device"],
        seed=int(given["seed"]),
        fresh_seed=int(given["freshSeed"] or 0),
        audits=given["audits"],
        in_place=recipe.get("inPlace", False),
        dtype=given["dtype"],
        keeps_fp8=given["keepsFp8"],
        timed_pass=given.get("pass", "forward"),
        protocol=Protocol(
            method=protocol["method"],
            atol=protocol["atol"],
            rtol=protocol["rtol"],
            warmup=protocol["warmup"],
            discard=protocol["discard"],
            samples=protocol["samples"],
            cast=protocol["cast"],
            tf32=protocol["tf32"],
            flush_l2=protocol.get("flushL2", False),
            empty_cache=protocol.get("emptyCache", False),
            synchronous=protocol.get("synchronous", False),
        ),
        problem=root / "sources" / recipe["problem"],
        candidate=root / "sources" / recipe["candidate"] if "candidate" in recipe and not is_reference else None,
        compiler=Compiler(**recipe["compile"]) if "compile" in recipe and not is_reference else None,
        trials=range(*given["trials"]),
        keep_outputs=recipe["check"],
        is_reference=is_reference,
        load_only=given["loadOnly"],
    )
