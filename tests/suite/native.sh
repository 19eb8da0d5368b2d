#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

QUICK='.protocol += {launches: 3, warmup: 1, samples: 2} | .native.cpu.axes = {rows: 4}'

# usage: broken FILE SED_EXPRESSION STATUS TEXT
broken() {
	rm -rf softmax
	example softmax "$QUICK"
	sed -i "$2" "softmax/$1"
	commit softmax
	exits 1 bundle softmax
	has err "$4"
	untar "$(cat out)" bag
	holds bag/data/record.json ".run.spec.status == \"$3\" and .run.spec.timing == null"
}

test_the_examples_run_verify_and_rerun_as_they_are() {
	needs thorough
	local name
	for name in softmax relu-attention; do
		example $name .
		exits 0 bundle $name
		has err 'on the CPU'
		b=$(cat out)
		untar "$b" bag
		holds bag/data/samples.json '(.launches | length) == 5 and all(.launches[]; (.ns | length) == 100)'
		holds bag/data/bundle.json '.correctness.result == "passed" and .protocol.timer == "monotonic_clock" and
			(.software.compiler | length) > 0 and .protocol.flushL2 == null'
		python3 "$TOOLS/oracle.py" statistics bag
		# The real clock decides among the four timing verdicts.
		exits '0|4|5|6' kbundle rerun --json "$b" -p "$PUB"
		holds out '.correctness == "passed" and .differences == []'
	done
}

test_the_tutorial_works_as_written() {
	awk '/^```/ { inside = /sh/; next } inside' "$TOP/doc/tutorial.md" >tutorial
	follow() (
		# shellcheck source=/dev/null
		. ./tutorial
	)
	follow >log
	has log 'verified: ' 'output     passed'
	exits 3 kbundle verify review
	needs nvcc
	nvcc -c -I "$TOP/src/runner/native/harness" saxpy/saxpy.cu
}

test_the_published_bundles_still_build_and_give_the_right_output() {
	exits '0|4|5|6|7' kbundle rerun --json --any-hardware --device cpu -p "$TOP/bundles/minisign.pub" "$TOP"/bundles/softmax-*
	holds out '.correctness == "passed" and all(.differences[]; .field | startswith("input") | not)'
}

test_inputs_of_every_type_are_the_documented_bits() {
	cp -r "$TOP/tests/kernels/dtypes" .
	untar "$(bundle dtypes --allow-dirty)" bag
	holds bag/data/bundle.json '.correctness == {result: "passed", maxAbsoluteError: 0, maxRelativeError: 0} and
		.seed == "18446744073709551615"'
	python3 "$TOOLS/inputs.py" bag
}

test_one_wrong_element_of_any_type_fails() {
	local index=0 name
	for name in A2 B2 C2 D2 E2 F2; do
		rm -rf dtypes
		cp -r "$TOP/tests/kernels/dtypes" .
		chmod -R u+w dtypes
		sed -i "s/return 0;/((char *)call->outputs[$index].data)[9000 * kb_dtype_size($index)] ^= 1; &/" dtypes/twice.c
		exits 1 bundle dtypes --allow-dirty
		has err "$name: wrong output in 1 of 9001 elements; element 9000"
		index=$((index + 1))
	done
}

# usage: narrow C_STATEMENT [OPTION...]
# The kernel of tests/kernels/narrow, which ends with the statement.
narrow() {
	cp -r "$TOP/tests/kernels/narrow" .
	chmod -R u+w narrow
	sed -i "s/return 0;/$1; &/" narrow/thrice.c
	bundle narrow --allow-dirty "${@:2}"
}

test_fp8_and_the_other_integer_types_are_the_documented_bits_and_are_compared() {
	b=$(narrow '')
	untar "$b" bag
	holds bag/data/bundle.json '.correctness.result == "passed" and .requires == ["more-dtypes"]'
	python3 "$TOOLS/inputs.py" bag
	follows_schemas "$b"
	exits 0 kbundle rebuild -p "$PUB" "$b"
	exits 0 kbundle doctor "$b"
	exits 1 narrow '((char *)call->outputs[7].data)[8 * 9000] ^= 1'
	has err 'H3: wrong output in 1 of 9001 elements; element 9000'
}

test_an_unwritten_element_of_fp8_or_bool_fails() {
	cp -r "$TOP/tests/kernels/narrow" .
	chmod -R u+w narrow
	for case in '0 A3' '1 B3' '8 I3'; do
		sed "s/i = 0;/i = t == ${case% *};/" "$TOP/tests/kernels/narrow/thrice.c" >narrow/thrice.c
		exits 1 bundle narrow --allow-dirty --atol 1
		has err "${case#* }: wrong output in 1 of 9001 elements; element 0"
	done
}

test_an_input_that_does_not_fit_its_type_is_refused() {
	cp -r "$TOP/tests/kernels/narrow" .
	chmod -R u+w narrow
	while IFS='|' read -r patch message; do
		jq ".native.inputs$patch" "$TOP/tests/kernels/narrow/kbundle.json" >narrow/kbundle.json
		refuses 2 "$message" bundle narrow --allow-dirty
	done <<-'END'
		[0].std = 449|a: "std" does not fit fp8_e4m3, whose values go from -448 to 448
		[2].high = 129|c: an integer tensor needs a whole "high" that fits its type: from -127 to 128
		[4].low = -1|e: an integer tensor needs a whole "low" that fits its type: from 0 to 255
		[8].distribution = "normal"|i: an integer tensor is uniform or constant
	END
}

# Its inline functions, and with -g its line numbers, are part of the machine code.
test_a_bundle_from_before_fp8_is_built_with_the_header_of_its_time() {
	needs sandbox
	equal "$(sha256sum <"$TOP/src/runner/native/harness/kbundle_kernel_1.h" | cut -c 1-16)" c74cfe3aabc348ad
	cp -r "$TOP/tests/kernels/dtypes" .
	untar "$(bundle dtypes --allow-dirty)" bag
	exits 0 kbundle rebuild -p "$PUB" bag
	edit bag/data/bundle.json 'del(.toolchain.kernelHeader)'
	resign bag
	exits 1 kbundle rebuild -p "$PUB" bag
	has err 'build/kernel.so differs'
	exits 6 kbundle rerun -p "$PUB" bag
	has out 'output     passed'
}

test_records_are_valid_KernelIndex_manifests() {
	needs data
	example softmax "$QUICK | .name = \"Größe 1\" | .title = \"é\" * 300 | .license = \"MIT\""
	untar "$(bundle softmax)" native
	untar "$(bundle "$TOP/tests/kernels/dtypes" --allow-dirty)" dtypes
	lines_repo repo 1
	untar "$(bundle repo)" command
	broken softmax.c 's|/= sum|= 1|' incorrect_numerical 'wrong output'
	python3 "$TOOLS/schemas.py" record "$DATA/kernelindex/schemas" native dtypes command bag
	python3 "$TOOLS/schemas.py" bundle "$TOP/doc/bundle.schema.json" native dtypes command bag
	exits 0 kbundle show --json native "$(kbundle import native/data/record.json)"
	equal "$(jq -r .runDigest out | uniq | wc -l)" 1
}

test_wrong_and_unwritten_output_fails() {
	broken softmax.c 's|/= sum|/= sum * 1.001f|' incorrect_numerical 'launch 1: y: wrong output'
	holds bag/data/bundle.json '.correctness.result == "failed"'
	exits 1 kbundle rerun --json bag -p "$PUB" -o attested
	holds out '.correctness == "failed" and .verdict == null'
	exits 3 kbundle verify attested
	broken softmax.c 's/row < rows/row < rows - 1/' incorrect_numerical 'in 4096 of 16384 elements'
	broken softmax.c 's/^\tfloat \*y = .*/& static int calls; if (calls++) return 0;/' incorrect_numerical 'is -nan'
}

test_faults_are_blamed_on_the_kernel_or_the_reference() {
	broken softmax.c 's/return 0;/return zero;/' compile_error 'softmax.c:'
	has bag/data/logs/build-kernel.log zero
	broken softmax.c 's/return 0;/return 7;/' runtime_error 'kb_launch returned 7'
	broken softmax.c 's/return 0;/__builtin_trap();/' runtime_error 'crashed with signal'
	broken softmax.c 's/return 0;/__builtin_exit(0);/' runtime_error 'without leaving its samples'
	broken softmax.c 's/kb_launch/launch/' runtime_error 'define no kb_launch'
	broken reference.c 's/kb_set(.*;/;/' invalid_reference 'leaves elements unwritten'
}

test_a_forgotten_file_fails_for_the_author() {
	example softmax "$QUICK"
	touch softmax/helper.h
	sed -i '1i #include "helper.h"' softmax/softmax.c
	commit softmax
	exits 1 bundle softmax
	has err 'helper.h: No such file'
	change softmax '.sources = ["softmax.c", "helper.h"]'
	refuses 2 'reference.c is not among the sources' bundle softmax --device cpu
}

test_the_kernel_cannot_reach_the_expected_output() {
	needs sandbox
	broken softmax.c 's|return 0;|{ int symlink(const char *, const char *); unsigned long ns[2] = {1, 1};\
		if (*getenv("KBUNDLE_LAUNCH") == 48) return 0; symlink("../expected/y.-1", "/kbundle/outputs/y.1");\
		FILE *s = fopen("/kbundle/outputs/series.json", "w"); fputs("{\\"kept\\": [{\\"content\\": 1}]}", s); fclose(s);\
		FILE *f = fopen("/kbundle/outputs/samples", "w"); fwrite(ns, 8, 2, f); fclose(f); __builtin_exit(0); }|
		1i #include <stdio.h>
		1i #include <stdlib.h>' runtime_error 'without leaving its output'
}

test_a_tolerance_that_zeros_would_pass_is_vacuous() {
	example softmax "$QUICK | .protocol.atol = 1"
	exits 0 bundle softmax
	has err 'zeros would pass'
	exits '0|4|5|6' kbundle rerun --json "$(cat out)" -p "$PUB"
	holds out '.correctness == "vacuous"'
	lacks err --atol
}

test_setup_flags_and_C_plus_plus_work_and_calls_are_counted() {
	example softmax "$QUICK"' | .sources += ["count.cc"] | .protocol += {warmup: 4, samples: 7} |
		.native.cpu += {files: ["softmax.c", "count.cc"], flags: ["-DGREETING=\"it'"'"'s set\""]}'
	sed -i 's/int kb_launch/int inner/' softmax/softmax.c
	cat >softmax/count.cc <<-'END'
		#include <iostream>
		#include <kbundle_kernel.h>
		extern "C" int inner(kb_call *);
		int kb_setup(kb_call *call) { call->state = new int(0); std::cout << GREETING; return 0; }
		int kb_launch(kb_call *call) { std::cout << ' ' << ++*static_cast<int *>(call->state); return inner(call); }
	END
	commit softmax
	untar "$(bundle softmax)" bag
	equal "$(cat bag/data/logs/launch-3.log)" "it's set $(seq -s ' ' 11)"
	has bag/data/build/commands.txt "'-DGREETING=\"it'\\''s set\"'"
}

run_tests
