"""L2 lines that are marked as persisting survive a flush, and PyTorch has no call to reset them."""

from __future__ import annotations

import ctypes

_LIMIT_PERSISTING_L2_CACHE_SIZE = 6


class PersistingLines:
    """Make this once the GPU is in use, and before the model's code is loaded."""

    def __init__(self) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._room_at_start = self._room()

    def _room(self) -> int:
        size = ctypes.c_size_t(0)
        # A GPU without the feature gives an error, and leaves the size at 0.
        self._driver.cuCtxGetLimit(ctypes.byref(size), _LIMIT_PERSISTING_L2_CACHE_SIZE)
        return size.value

    def are_in_use(self) -> bool:
        return self._room() not in (0, self._room_at_start)

    def reset(self) -> None:
        if code := self._driver.cuCtxResetPersistingL2Cache():
            raise RuntimeError(f"cannot reset the persisting L2 cache: CUDA error {code}")
