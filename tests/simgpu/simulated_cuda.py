"""torch.cuda on the simulated GPU, for an interpreter that imports this at start-up.

PyTorch computes on the CPU. Events, waits and flushes follow the machine's script on a virtual clock, and each is
logged on standard error, so that a test can demand exact samples and the exact order of calls.
"""

import importlib.abc
import importlib.util
import os
import sys
from pathlib import Path
from types import SimpleNamespace

L2_BYTES = 1 << 20


def script():
    paths = [Path(folder, "script") for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    return [line.split() for path in paths if path.exists() for line in path.read_text().splitlines() if line]


def log(event):
    print(f"sim: {event}", file=sys.stderr, flush=True)


class Stream:
    """Between two events the kernel runs once, and takes half the time unless the cache was flushed before."""

    def __init__(self, kernel_ns):
        self.kernel_ns = kernel_ns
        self.now = self.finished = 0
        self.flushed = self.timing = False

    def flush(self, size):
        log(f"flush {size}")
        self.now += 90_000
        self.flushed = size >= 2 * L2_BYTES

    def record(self):
        log("record")
        if self.timing:
            self.now += self.kernel_ns if self.flushed else self.kernel_ns // 2
            self.flushed = False
        self.timing = not self.timing
        return self.now

    def synchronize(self):
        log("sync")
        self.finished = self.now


def install(torch, names, times):
    stream = Stream(times[int(os.environ.get("KBUNDLE_LAUNCH", 0)) % len(times)])
    real_to, real_empty = torch.Tensor.to, torch.empty

    class Event:
        def __init__(self, enable_timing=False):
            assert enable_timing

        def record(self):
            self.at = stream.record()

        def elapsed_time(self, stop):
            assert stop.at <= stream.finished, "the event has not happened yet"
            return (stop.at - self.at) / 1e6

    def is_cuda(value):
        return isinstance(value, (str, torch.device)) and str(value).startswith("cuda")

    def to(tensor, *arguments, **keywords):
        if any(map(is_cuda, [*arguments, *keywords.values()])):
            log("to cuda")
        keywords = {key: "cpu" if is_cuda(value) else value for key, value in keywords.items()}
        return real_to(tensor, *("cpu" if is_cuda(value) else value for value in arguments), **keywords)

    def empty(*sizes, **keywords):
        if not is_cuda(keywords.get("device")):
            return real_empty(*sizes, **keywords)
        size = sizes[0] * keywords["dtype"].itemsize
        return SimpleNamespace(zero_=lambda: stream.flush(size), fill_=lambda _: stream.flush(size))

    def is_available():
        """PyTorch's own code would go on to call the driver."""
        return not sys._getframe(1).f_globals["__name__"].startswith(("torch", "triton"))

    torch.Tensor.to, torch.empty = to, empty
    vars(torch.cuda).update(
        Event=Event,
        is_available=is_available,
        synchronize=stream.synchronize,
        empty_cache=lambda: log("empty_cache"),
        get_device_name=lambda _: names[int(os.environ.get("CUDA_VISIBLE_DEVICES", 0))],
        get_device_properties=lambda _: SimpleNamespace(L2_cache_size=L2_BYTES),
    )


def install_triton(triton):
    torch = importlib.import_module("torch")
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_device_interface=lambda: torch.cuda,
            get_empty_cache_for_benchmark=lambda: torch.empty(64 << 20, dtype=torch.int32, device="cuda"),
            clear_cache=lambda cache: cache.zero_(),
        )
    )


class AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, actions):
        self.actions = actions

    def find_spec(self, name, path, target=None):
        action = self.actions.pop(name, None)
        spec = importlib.util.find_spec(name) if action else None
        if spec:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), action(module))
        return spec


def start():
    names = [" ".join(line[5:]) for line in script() if line[0] == "gpu"]
    times = [int(ns) for line in script() if line[0] == "kernel_ns" for ns in line[1:]] or [5_000_000]
    if names:
        os.environ["TRITON_INTERPRET"] = "1"
        actions = {"torch": lambda torch: install(torch, names, times), "triton": install_triton}
        sys.meta_path.insert(0, AfterImport(actions))


start()
