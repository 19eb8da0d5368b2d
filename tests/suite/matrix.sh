#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# usage: sweep JQ_EXPRESSION
# A benchmark in ./repo that is built with make, and takes n microseconds times its implementation's factor.
sweep() {
	mkdir -p repo
	cat >repo/Makefile <<-'END'
		bench: bench.in
		>sed 's/FACTOR/$(FACTOR)/' bench.in >bench && chmod +x bench && cat /proc/sys/kernel/random/uuid >stamp
	END
	sed -i 's/^>/\t/' repo/Makefile
	cat >repo/bench.in <<-'END'
		#!/bin/sh
		[ "$1" = "$KBUNDLE_AXIS_n" ] && [ ! -e dirtied ] && [ "$1" != 13 ] || exit 9
		[ "$KBUNDLE_LAUNCH" != 2 ] || touch dirtied
		echo $(($1 * FACTOR))
	END
	cat >repo/kbundle.json <<-'END'
		{
		  "name": "sweep",
		  "sources": ["Makefile", "bench.in"],
		  "protocol": {"launches": 3},
		  "command": {"build": ["make", "FACTOR=1"], "run": ["./bench", "{n}"], "unit": "us"},
		  "matrix": {
		    "axes": {"n": [100, 200, 300]},
		    "implementations": {"ours": {}, "base": {"command": {"build": ["make", "FACTOR=2"]}}}
		  }
		}
	END
	change repo "$1"
}

stamps() {
	local b
	for b; do
		member "$b" data/build/code/sources/main/stamp
	done | uniq -c | awk '{ print $1 }' | xargs
}

test_each_case_gets_a_bundle_and_an_implementation_is_built_once() {
	sweep .
	exits 0 bundle repo
	has err 'case 6 of 6' '6 timed, 0 packed as failed'
	equal "$(grep -c 'building with make' err), $(grep -c 'no remote branch' err)" '2, 1'
	lacks err $'\e'
	mapfile -t made <out
	equal "$(stamps "${made[@]}")" '3 3'
	kbundle show --json "${made[@]}" | jq -s . >shown
	holds shown 'map(.timing.medianNs / 1000) == [100, 200, 300, 200, 400, 600] and .[4].name == "sweep-base-n200"
		and .[4].title == "sweep, base, n 200" and (map(.runDigest) | unique | length) == 6'
	described "${made[4]}" '.implementation == "base" and .workload == {name: "sweep", axes: {n: 200}}
		and .recipe.command.run == ["./bench", "200"]'
	member "${made[5]}" data/build/commands.txt >commands
	has commands 'make FACTOR=2'
	exits 5 kbundle compare "${made[4]}" "${made[1]}"
	has out 'implementation: old base, new ours'
	exits 7 kbundle compare "${made[0]}" "${made[1]}"
	exits 0 kbundle rerun -p "$PUB" "${made[4]}" -o again
	follows_schemas "${made[4]}" again/*
}

test_a_build_is_not_shared_where_a_case_can_change_it() {
	sweep '.matrix |= del(.implementations) | .matrix.axes.n = [1, 2] | .command.build[1] = "FACTOR={n}"'
	exits 0 bundle repo
	equal "$(kbundle show --json bundles | jq .timing.medianNs | xargs)" '1000 4000'
	rm -r bundles
	# shellcheck disable=SC2016 # for the build's shell
	sweep '.matrix |= del(.implementations) | .matrix.axes.n = [1, 2] | .environment = {FACTOR: "{n}"}
		| .command.build = ["sh", "-c", "[ -z \"${KBUNDLE_AXIS_n}${KBUNDLE_SEED}${n}\" ] && make"]'
	exits 0 bundle repo --no-sandbox
	equal "$(kbundle show --json bundles | jq .timing.medianNs | xargs)" '1000 4000'
}

test_failures_are_packed_the_rest_go_on_and_a_second_start_resumes() {
	sweep '.matrix.axes.n = [13, 14] | .matrix.implementations.base.command.build = ["make", "nothing"]'
	exits 0 bundle repo --only sweep-ours-n14
	exits 1 bundle repo
	has err 'sweep-ours-n14: timed before' 'sweep-ours-n13: launch 1: exit status 9' 'sweep-base-n14: build: exit status 2' \
		'1 timed, 3 packed as failed, 0 could not be run'
	equal "$(grep -c 'building with make' err)" 2
	member "$(tail -n 1 out)" data/logs/build.log >log
	has log 'No rule to make target'
	mv out first
	exits 1 bundle repo
	lacks err building
	cmp out first
	exits 1 bundle repo --only ours --seed 7
	lacks err before
	equal "$(wc -l <out)" 2
	refuses 2 '--only picks none of its 4 cases' bundle repo --only nothing
	echo >>repo/bench.in
	exits 2 bundle repo --device cpu
	equal "$(grep -c 'not as committed' err)" 1
}

test_a_second_start_with_another_key_times_every_case_again() {
	sweep '.matrix.axes.n = [14]'
	exits 0 bundle repo
	kbundle keygen -W -s other.key -p other.pub
	exits 0 kbundle run repo -s other.key -o bundles
	lacks err before
	mv out second
	xargs "$BUILD/kbundle" verify -p other.pub <second
	exits 0 kbundle run repo -s other.key -o bundles
	cmp out second
	exits 0 kbundle run repo -o bundles
	equal "$(grep -c 'timed before' err)" 2
}

test_shapes_and_values_that_are_no_numbers() {
	# shellcheck disable=SC2016 # for the benchmark's shell
	sweep '.matrix = {shapes: [{n: 1, m: 5}, {n: 2, m: 6}], axes: {kind: ["a b", 0.5]}}
		| .command.check = ["sh", "-c", "[ \"$KBUNDLE_AXIS_kind\" = \"$0\" ]", "{kind}"]'
	exits 0 kbundle run repo --stage staged
	equal "$(cd staged && echo *)" 'sweep-n1-m5-a-b sweep-n1-m5-kind0.5 sweep-n2-m6-a-b sweep-n2-m6-kind0.5'
	exits 0 kbundle run repo --stage staged
	equal "$(grep -c 'timed before' err)" 4
	a=$(kbundle pack staged/sweep-n1-m5-a-b -s "$KEY")
	b=$(kbundle pack staged/sweep-n1-m5-kind0.5 -s "$KEY")
	described "$b" '.workload == {name: "sweep", axes: {n: 1, m: 5}, parameters: {kind: "0.5"}} and .status == "passed"'
	exits 7 kbundle compare "$a" "$b"
	[ "$(member "$a" data/record.json | jq .run.spec.workloadDigest)" != "$(member "$b" data/record.json | jq .run.spec.workloadDigest)" ]
}

test_a_wrong_matrix_is_named_before_anything_runs() {
	wrong() {
		sweep "$1"
		refuses 2 "$2" bundle repo --device cpu
		is_empty bundles
	}
	wrong '.matrix.axis = {}' 'matrix: unknown key "axis"; did you mean "axes"?'
	wrong '.matrix.axes.n = 5' 'axis n: expected a list of values'
	wrong '.matrix.axes.n = [1, [2]]' 'axis n: a value is a number, text'
	wrong '.matrix.axes.n = [1, 2, 1]' 'is repeated'
	wrong '.matrix.shapes = [{n: 1}]' 'axis n: is in "shapes" too'
	wrong '.matrix.axes = {a: [range(200)], b: [range(200)]}' 'more than the limit of 10000 cases'
	wrong '.matrix.implementations = {}' 'has 0 cases'
	wrong '.matrix.implementations.base.seed = 1' 'implementations: base: "seed" is the same for all'
	wrong '.matrix.implementations.base.command.rnu = []' 'sweep-base-n100: command: unknown key "rnu"'
}

test_a_terminal_gets_a_bar_with_an_estimate() {
	sweep '.matrix |= del(.implementations)'
	TERM=xterm script -qec "$(printf '%q ' "$BUILD/kbundle" run repo -s "$KEY" -o bundles "${SANDBOX[@]}")" /dev/null >screen
	has screen '[                    ] 0 of 3 done' '[#############       ] 2 of 3 done, about '
	lacks screen 'case 1 of 3'
	# What stays on the screen is what follows each line's last erasure.
	sed 's/.*\x1b\[K//' screen >left
	lacks left ' done'
	equal "$(grep -c '^bundles/sweep-n' left)" 3
}

test_the_matmul_example_runs_what_it_can_on_the_CPU() {
	example matmul '.matrix.axes.n = [3, 70] | .protocol = {launches: 1, warmup: 0, samples: 1}'
	exits 0 bundle matmul
	has err 'cublas has no code for cpu, and is left out' '4 timed'
	equal "$(grep -c 'building with cc' err)" 2
	kbundle show --json bundles | jq -s . >shown
	holds shown 'all(.correctness == "passed") and length == 4'
	exits 2 bundle matmul --only cublas
	has err 'no case has code for this device'
}

run_tests
