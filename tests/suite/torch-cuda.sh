#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

fixtures() {
	needs_torch
}

# usage: begins BUNDLE CALLS
# The first call of the series that checks the samples follows them.
begins() {
	[[ $(calls "$1") =~ ^"$2 "(flush )?"record call record" ]] || fail "$(calls "$1")"
}

test_each_protocol_makes_exactly_its_calls() {
	machine "$SXM" 'kernel_ns 2000000'
	simulated_python
	problem_repo repo
	sed -i 's/^SIZE = .*/SIZE = 2/; s/return a + b/print("sim: call", flush=True)\n        &/' repo/add.py
	commit repo
	warm='call sync call sync call sync'
	sample='flush record call record'

	b=$(timed repo/add.py "${QUICK[@]}")
	begins "$b" "call sync call sync $warm $sample sync $sample sync"
	member "$b" data/samples.json >samples.json
	holds samples.json '.launches == [{ns: [2000000, 2000000]}]'

	b=$(timed repo/add.py --method 1 "${QUICK[@]}")
	begins "$b" "call sync $sample $sample sync"
	equal "$(member "$b" data/logs/launch-1.log | sed '/^sim: call/q' | grep -c 'to cuda')" 2
	member "$b" data/samples.json >samples.json
	holds samples.json '.launches == [{ns: [2000000, 2000000]}]'
	described "$b" '.protocol.timer == "cuda_events" and .protocol.flushL2 and .devices[0].name == "NVIDIA H100 80GB HBM3"'
	follows_schemas "$b"

	b=$(timed repo/add.py --protocol kernelbench-2025-07 --launches 1 --samples 2)
	begins "$b" "$warm record call record sync record call record sync sync"
	described "$b" '.protocol | .atol == 0.01 and .statistic == "mean" and .cast == false'

	b=$(timed repo/add.py --protocol kernelbench-2025-12 --launches 1 --samples 2)
	begins "$b" "$warm empty_cache $sample sync $sample sync $sample sync sync"
	member "$b" data/samples.json >samples.json
	holds samples.json '.launches == [{ns: [2000000, 2000000]}]'
}

test_an_imported_baseline_is_judged_by_the_summary_rule() {
	needs thorough
	bench_repo bench
	b=$(imported "bench/$TIMINGS" --only level1/1 --protocol kernelbench-2025-12)
	machine "$PCIE" "$SXM" 'kernel_ns 2700000 2690000 2720000 2710000 2700000'
	simulated_python
	exits 0 retimed "$b" --json -o again
	holds out '.verdict == "reproduced" and (.interval | map(. * 1e4 | round)) == [10047, 10285]
		and any(.differences[]; .field == "protocol" and (.old | startswith("inferred")) and (.blocks | not))'
	exits 0 kbundle verify again/*.tar --id "$(id_of again/*.tar)"
	has out 'recomputed as reproduced'
	follows_schemas again/*.tar
	machine "$SXM" 'kernel_ns 3680000 3660000 3700000'
	exits 4 retimed "$b" --launches 3
	machine "$PCIE"
	exits 7 retimed "$b"
	has out 'nothing was run'

	# A protocol that only the reviewer names gives no verdict.
	machine "$SXM" 'kernel_ns 2660000'
	exits 7 retimed "$(imported "bench/$TIMINGS" --only level1/1)" --protocol kernelbench-2025-12 --launches 3 -o named
	has out 'differs    protocol: stored unknown'
	described named/*.tar '.changed == ["protocol"]'
}

test_a_PyTorch_that_cannot_use_the_GPU_is_this_machines_fault() {
	machine "$SXM"
	environment plain 'import sys, types; import torch; torch.cuda.is_available = lambda: False'
	problem_repo repo
	exits 2 bundle repo/add.py --python plain
	has err 'cannot use the GPU; name another with --python'
	is_empty bundles
}

test_the_kernel_of_the_inline_CUDA_example_is_right() {
	machine "$SXM"
	cp -r "$TOP/tests/kernels/rmsnorm" repo
	chmod u+w repo
	sed -n '/^KERNEL = /,/^"""/p' "$TOP/kernels/rmsnorm/candidate.py" | sed '1d; $d' >repo/kernel.cu
	cat repo/launch.cu >>repo/kernel.cu
	commit repo
	described "$(bundle repo)" '.correctness.result == "passed"'
}

test_the_check_for_real_GPUs_passes_with_the_simulated_PyTorch() {
	needs thorough
	needs_module triton
	machine "$SXM"
	simulated_python
	mkdir -p copy/tests
	cp -r "$TOP/kernels" copy
	cp -r "$TOP/tests/gpu" "$TOP/tests/kernels" copy/tests
	chmod -R u+w copy
	# Tensors stay on the CPU here, where the inline CUDA cannot run, and Inductor has its own test.
	echo 'class ModelNew(Model): pass' >copy/kernels/rmsnorm/candidate.py
	sed -i 's/ --compile / --backend eager /; s/--launches 3/--launches 1/' copy/tests/gpu/pytorch.sh
	sed -i 's/^\(ROWS\|SIZE\) = .*/\1 = 4/' copy/kernels/rmsnorm/rmsnorm.py copy/tests/kernels/pytorch/add.py
	edit copy/kernels/rmsnorm/kbundle.json '.protocol.launches = 1'
	commit copy
	bench_repo KernelBench
	# The check names no protocol, and these records' commit is not one that kbundle knows.
	sed -i 's/--by-reference/& --protocol kernelbench-2025-12 --launches 1/' copy/tests/gpu/pytorch.sh
	mkdir -p shared/data/records
	kbundle import "KernelBench/$TIMINGS" --only level1/1 -s "$KEY" -o first
	kbundle export first --format kernelindex -o shared/data/records/linear.json
	KBUNDLE_PYTHON=$PYTHON KBUNDLE_SIZE=8 exits 0 copy/tests/gpu/check saved timers records pytorch inline-cuda
	has saved/check.log '18 passed, 0 failed, 0 skipped' 'ok - reproduce 1 records' \
		'bound by arithmetic: kbundle 5000.00 us; do_bench 5000.00 us, +0.00%, within the goal of 1%; CUPTI 5000.00 us, +0.00%'
	lacks saved/check.log "$PWD"
	lacks saved/records 'class Model'
}

test_the_comparison_of_timers_reports_a_missed_goal_and_fails_beyond_its_limit() {
	needs_module triton
	machine "$SXM" 'kernel_ns 1000000'
	simulated_python
	sed 's/^SIZE = .*/SIZE = 2/' "$PROBLEMS/matmul.py" >problem.py
	echo '{"timing": {"medianNs": 1015000}}' >shown.json
	exits 0 "$PYTHON" "$TOP/tests/gpu/timers.py" problem.py shown.json
	has out 'do_bench 1000.00 us, +1.50%, MISSES the goal of 1%; CUPTI 1000.00 us, +1.50%, MISSES'
	echo '{"timing": {"medianNs": 1021000}}' >shown.json
	exits 1 "$PYTHON" "$TOP/tests/gpu/timers.py" problem.py shown.json
	has out '+2.10%'
}

run_tests
