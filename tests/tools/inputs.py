"""Makes a bundle's inputs from kbundle(5) alone, and compares their digests. usage: inputs.py FOLDER"""

import bisect
import ctypes.util
import functools
import hashlib
import itertools
import json
import math
import struct
import sys
from pathlib import Path

SODIUM = ctypes.CDLL(ctypes.util.find_library("sodium"))


def words(seed, name, count):
    key = hashlib.sha256(f"kbundle input {seed} {name}".encode()).digest()
    stream = ctypes.create_string_buffer(8 * count)
    SODIUM.crypto_stream_chacha20(stream, ctypes.c_ulonglong(8 * count), bytes(8), key)
    return iter(struct.unpack(f"<{count}Q", stream.raw))


def log(x):
    fraction, exponent = math.frexp(x)
    z = (fraction - 1) / (fraction + 1)
    total = 0.0
    for k in range(35, 0, -2):
        total = total * (z * z) + 1 / k
    result = 2 * z * total + exponent * 0.6931471805599453
    assert math.isclose(result, math.log(x), rel_tol=1e-14)
    return result


def draw(tensor, source):
    def unit():
        return (next(source) >> 11) * 2.0**-53

    if tensor["distribution"] == "constant":
        return tensor["value"]
    if tensor["dtype"].startswith(("int", "uint", "bool")):
        return tensor["low"] + next(source) % (tensor["high"] - tensor["low"])
    if tensor["distribution"] == "uniform":
        return tensor["low"] + (tensor["high"] - tensor["low"]) * unit()
    while True:
        u, v = 2 * unit() - 1, 2 * unit() - 1
        s = u * u + v * v
        if 0 < s < 1:
            return tensor["mean"] + tensor["std"] * (u * math.sqrt(-2 * log(s) / s))


@functools.cache
def fp8_values(dtype):
    """Those that are finite and not negative, by their bits."""
    bits, bias, count = (3, 7, 127) if dtype == "fp8_e4m3" else (2, 15, 124)
    fields = [divmod(code, 2**bits) for code in range(count)]
    return [math.ldexp(low + (high > 0) * 2**bits, max(high, 1) - bias - bits) for high, low in fields]


def encode(dtype, value):
    if dtype.startswith("fp8"):
        values = fp8_values(dtype)
        above = min(bisect.bisect(values, abs(value)), len(values) - 1)
        nearest = min(above - 1, above, key=lambda code: (abs(values[code] - abs(value)), code % 2))
        return bytes([nearest + 128 * (value < 0)])
    if "int" in dtype or dtype == "bool":
        size = int(dtype.partition("int")[2] or 8) // 8
        return value.to_bytes(size, "little", signed=dtype.startswith("int"))
    if dtype == "bf16":
        fraction, exponent = math.frexp(value)
        return struct.pack("<f", math.ldexp(round(fraction * 256), exponent - 8))[2:]
    return struct.pack({"fp16": "<e", "fp32": "<f", "fp64": "<d"}[dtype], value)


meta = json.loads((Path(sys.argv[1]) / "data/bundle.json").read_text())
digests = {}
for tensor in meta["workload"]["inputs"]:
    count = math.prod(meta["workload"]["axes"].get(size, size) for size in tensor["shape"])
    source = words(meta["seed"], tensor["name"], 4 * count + 100)
    data = b"".join(encode(tensor["dtype"], draw(tensor, source)) for _ in itertools.repeat(None, count))
    digests[tensor["name"]] = "sha256:" + hashlib.sha256(data).hexdigest()
assert digests and digests == meta["inputDigests"], digests
