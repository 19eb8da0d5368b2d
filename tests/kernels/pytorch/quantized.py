"""A problem with fp8 and integer tensors, as inputs, weights and outputs."""

import torch

SIZE = 64


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("weight", torch.randn(SIZE).to(torch.float8_e5m2))

    def forward(self, x, scale, counts):
        assert (x.dtype, self.weight.dtype) == (torch.float8_e4m3fn, torch.float8_e5m2)
        y = x.float() * self.weight.float() * scale
        wide = counts.to(torch.int32) * 200
        return y.to(torch.float8_e4m3fn), y.to(torch.float8_e5m2), counts.to(torch.int8), wide.to(torch.uint16), y > 0


def get_inputs():
    x = torch.randn(SIZE, SIZE).to(torch.float8_e4m3fn)
    return [x, torch.rand(SIZE), torch.randint(0, 256, (SIZE,), dtype=torch.uint8)]


def get_init_inputs():
    return []
