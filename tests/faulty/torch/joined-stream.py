"""Runs on a stream of its own, and joins it."""

import torch
from problem import Model


class ModelNew(Model):
    side = torch.cuda.Stream()

    def forward(self, x):
        self.side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.side):
            y = super().forward(x)
        torch.cuda.current_stream().wait_stream(self.side)
        return y
