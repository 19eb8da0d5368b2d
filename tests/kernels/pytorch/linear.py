"""A problem with weights, a tensor, a number and an integer tensor as inputs, and two outputs."""

import torch

SIZE = 8


class Model(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.linear = torch.nn.Linear(size, size)

    def forward(self, x, scale, rows):
        return torch.relu(self.linear(x[rows])) * scale + 1, rows + 1


def get_inputs():
    return [torch.rand(SIZE, SIZE), 2.5, torch.randint(0, SIZE, (SIZE,))]


def get_init_inputs():
    return [SIZE]
