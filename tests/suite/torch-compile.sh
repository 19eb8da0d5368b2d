#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

fixtures() {
	needs_torch
}

test_Inductor_compiles_once_and_its_kernels_are_kept() {
	needs thorough
	problem_repo repo
	# Each process says, as it ends, how Inductor's cache served it and how often it called the model.
	cat >>repo/linear.py <<-'END'
		import os
		def leave(status, leave=os._exit):
		    from torch._dynamo.utils import counters
		    print("misses", counters["inductor"]["fxgraph_cache_miss"], "hits", counters["inductor"]["fxgraph_cache_hit"], flush=True)
		    print("calls", len(calls), flush=True)
		    leave(status)
		os._exit = leave
		calls = []
		def compile(model, compile=torch.compile, **options):
		    compiled = compile(model, **options)
		    return lambda *inputs: (calls.append(1), compiled(*inputs))[1]
		torch.compile = compile
	END
	commit repo
	b=$(timed repo/linear.py --compile --check --launches 2 --warmup 0 --samples 2)
	described "$b" '.recipe.torch.compile == {backend: "inductor", mode: "default"} and .correctness.result == "passed"
		and .name == "linear-inductor" and .software.compiler != null'
	untar "$b" unpacked
	has unpacked/data/logs/check.log 'misses 1 hits 0'
	has unpacked/data/logs/launch-1.log 'misses 0 hits 1'
	has unpacked/data/logs/launch-2.log 'misses 0 hits 1'
	# The call that loads the compiled code before the launch's turn is one of the three warm-up calls.
	# Four inputs are tried, two samples follow, and the series takes six calls and seven for each further round.
	grep -xE 'calls (15|22|29|36|43|50)' unpacked/data/logs/launch-2.log
	cat unpacked/data/build/inductor/*.py >kernels
	has kernels 'cpp_fused' 'extern "C"'
	follows_schemas "$b"
}

test_any_backend_and_mode_can_be_named() {
	needs thorough
	problem_repo repo
	echo 'Model.forward = lambda self, a, b: a + b + torch.compiler.is_compiling()' >>repo/add.py
	commit repo
	b=$(timed repo/add.py --backend eager --mode reduce-overhead "${QUICK[@]}")
	described "$b" '.recipe.torch.compile == {backend: "eager", mode: "reduce-overhead"} and .correctness.result == "unchecked"'
	exits 1 timed repo/add.py --backend eager --check
	has err 'packed as incorrect_numerical'
	rm -r bundles
	exits 2 timed repo/add.py --backend inducter
	has err "Invalid backend: 'inducter'"
	exits 2 timed repo/add.py --mode fastest
	has err 'mode=fastest'
	is_empty bundles
}

test_compiling_is_never_inside_a_sample() {
	needs thorough
	problem_repo repo
	# Each new value of `step` is traced anew, so this compiles in calls 1 to 5 and in call 13. Call 6 ends the warm-up,
	# and calls 7 to 10 try the inputs of method 3.
	cat >>repo/add.py <<-'END'
		SIZE = 2
		traced = torch.compile(lambda a, step: a + len(step), backend="eager")
		calls = iter(["a", "b", "c", "d"] + ["e"] * 8 + ["f"] * 99)
		Model.forward = lambda self, a, b: traced(a, next(calls))
	END
	commit repo
	exits 0 timed repo/add.py --launches 1 --warmup 0 --samples 2
	exits 1 timed repo/add.py --launches 1 --warmup 0 --samples 3
	has err 'code was compiled during the samples; raise --warmup'
	described "$(cat out)" '.status == "policy_violation"'
}

test_a_candidates_extension_is_stored_and_rebuilt() {
	needs sandbox
	needs_module ninja
	problem_repo repo
	printf '#include <c10/macros/Export.h>\n#include <c10/util/Exception.h>\nvoid check(int x) { TORCH_CHECK(x); }\n' >repo/part.cpp
	candidate repo/new.py 'return y, n' \
		$'from torch.utils.cpp_extension import load\nload("part", ["part.cpp"], ["-g"], is_python_module=False)'
	commit repo
	b=$(timed repo/linear.py --candidate repo/new.py --include repo/part.cpp "${QUICK[@]}")
	member "$b" data/build/code/build/extensions/part/part.so >part.so
	has part.so /torch/include
	lacks part.so -packages
	exits 0 kbundle rebuild -p "$PUB" "$b" --python "$PYTHON"
	exits 0 kbundle doctor "$b" --python "$PYTHON" --json
	holds out '.findings | all(.state == "ok") and any(.item == "torch")'
}

test_the_inline_CUDA_example_compiles_with_nvcc() {
	needs thorough nvcc
	needs_module ninja
	"$PYTHON" -c 'import sys, torch; sys.exit(not torch.version.cuda)' || skip 'this PyTorch is built without CUDA'
	example rmsnorm .
	sed -i 's/^ROWS = .*/ROWS = 2/' rmsnorm/rmsnorm.py
	commit rmsnorm
	exits 2 timed rmsnorm
	has err 'the CUDA code compiles, but needs a GPU' 'expected contiguous CUDA tensors'
	is_empty bundles
}

run_tests
