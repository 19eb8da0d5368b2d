#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

fixtures() {
	needs_torch
}

# usage: gate SED_SCRIPT OPTION...
# Time gate.py's candidate, changed by the script.
gate() {
	[ -d repo ] || problem_repo repo
	sed "$1" "$PROBLEMS/gate_fused.py" >repo/new.py
	timed repo/gate.py --candidate repo/new.py --allow-dirty --launches 1 --warmup 1 --samples 4 "${@:2}"
}

test_the_backward_pass_is_timed_alone_compared_and_named_in_every_view() {
	# The clock cannot hide a sleep, so a sample below it has no forward pass in it.
	b=$(gate 's/^import torch/import time, torch/
		s/^ *context.save_for_backward.*/&; time.sleep(0.05)/
		s/^ *x, scale = .*/&; print("upstream", float(upstream.sum()))/' --pass backward)
	described "$b" '.workload.pass == "backward" and .requires == ["backward-pass"] and .name == "gate-new-backward"
		and .correctness.result == "passed" and .audit.passed[-1] == "timed calls"
		and (.tensors.outputs | map(.name)) == ["output_1", "output_2", "grad_input_1", "grad.weight", "grad.bias"]'
	untar "$b" bag
	holds bag/data/samples.json '.launches[0].ns | min < 5e7'
	# One warm-up call and one on each content come before the four samples.
	equal "$(grep ^upstream bag/data/logs/launch-1.log | sed -n 6,9p | sort -u | wc -l)" 4
	has bag/data/README.txt 'It times the backward pass.'
	follows_schemas "$b"
	exits 0 kbundle show "$b"
	has out 'new.py, backward pass'
	exits 0 kbundle show --json "$b"
	holds out '.pass == "backward"'
	exits 0 kbundle list "$b"
	has out 'pass=backward'
	exits 0 kbundle export "$b"
	has out 'pass=backward'
	exits 0 kbundle report "$b" -o report.html
	has report.html 'backward pass'
	exits 6 kbundle compare "$b" "$b"
	has out 'timed      backward pass'

	edit bag/data/bundle.json '.requires = []'
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has err '"backward-pass" is missing'
	edit bag/data/bundle.json 'del(.workload.pass)'
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has err 'does not follow from'

	both=$(timed repo/gate.py --pass forward-backward "${QUICK[@]}")
	exits 7 kbundle compare "$b" "$both"
	has out 'workload.pass'
}

test_a_wrong_gradient_of_a_parameter_fails() {
	exits 1 gate 's/of_scale, of_shift$/of_scale, 1.01 * of_shift/' --pass forward-backward
	has err 'trial 1: grad.bias: wrong output' 'packed as incorrect_numerical'
}

test_a_backward_pass_that_keeps_its_last_gradient_fails_in_the_timed_calls() {
	exits 1 gate 's/^import torch/import itertools, torch\ncalls, kept = itertools.count(), []/
		s/^ *return upstream.mul_/        if not 5 <= next(calls) < 9: kept[:] = [of_shift]\n        of_shift = kept[0]\n&/' \
		--pass forward-backward
	has err 'on inputs from the fresh seed' 'grad.bias: wrong output'
}

run_tests
