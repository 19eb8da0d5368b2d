"""A problem with dropout and batch statistics, since an audit must not take either for a fault."""

import torch

SIZE = 2048


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = torch.nn.BatchNorm1d(SIZE)

    def forward(self, x):
        return torch.dropout(self.norm(x), 0.5, True) + 2 * x


def get_inputs():
    return [torch.rand(SIZE, SIZE)]


def get_init_inputs():
    return []
