"""A problem for the backward pass, with parameters, dropout, an index and an input that gets no gradient."""

import torch

SIZE = 8


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(SIZE))
        self.bias = torch.nn.Parameter(torch.randn(SIZE))

    def forward(self, x, rows, mask):
        return torch.dropout(x[rows] * self.weight + self.bias, 0.25, True), mask > 0.5


def get_inputs():
    return [torch.randn(SIZE, SIZE), torch.randint(0, SIZE, (4 * SIZE,)), torch.rand(SIZE)]


def get_init_inputs():
    return []
