# shellcheck shell=bash
# For suites that use the simulated GPU.

export SXM='gpu 132 9 0 700 NVIDIA H100 80GB HBM3'
export PCIE='gpu 114 9 0 350 NVIDIA H100 PCIe'
export SLICE='gpu 60 9 0 700 NVIDIA H100 80GB HBM3 MIG 3g.40gb'
# Small enough to compute on the CPU, and no multiple of a block or a tile.
export SMALL_SOFTMAX='.workload.axes = {rows: 3, columns: 1000} | .protocol += {warmup: 1, samples: 3}'
export SMALL_ATTENTION='.workload.axes += {batch: 1, heads: 2, length: 100} | .protocol += {warmup: 1, samples: 3}'

# All suites share one build.
make_simulator() {
	[ ! -d "$BUILD/simgpu" ] || [ -n "$(find "$TOP/tests/simgpu" -newer "$BUILD/simgpu")" ] || return 0
	rm -rf "$BUILD/simgpu"
	"$TOP/tests/simgpu/build" "$SCRATCH/simgpu" "$(dirname "$(find "$VENV" -name nvml.h -print -quit)")"
	mv "$SCRATCH/simgpu" "$BUILD/simgpu"
}

# usage: machine SCRIPT_LINE...
# From here on the test runs on this machine; script.h lists the lines.
machine() {
	needs nvcc
	[ -d "$VENV" ] || skip './bootstrap check-all has not installed nvml.h'
	(
		flock 9
		make_simulator
	) 9>"$BUILD/simgpu.lock"
	rm -rf machine
	cp -r "$BUILD/simgpu" machine
	printf '%s\n' "$@" >machine/script
	export LD_LIBRARY_PATH=$PWD/machine
	unset CUDA_VISIBLE_DEVICES
}
