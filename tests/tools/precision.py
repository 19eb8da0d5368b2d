"""Tries the harness's TF32 rules on the real PyTorch, in one process. usage: precision.py HARNESS_FOLDER"""

import importlib
import sys
from types import SimpleNamespace

import torch

sys.path.insert(0, sys.argv[1])
precision = importlib.import_module("kbundle_torch.precision")
NAMES = {"torch": torch, "b": torch.backends}

# The protocol, what the code does, and whether that is a violation when it happens in a call.
CASES = [
    ("cudnn", "pass", False),
    ("cudnn", "b.cuda.matmul.allow_tf32 = True", True),
    ("cudnn", "b.cuda.matmul.allow_tf32 = True; b.cuda.matmul.allow_tf32 = False", True),
    ("cudnn", "torch.set_float32_matmul_precision('high'); torch.set_float32_matmul_precision('highest')", True),
    ("cudnn", "b.cudnn.allow_tf32 = False", True),
    ("cudnn", "b.cudnn.allow_tf32 = False; b.cudnn.allow_tf32 = True", False),
    ("none", "b.cudnn.allow_tf32 = True; b.cudnn.allow_tf32 = False", True),
    ("none", "with b.cudnn.flags(enabled=False): pass", False),
    ("matmul", "torch.set_float32_matmul_precision('medium')", True),
]
if hasattr(torch.backends, "fp32_precision"):
    CASES += [
        ("all", "b.fp32_precision = 'tf32'", False),
        ("none", "b.fp32_precision = 'ieee'", False),
        ("none", "b.fp32_precision = 'tf32'", True),
        ("matmul", "b.fp32_precision = 'tf32'", True),
        ("matmul", "b.cuda.matmul.fp32_precision = 'tf32'", False),
        ("cudnn", "b.cuda.matmul.fp32_precision = 'ieee'", False),
        ("cudnn", "b.cuda.matmul.fp32_precision = 'tf32'", True),
        ("cudnn", "b.cudnn.conv.fp32_precision = 'tf32'", False),
        ("none", "b.cudnn.conv.fp32_precision = 'tf32'", True),
        ("none", "b.cudnn.rnn.fp32_precision = 'tf32'", True),
        ("none", "b.cudnn.fp32_precision = 'tf32'", True),
        ("none", "with b.flags(fp32_precision='tf32'): pass", True),
        ("all", "b.mkldnn.matmul.fp32_precision = 'bf16'", True),
    ]


def rules(tf32):
    return precision.Precision(SimpleNamespace(device="cpu", protocol=SimpleNamespace(tf32=tf32)))


def is_violated(held):
    try:
        held.check()
    except precision.Fault:
        return True
    return False


for tf32, code, violates in CASES:
    rules("all" if tf32 == "none" else "none").impose()
    held = rules(tf32)
    held.impose()
    held.watch()
    exec(code, NAMES)
    assert is_violated(held) == violates, (tf32, code)
    # As the code loads, the same gives way to the protocol, and PyTorch's own switches say so.
    exec(code, NAMES)
    held.impose()
    assert not is_violated(held), (tf32, code)
    switches = torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32
    assert switches == (tf32 in ("matmul", "all"), tf32 in ("cudnn", "all")), (tf32, code)
print(len(CASES), "cases")
