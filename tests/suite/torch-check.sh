#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

fixtures() {
	needs_torch
	problem_repo repo
}

# usage: judged STATUS TEXT BODY [HEAD [OPTION...]]
# A candidate must be packed with this status and no timing.
judged() {
	candidate new.py "$3" "${4-}"
	exits 1 timed "$FIXTURES/repo/linear.py" --candidate new.py --allow-dirty "${QUICK[@]}" "${@:5}"
	has err "$2"
	b=$(cat out)
	described "$b" ".status == \"$1\""
	tar -tf "$b" >members
	lacks members samples.json
	exits 0 kbundle verify -p "$PUB" "$b"
}

test_a_candidate_from_another_repository_is_checked_pinned_and_rerun() {
	needs thorough
	# It uses the problem's names, a file of its own, and a SIZE that must not reach the inputs.
	candidate theirs/src/new.py 'return y + helper.TINY, n' $'import helper\nSIZE = 99'
	echo 'TINY = 2e-5' >theirs/src/helper.py
	echo 'Their terms.' >theirs/COPYING
	commit theirs
	exits 2 timed "$FIXTURES/repo/linear.py" --candidate theirs/src/new.py
	has err 'no module helper here' '--include'
	b=$(timed "$FIXTURES/repo/linear.py" --candidate theirs/src/new.py --include theirs/src/helper.py "${QUICK[@]}")
	exits 0 kbundle verify -p "$PUB" "$b"
	has out '4 files in the commits of 2 repositories' 'output passed'
	member "$b" data/sources/candidate/COPYING | cmp - theirs/COPYING
	described "$b" '.recipe.torch == {problem: "main/linear.py", candidate: "candidate/src/new.py", check: true}
		and (.correctness.maxAbsoluteError | . > 1e-5 and . < 3e-5) and .protocol.trials == 5'
	member "$b" data/record.json >record.json
	holds record.json ".implementation.spec.projectRevision.commit == \"$(git -C theirs rev-parse HEAD)\""
	follows_schemas "$b"
	exits 6 retimed "$b" --json
	holds out '.correctness == "passed"'

	# A baseline and its candidate pass the gate together.
	exits 6 kbundle compare "$(timed "$FIXTURES/repo/linear.py" "${QUICK[@]}")" "$b"
	has out 'implementation.candidate' 'ratio'
	exits 1 timed "$FIXTURES/repo/linear.py" --candidate theirs/src/new.py --include theirs/src --atol 1e-6 --rtol 0
	has err 'wrong output in 64 of 64 elements'
	echo >>theirs/src/new.py
	exits 2 timed "$FIXTURES/repo/linear.py" --candidate theirs/src/new.py
	has err 'src/new.py (changed)'
}

test_wrong_outputs_are_packed_as_such() {
	judged incorrect_numerical 'trial 5: output_1: wrong output' 'return y + (torch.initial_seed() == 46), n'
	described "$b" '.correctness.result == "failed"'
	judged incorrect_numerical 'output_2: wrong output in 8 of 8' 'return y, n + 1' '' --atol 5
	judged incorrect_shape 'wrong shape: it is [64], and the reference has [8,8]' 'return y.flatten(), n'
	judged incorrect_dtype 'wrong dtype: it is "fp64"' 'return y.double(), n'
	judged incorrect_shape 'returns 1 tensor, and the reference 2' 'return y'
}

test_a_candidate_that_breaks_is_packed_with_the_cause() {
	judged compile_error 'SyntaxError' 'return y, n)'
	judged runtime_error 'ZeroDivisionError' 'return y, 1 // 0'
	member "$b" data/logs/check.log >log
	has log '/kbundle/sources/candidate/new.py", line 5'
	judged runtime_error 'ended before its work was done' 'os._exit(0)' 'import os'
	judged runtime_error 'crashed with signal 11' 'os.kill(os.getpid(), 11)' 'import os'
}

test_the_reference_is_out_of_the_candidates_reach() {
	judged incorrect_numerical 'wrong output' 'return y, n' 'torch.relu = torch.zeros_like'
}

test_TF32_is_as_the_protocol_says() {
	flags='(torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32)'
	candidate new.py "assert $flags == (True, False); return y, n" 'torch.backends.cudnn.allow_tf32 = True'
	exits 0 timed "$FIXTURES/repo/linear.py" --candidate new.py --allow-dirty --tf32 matmul "${QUICK[@]}"
	has err "TF32 settings give way to the protocol's"
	described "$(cat out)" '.protocol.tf32 == "matmul"'
	judged policy_violation 'changes the TF32 settings' 'torch.set_float32_matmul_precision("high"); return y, n'
}

test_the_older_and_newer_TF32_settings_are_judged_by_their_effect() {
	exits 0 "$PYTHON" "$TOOLS/precision.py" "$TOP/src/runner/torch/harness"
	has out cases
}

test_fp8_and_integer_tensors_keep_their_types_and_are_compared() {
	# Its scale is a little off, which moves some elements to the next fp8 value. It also uses a newer TF32 setting.
	cat >new.py <<-'END'
		torch.backends.fp32_precision = "tf32"
		class ModelNew(Model):
		    def forward(self, x, scale, counts):
		        return super().forward(x, scale * 1.001, counts)
	END
	b=$(timed "$FIXTURES/repo/quantized.py" --candidate new.py --allow-dirty --tf32 none "${QUICK[@]}")
	described "$b" '.keepsFp8 and .requires == ["more-dtypes"]
		and (.correctness | .result == "passed" and .maxRelativeError > 0.1)
		and (.tensors | map_values(map(.dtype))) ==
			{inputs: ["fp8_e4m3", "fp32", "uint8"], outputs: ["fp8_e4m3", "fp8_e5m2", "int8", "uint16", "bool"]}'
	follows_schemas "$b"
}

test_dropout_and_every_kind_of_output_are_compared_and_zeros_are_tried() {
	mkdir repo
	sed 's/^SIZE = .*/SIZE = 4/
		s/return a + b/return {"a": torch.dropout(a, 0.5, True), "b": [b > 0.5, torch.complex(a, b), a[:0], 3, b * 1e-6]}/' \
		"$PROBLEMS/add.py" >repo/many.py
	echo 'class ModelNew(Model): pass' >repo/same.py
	sed 's/class Model/class ModelNew/; s/complex(a, b)/complex(a, -b)/' repo/many.py >repo/wrong.py
	cat >repo/kbundle.json <<-'END'
		{"name": "many", "sources": ["*.py"], "torch": {"problem": "many.py", "candidate": "same.py"}}
	END
	commit repo
	exits 0 timed repo "${QUICK[@]}"
	has err 'the check of output_6 is vacuous'
	described "$(cat out)" '.correctness.result == "vacuous" and (.pins | length) == 1
		and (.tensors.outputs | map(.dtype)) == ["fp32", "bool", "complex64", "fp32", "int64", "fp32"]'
	exits 1 timed repo --candidate repo/wrong.py
	has err 'output_3: wrong output in 16 of 32 elements'
	change repo '.sources = ["many.py"]'
	refuses 2 'same.py is not among the sources' timed repo --device cpu
}

test_large_outputs_are_checked_a_trial_at_a_time() {
	needs thorough
	mkdir repo
	sed 's/^SIZE = .*/SIZE = 1/; s/return a + b/return (a + b).double().expand(2**27 + 1, 1)/' "$PROBLEMS/add.py" >repo/big.py
	echo 'class ModelNew(Model): forward = lambda self, a, b: Model.forward(self, a, b)[: None if torch.initial_seed() == 42 else 1]' \
		>repo/new.py
	commit repo
	exits 1 timed repo/big.py --candidate repo/new.py
	has err 'trial 2: output_1: wrong shape'
}

test_a_Triton_candidate_runs_in_its_interpreter_on_the_CPU() {
	needs_module triton
	needs_module numpy
	problem_repo repo
	sed -i 's/^SIZE = .*/SIZE = 50/' repo/add.py
	# It also compiles for an H100, as its first call there would.
	cat >>repo/add_triton.py <<-'END'
		with triton.knobs.runtime.scope():
		    triton.knobs.runtime.interpret = False
		    kernel = triton.jit(add.fn)
		types = {"out": "*fp32", "a": "*fp32", "b": "*fp32", "count": "i32", "BLOCK": "constexpr"}
		triton.compile(triton.compiler.ASTSource(kernel, types, {"BLOCK": 1024}), triton.backends.compiler.GPUTarget("cuda", 90, 32))
	END
	commit repo
	b=$(timed repo/add.py --candidate repo/add_triton.py "${QUICK[@]}")
	described "$b" '.correctness == {result: "passed", maxAbsoluteError: 0, maxRelativeError: 0}
		and any(.packages[]; .imported == ["triton"]) and (.triton | length) == 2'
	member "$b" 'data/build/triton/add-*.ptx' >add.ptx
	has add.ptx '.entry add'
}

run_tests
