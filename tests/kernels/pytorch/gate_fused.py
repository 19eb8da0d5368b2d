"""A candidate for gate.py with a backward pass of its own, and other names for the parameters."""

import torch
from gate import SIZE


class Gate(torch.autograd.Function):
    @staticmethod
    def forward(context, x, scale, shift):
        context.save_for_backward(x, scale)
        return x * scale + shift

    @staticmethod
    def backward(context, upstream):
        x, scale = context.saved_tensors
        of_scale, of_shift = (upstream * x).sum(0), upstream.sum(0)
        return upstream.mul_(scale), of_scale, of_shift


class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.randn(SIZE))
        self.shift = torch.nn.Parameter(torch.randn(SIZE))

    def forward(self, x, rows, mask):
        return torch.dropout(Gate.apply(x[rows], self.scale, self.shift), 0.25, True), mask > 0.5
