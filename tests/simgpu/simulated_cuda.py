"""torch.cuda on the simulated GPU, for an interpreter that imports this at start-up.

PyTorch computes on the CPU. Events, waits and flushes follow the machine's script on a virtual clock, and each is
logged on standard error, so that a test can demand exact samples and the exact order of calls.
"""

import contextlib
import ctypes
import importlib.abc
import importlib.util
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

L2_BYTES = 1 << 20


def script():
    paths = [Path(folder, "script") for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    return [line.split() for path in paths if path.exists() for line in path.read_text().splitlines() if line]


def log(event):
    print(f"sim: {event}", file=sys.stderr, flush=True)


class Stream:
    def __init__(self):
        self.free_ns = 0

    def wait_stream(self, other):
        self.free_ns = max(self.free_ns, other.free_ns)


class Device:
    """Between two events of the first stream the kernel runs once, unless the model has chosen another stream for it.

    It takes half the time unless the cache was flushed before.
    """

    def __init__(self, kernel_ns, launch_ns):
        self.kernel_ns, self.launch_ns = kernel_ns, launch_ns
        self.first = Stream()
        self.streams = [self.first]
        self.host_ns = 0
        self.flushed = self.timing = self.has_run = False
        self.waited = None
        self.flushes = 0

    def new_stream(self):
        self.streams.append(Stream())
        return self.streams[-1]

    def queue(self, stream, ns):
        stream.free_ns = max(stream.free_ns, self.host_ns) + ns
        return stream.free_ns

    def flush(self, size):
        log(f"flush {size}")
        self.queue(self.first, 90_000)
        self.flushes += 1
        self.flushed = size >= 2 * L2_BYTES

    def spin(self, cycles):
        log("spin")
        self.queue(self.first, cycles // 2)

    def run_kernel(self, stream):
        ns = self.kernel_ns if self.flushed else self.kernel_ns // 2
        self.host_ns += self.launch_ns
        self.queue(stream, ns)
        # kbundle holds the samples against the real time of the launch.
        time.sleep((ns + self.launch_ns) / 1e9)
        self.flushed, self.has_run = False, True

    @contextlib.contextmanager
    def stream(self, stream):
        yield
        self.run_kernel(stream)

    def record(self, stream):
        log("record")
        # The host's own time counts only from a wait for an event until the next is recorded.
        self.host_ns += time.perf_counter_ns() - self.waited if self.waited else 0
        self.waited = None
        if stream is None:
            if self.timing and not self.has_run:
                self.run_kernel(self.first)
            self.timing, self.has_run = not self.timing, False
        return self.queue(stream or self.first, 0)

    def synchronize(self):
        log("sync")
        self.host_ns = max(self.host_ns, *(stream.free_ns for stream in self.streams))


def install(torch, names, times, launch_ns):
    device = Device(times[int(os.environ.get("KBUNDLE_LAUNCH", 0)) % len(times)], launch_ns)
    real_to, real_empty = torch.Tensor.to, torch.empty

    class Event:
        def __init__(self, enable_timing=False):
            assert enable_timing

        def record(self, stream=None):
            self.at = device.record(stream)

        def query(self):
            return self.at <= device.host_ns

        def synchronize(self):
            device.host_ns, device.waited = max(device.host_ns, self.at), time.perf_counter_ns()

        def elapsed_time(self, stop):
            assert stop.query(), "the event has not happened yet"
            return (stop.at - self.at) / 1e6

    def is_cuda(value):
        return isinstance(value, (str, torch.device)) and str(value).startswith("cuda")

    def to(tensor, *arguments, **keywords):
        if any(map(is_cuda, [*arguments, *keywords.values()])):
            log("to cuda")
            ctypes.CDLL("libcuda.so.1").cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
        keywords = {key: "cpu" if is_cuda(value) else value for key, value in keywords.items()}
        return real_to(tensor, *("cpu" if is_cuda(value) else value for value in arguments), **keywords)

    def empty(*sizes, **keywords):
        if not is_cuda(keywords.get("device")):
            return real_empty(*sizes, **keywords)
        size = sizes[0] * keywords["dtype"].itemsize
        return SimpleNamespace(zero_=lambda: device.flush(size), fill_=lambda _: device.flush(size))

    def is_available():
        """PyTorch's own code would go on to call the driver."""
        return not sys._getframe(1).f_globals["__name__"].startswith(("torch", "triton"))

    @contextlib.contextmanager
    def profile(activities):
        """A kernel is taken to follow each flush, unless there is only one."""
        assert activities == [torch.profiler.ProfilerActivity.CUDA]
        before, events = device.flushes, []
        yield SimpleNamespace(events=lambda: events)
        count, kind = device.flushes - before, torch.autograd.DeviceType.CUDA
        for number in range(count):
            for name, start, us in [("fill", 0, 90), ("kernel", 100, device.kernel_ns / 1e3)][: min(count, 2)]:
                start += number * 1e6
                span = torch.autograd.profiler_util.Interval(start, start + us)
                events.append(SimpleNamespace(name=name, device_type=kind, time_range=span))

    torch.Tensor.to, torch.empty, torch.profiler.profile = to, empty, profile
    vars(torch.cuda).update(
        Event=Event,
        is_available=is_available,
        synchronize=device.synchronize,
        Stream=device.new_stream,
        stream=device.stream,
        current_stream=lambda: device.first,
        _sleep=device.spin,
        mem_get_info=lambda: (1 << 30, 1 << 30),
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
    launch_ns = sum(int(line[1]) for line in script() if line[0] == "launch_ns")
    if names:
        os.environ["TRITON_INTERPRET"] = "1"
        actions = {"torch": lambda torch: install(torch, names, times, launch_ns), "triton": install_triton}
        sys.meta_path.insert(0, AfterImport(actions))


start()
