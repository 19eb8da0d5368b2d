"""SwiGLU, the gated activation of a transformer's feed-forward block, in one Triton kernel."""

import torch
import triton  # type: ignore[import-untyped]
import triton.language as tl  # type: ignore[import-untyped]

BLOCK = 1024


@triton.jit  # type: ignore[untyped-decorator]
def swiglu_kernel(gate: tl.tensor, up: tl.tensor, out: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    g = tl.load(gate + offsets, mask=inside)
    u = tl.load(up + offsets, mask=inside)
    tl.store(out + offsets, g * tl.sigmoid(g) * u, mask=inside)


def swiglu(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    """silu(gate) * up, for contiguous fp32 tensors of one shape."""
    out = torch.empty_like(gate)
    swiglu_kernel[(triton.cdiv(out.numel(), BLOCK),)](gate, up, out, out.numel(), BLOCK)
    return out
