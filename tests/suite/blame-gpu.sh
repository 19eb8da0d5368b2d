#!/usr/bin/env bash
# As blame.sh, for what needs the simulated GPU or PyTorch.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

# usage: rerun_on STATUS TEXT SCRIPT_LINE...
rerun_on() {
	machine "${@:3}"
	rm -rf again
	exits "$1" kbundle rerun "$b" -p "$PUB" --any-hardware -o again
	has err "$2"
	[ "$1" = 1 ] || is_empty again
}

test_an_error_of_CUDA_is_excused_only_where_the_machines_differ_in_its_cause() {
	needs sandbox
	machine "$SXM"
	lines_repo repo 1
	cat >repo/src/bench.c <<-'END'
		#include <cuda_runtime_api.h>
		#include <stdio.h>
		int main(void) {
			void *memory;
			cudaError_t code = cudaMalloc(&memory, 4096);
			if (code != cudaSuccess)
				return fprintf(stderr, "CUDA error %d: %s\n", code, cudaGetErrorString(code)), 1;
			puts("1");
		}
	END
	change repo '.command = {build: ["nvcc", "-cudart", "shared", "src/bench.c", "-o", "bench"], run: ["./bench"]}'
	b=$(bundle repo --device cuda)
	for code in 2 35 209; do
		rerun_on 1 "CUDA error $code" "$SXM" "fail cudaMalloc $code"
	done
	rerun_on 2 "this GPU has 40 GiB of memory, and the author's had 80 GiB" "$SXM" 'memory 0 40' 'fail cudaMalloc 2'
	rerun_on 2 'another process was on the GPU' "$SXM" 'others 0 1' 'fail cudaMalloc 2'
	rerun_on 2 'the driver here is for CUDA 12.4' "$SXM" 'driver 12040' 'fail cudaMalloc 35'
	rerun_on 2 'does not run on this NVIDIA A100 (sm_80)' 'gpu 108 8 0 400 NVIDIA A100' 'fail cudaMalloc 209'
	rerun_on 1 'CUDA error 700' 'gpu 108 8 0 400 NVIDIA A100' 'memory 0 40' 'driver 12040' 'fail cudaMalloc 700'
	has out 'device memory (bytes): stored 85899345920, new 42949672960' 'software.cudaDriver' 'compute capability'
}

test_a_candidate_that_loads_a_library_or_only_says_that_a_module_is_absent() {
	needs sandbox
	needs_torch
	mkdir libraries
	cc -shared -x c - -o libraries/libextra.so <<<'int extra;'
	problem_repo repo
	candidate repo/new.py 'return y, n' "import ctypes, os
ctypes.CDLL('libextra.so')
if os.path.exists('$PWD/libraries/libliar.so'): raise ModuleNotFoundError('No module named json', name='json')"
	commit repo
	b=$(LD_LIBRARY_PATH=$PWD/libraries timed repo/linear.py --candidate repo/new.py "${QUICK[@]}")
	LD_LIBRARY_PATH=$PWD/libraries exits 0 kbundle doctor "$b" --python "$PYTHON"
	exits 2 kbundle doctor "$b" --python "$PYTHON"
	has out 'needs libextra.so; here: none'
	exits 2 retimed "$b" -o again
	has err 'the library libextra.so is not in the sandbox'
	is_empty again
	touch libraries/libliar.so
	LD_LIBRARY_PATH=$PWD/libraries exits 1 retimed "$b"
}

run_tests
