"""Check the Triton kernel against eager PyTorch, and print the median time of both at several sizes."""

import os
import statistics
import timeit
from collections.abc import Callable
from functools import partial

import torch

ON_GPU = torch.cuda.is_available()
SIZES = [2**20, 2**22, 2**24, 2**26] if ON_GPU else [2**10, 2**12, 2**14]


def eager(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.silu(gate) * up


def median_us(call: Callable[[], torch.Tensor]) -> float:
    if not ON_GPU:
        return 1e6 * statistics.median(timeit.repeat(call, number=1, repeat=5))
    from triton.testing import do_bench  # type: ignore[import-untyped]

    return 1e3 * float(do_bench(call, return_mode="median"))


def main() -> None:
    # Triton reads this as it is imported. Its interpreter gives the right output on a CPU, but very slowly.
    os.environ["TRITON_INTERPRET"] = "0" if ON_GPU else "1"
    from swiglu import swiglu

    torch.manual_seed(int(os.environ.get("KBUNDLE_SEED", 0)))
    for n in SIZES:
        gate, up = torch.randn(2, n, device="cuda" if ON_GPU else "cpu")
        torch.testing.assert_close(swiglu(gate, up), eager(gate, up), atol=1e-5, rtol=1e-5)
        for name, function in ("triton", swiglu), ("eager", eager):
            print(f"{name}: n={n}, {median_us(partial(function, gate, up)):.3f} us")
    print("all outputs match")


if __name__ == "__main__":
    main()
