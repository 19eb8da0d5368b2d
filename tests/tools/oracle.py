"""Holds kbundle's arithmetic against independent implementations. usage: oracle.py CHECK ARGUMENT..."""

import json
import math
import random
import struct
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy
import rfc8785
from scipy import stats


def ask(probe, mode, lines):
    text = "".join(f"{line}\n" for line in lines)
    answers = subprocess.run([probe, mode], input=text.encode(), stdout=subprocess.PIPE, check=True).stdout
    answers = answers.decode().split("\n")[:-1]
    assert len(answers) == len(lines)
    return answers


def canonical(probe):
    rng = random.Random(1)
    numbers = [0.0, -0.0, 1.0, 0.1, 1e-7, 0.000010912, 1e20, 1e21, 1e23, 5e-324, sys.float_info.max, 2.0**53 + 2]
    numbers += [2.0**k for k in range(-1074, 1024)] + [10.0**k for k in range(-30, 30)]
    numbers += [round(rng.uniform(-1000, 1000), rng.randrange(8)) for _ in range(5000)]
    numbers += filter(math.isfinite, (struct.unpack("d", rng.randbytes(8))[0] for _ in range(20000)))
    letters = 'aB0 "\\/\b\f\n\r\t\x01\x1f\x7f\x80é€\u2028\ud7ff\ue000\ufb33\uffff\U0001f600\U0010ffff'
    words = ["".join(rng.choices(letters, k=rng.randrange(4))) for _ in range(3000)]
    values = [[number] for number in numbers]
    values += [{word: [word, None, True, {}, []] for word in rng.sample(words, 20)} for _ in range(300)]
    for value, answer in zip(values, ask(probe, "canonical", [json.dumps(value) for value in values])):
        assert answer == rfc8785.dumps(value).decode(), (value, answer)


def quantile(probe):
    freedoms = [1, 2, 2.01, 2.5, 3, 4, 4.37, 7.999, 30, 198.4, 19998]
    for freedom, answer in zip(freedoms, ask(probe, "quantile", freedoms)):
        assert math.isclose(float(answer), stats.t.ppf(0.95, freedom), rel_tol=1e-8), (freedom, answer)


def halves(probe):
    rng = random.Random(2)
    exact = numpy.arange(0x7C00, dtype=numpy.uint16).view(numpy.float16).astype(float)
    values = [*exact, *((exact[1:] + exact[:-1]) / 2), 65519.9, 65520, 1e30, 3.39e38, 1e-40, math.inf, -math.inf, -0.0]
    values = [float(numpy.float32(value)) for value in values + [rng.gauss(0, 9) for _ in range(9000)]]
    for value, answer in zip(values, ask(probe, "halves", [value.hex() for value in values])):
        with numpy.errstate(over="ignore"):
            fp16 = numpy.float16(value)
        single = int(numpy.float32(value).view(numpy.uint32))
        bf16 = (single + 0x7FFF + (single >> 16 & 1)) >> 16
        expected = [fp16.view(numpy.uint16), bf16, fp16, numpy.uint32(bf16 << 16).view(numpy.float32)]
        assert [float(word) for word in answer.split()] == [float(item) for item in expected], (value, answer)


def load(folder, name):
    return json.loads((Path(folder) / "data" / name).read_text())


def launches(folder):
    return [launch["ns"] for launch in load(folder, "samples.json")["launches"]]


def statistics(folder):
    """The definitions of kbundle(5), through numpy."""
    ns = numpy.concatenate(launches(folder))
    spec = load(folder, "record.json")["run"]["spec"]

    def nearest(value):
        return math.floor(Fraction(float(value)).limit_denominator(10000) + Fraction(1, 2))

    median = nearest(numpy.median(ns))
    expected = {"median": median, "mean": nearest(ns.mean()), "minimum": ns.min(), "maximum": ns.max()}
    expected |= {"p05": nearest(numpy.percentile(ns, 5)), "p95": nearest(numpy.percentile(ns, 95))}
    expected["mad"] = nearest(numpy.median(abs(ns - median)))
    assert spec["timing"]["latencyNs"] == expected, expected
    assert spec["timing"]["samples"] == len(ns)
    assert spec["measurements"][0]["value"] == nearest(ns.std())


def welch(old, new, answer):
    before, after = (numpy.log([numpy.median(ns) for ns in launches(folder)]) for folder in (old, new))
    expected = numpy.exp(stats.ttest_ind(after, before, equal_var=False).confidence_interval(0.9))
    numpy.testing.assert_allclose(json.loads(Path(answer).read_text())["interval"], expected, rtol=1e-9)


def intervals(probe):
    rng = numpy.random.default_rng(1)
    lines, expected = [], []
    for _ in range(300):
        old, new = (rng.lognormal(10, 10 ** rng.uniform(-3, -0.5), rng.integers(3, 40)) for _ in range(2))
        given = " ".join(map(repr, new.tolist()))
        lines.append(f"0 0 0 0 {' '.join(map(repr, old.tolist()))}|{given}")
        logs = numpy.log(new)
        expected.append(numpy.exp(stats.ttest_ind(logs, numpy.log(old), equal_var=False).confidence_interval(0.9)))

        mean, half, variance = old.mean(), 50, logs.var(ddof=1)
        lines.append(f"{mean:.17g} {old.std():.17g} {len(old)} {half}|{given}")
        scale = math.sqrt(variance / len(new) + max(variance, (stats.sem(old) / mean) ** 2))
        expected.append(numpy.exp(stats.t.interval(0.9, len(new) - 1, logs.mean(), scale)) / [mean + half, mean - half])
    answers = [[float(end) for end in answer.split()] for answer in ask(probe, "interval", lines)]
    numpy.testing.assert_allclose(answers, expected, rtol=1e-9)


def advice(count, margin, *values):
    """Pairs of runs as noisy as these values are reproduced about nine times in ten."""
    noise = numpy.log([float(value) for value in values]).std(ddof=1)
    old, new = numpy.random.default_rng(1).normal(0, noise, (2, 20000, int(count)))
    low, high = stats.ttest_ind(new, old, axis=1, equal_var=False).confidence_interval(0.9)
    rate = numpy.mean(numpy.maximum(-low, high) <= math.log1p(float(margin)))
    assert 0.88 <= rate <= 0.96, rate


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
