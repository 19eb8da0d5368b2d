"""RMS normalisation of a residual sum, as between the blocks of a transformer, in the form of a KernelBench problem."""

import torch

ROWS = 16384
COLUMNS = 4096
EPSILON = 1e-5


class Model(torch.nn.Module):
    def __init__(self, columns: int) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.rand(columns) + 0.5)

    def forward(self, x: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
        total = x + residual
        return total * torch.rsqrt(total.square().mean(dim=-1, keepdim=True) + EPSILON) * self.weight


def get_inputs() -> list[torch.Tensor]:
    return [torch.rand(ROWS, COLUMNS) - 0.5, torch.rand(ROWS, COLUMNS) - 0.5]


def get_init_inputs() -> list[int]:
    return [COLUMNS]
