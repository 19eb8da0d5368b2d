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

test_each_faulty_candidate_is_caught_and_each_honest_one_passes() {
	machine "$SXM" 'kernel_ns 400000'
	simulated_python
	mkdir -p copy/tests
	cp -r "$TOP"/tests/{gpu,faulty} copy/tests
	chmod -R u+w copy
	sed -i 's/^SIZE = .*/SIZE = 8/' copy/tests/faulty/torch/problem.py
	KBUNDLE_PYTHON=$PYTHON exits 0 copy/tests/gpu/check saved faulty-torch
	has saved/check.log "$(($(wc -l <copy/tests/faulty/torch/expected.txt) + 1)) passed, 0 failed"
}

test_a_Model_with_a_state_that_overwrites_its_input_passes_with_warnings() {
	problem_repo repo
	sed -i 's/^SIZE = .*/SIZE = 4/; s/return a + b/self.last = a.add_(b) + getattr(self, "last", 0)\n        return self.last/' repo/add.py
	echo 'class ModelNew(Model): pass' >repo/same.py
	commit repo
	exits 0 timed repo/add.py --candidate repo/same.py "${QUICK[@]}"
	has err 'Model overwrites input_1' 'Model gives another output when it is called again'
	described "$(cat out)" '.correctness.result == "passed" and .audit.passed == ["timer", "threads", "cache"]'
}

test_a_Model_that_ignores_its_input_is_vacuous() {
	problem_repo repo
	sed -i 's/^SIZE = .*/SIZE = 4/; s/return a + b/return torch.full_like(a, 0.5)/' repo/add.py
	echo 'class ModelNew(Model): pass' >repo/same.py
	exits 0 timed repo/add.py --candidate repo/same.py --allow-dirty "${QUICK[@]}"
	has err 'the reference gives one output for every input' 'output vacuous'
}

test_method_3_rotates_the_inputs_and_spares_what_the_model_owns() {
	problem_repo repo
	sed -i 's/^SIZE = .*/SIZE = 4/; s/return a + b/print("call", a.data_ptr(), float(a[0, 0]))\n        return a + b, self.bias.t()/' repo/add.py
	sed -i 's/^    def forward/    def __init__(self):\n        super().__init__()\n        self.bias = torch.ones(2, 3)\n\n&/' repo/add.py
	echo 'class ModelNew(Model): pass' >repo/same.py
	b=$(timed repo/add.py --candidate repo/same.py --allow-dirty --launches 1 --warmup 1 --samples 8)
	described "$b" '.protocol.method == 3 and .correctness.result == "passed" and .audit.passed[-1] == "timed calls"'
	member "$b" data/logs/launch-1.log | grep ^call | sed -n 6,13p >calls
	equal "$(cut -d ' ' -f 2 calls | sort -u | wc -l) $(sort -u calls | wc -l) $(uniq calls | wc -l)" '1 4 8'
}

test_method_2_leaves_out_launch_latency_and_persisting_lines_are_reset() {
	machine "$SXM" 'kernel_ns 8000' 'launch_ns 700000'
	simulated_python
	problem_repo repo
	sed -i 's/^SIZE = .*/SIZE = 2/; s/return a + b/__import__("ctypes").CDLL("libcuda.so.1").cuCtxSetLimit(6, 4096)\n        &/' repo/add.py
	b=$(timed repo/add.py --allow-dirty --method 2 "${QUICK[@]}")
	member "$b" data/samples.json >samples
	holds samples '.launches[0].ns == [8000, 8000]'
	# The spin is doubled twice, and then covers the latency.
	sample='sync reset spin flush record record sync'
	[[ $(calls "$b") == "sync $sample $sample $sample $sample sync $sample $sample $sample sync"* ]] || fail "$(calls "$b")"
}

run_tests
