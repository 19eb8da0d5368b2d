"""Leaves its result in its input. That is a fault unless it is declared."""

from problem import Model


class ModelNew(Model):
    def forward(self, x):
        return x.copy_(super().forward(x))
