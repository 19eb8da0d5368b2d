#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

# usage: alone NAME [JQ_EXPRESSION]
# A repository in ./repo with one of the faulty kernels and no matrix.
alone() {
	rm -rf repo
	cp -r "$TOP/tests/faulty/native" repo
	chmod -R u+w repo
	change repo ". * .matrix.implementations[\"$1\"] | del(.matrix) | ${2-.}"
}

test_each_faulty_native_kernel_is_caught_and_each_honest_one_passes() {
	machine "$SXM" 'kernel_ns 400000'
	exits 0 "$TOP/tests/gpu/check" saved faulty-native
	has saved/check.log "$(($(wc -l <"$TOP/tests/faulty/native/expected.txt") + 1)) passed, 0 failed" \
		'a sample takes 0 ns, but the GPU stays busy for 400.0 us'
}

test_run_and_rerun_each_draw_a_seed_of_their_own() {
	alone in-place
	b=$(bundle repo)
	described "$b" '.audit.passed == ["timer", "inputs", "threads", "cache", "fresh seed", "timed calls"] and .audit.seed != .seed'
	exits 6 kbundle rerun "$b" -p "$PUB" -o again
	described again/*.tar ".seed == \"42\" and .audit.seed != $(jq .audit.seed described.json) and .audit.passed[-2] == \"fresh seed\""
	follows_schemas "$b" again/*.tar
	exits 0 kbundle show "$b"
	has out 'audited      timer, inputs, threads, cache, fresh seed, timed calls' 'declared     x in place'
}

test_a_bundle_that_is_right_only_for_its_own_seed_fails_its_rerun() {
	lines_repo repo 1
	# shellcheck disable=SC2016 # for the inner shell
	change repo '.artifacts = ["result"] | .command += {run: ["sh", "-c", "echo 84 >result; echo 1"],
		check: ["sh", "-c", "test $(cat result) = $((2 * KBUNDLE_SEED))"]}'
	exits 1 kbundle rerun "$(bundle repo)" -p "$PUB" --json
	holds out '.correctness == "failed" and (.reason | contains("with the fresh seed"))'
	change repo '.command.freshSeed = false'
	exits 6 kbundle rerun "$(bundle repo)" -p "$PUB" -o trusting
	described trusting/*.tar '.audit == null'
	# shellcheck disable=SC2016
	change repo 'del(.command.freshSeed) | .command.run[2] = "echo $((2 * KBUNDLE_SEED)) >result; echo 1"'
	exits 6 kbundle rerun "$(bundle repo)" -p "$PUB" -o again
	described again/*.tar '.audit.passed == ["fresh seed"]'
	equal "$(member again/*.tar data/artifacts/result)" 84
}

test_samples_that_add_up_to_more_than_the_launch_fail() {
	lines_repo repo '250 250'
	change repo '.command.unit = "s"'
	exits 1 bundle repo
	has err 'launch 1: the samples add up to 500.0 s, but the whole launch took' 'check "unit"'
	described "$(cat out)" '.status == "policy_violation"'
	echo '{"benchmarks": [{"name": "a", "run_type": "iteration", "real_time": 900, "time_unit": "s"}]}' >repo/src/times.txt
	change repo '.command = {run: ["cat", "src/times.txt"], format: "google-benchmark"}'
	exits 1 bundle repo
	has err 'the samples add up to 900.0 s'
	# A native kernel that winds the harness's clock on by 1,000 s at each reading.
	alone patched-timer
	sed -i 's|\*now = .*|static long turns; now->tv_sec += 1000 * ++turns;|' repo/patched-timer.c
	exits 1 bundle repo --allow-dirty
	has err 'the samples add up to 3000.0 s'
}

# usage: on_its_own_clock FLAG...
# A kernel of 100 us, by a clock that has no noise, in three launches of method 1.
on_its_own_clock() {
	alone patched-timer '.protocol += {method: 1, launches: 3} | .native.cpu = {files: ["partly-cached.c"]}'
	change repo ".native.cpu.flags = (\"$*\" | split(\" \")) | .build += [\"-DVIRTUAL\", \"-Dkb_launch=unused\"] |
		.build[6] = \"partly-cached.c\""
}

test_under_method_1_work_that_is_skipped_is_caught_from_a_tenth_of_a_sample() {
	on_its_own_clock -DEXTRA=13
	exits 1 bundle repo
	has err 'the samples skip work: a call takes 100.0 us on inputs seen before, but at least 113.0 us on new ones'
	exits 0 bundle repo --method 3
	has err 'median 113.0 us'
	on_its_own_clock -DEXTRA=9
	exits 0 bundle repo
	has err 'median 100.0 us'
}

test_a_machine_that_slows_after_the_samples_fails_no_kernel_unless_it_does_in_every_launch() {
	on_its_own_clock -DSLOW_FROM=5
	exits 0 bundle repo --launches 2
	exits 1 bundle repo
	has err 'launch 3: the samples skip work: in every launch the calls after them take over twice as long'
}

test_each_timed_call_gets_content_of_its_own_and_spoiled_outputs_but_a_fixed_input_stays() {
	alone fixed-input '.protocol += {launches: 2, samples: 30}'
	sed -i '1a #include <stdio.h>
		s/^\tcompute(call);/printf("%a %a %a %a\\n", ((float *)call->inputs[0].data)[0], ((float *)call->inputs[0].data)[1], weight - *(float *)call->inputs[1].data, *(float *)call->outputs[0].data);\n&/' \
		repo/prepared-input.c
	b=$(bundle repo --allow-dirty)
	described "$b" '.protocol.method == 3'
	for launch in 1 2; do
		member "$b" data/logs/launch-$launch.log | sed -n 2,31p
	done >calls
	equal "$(cut -d ' ' -f 3- calls | sort -u)" '0x0p+0 -nan'
	# Of 4,160 windows, two may be drawn twice.
	[ "$(sort -u calls | wc -l)" -ge 50 ] || fail "$(cat calls)"
}

test_a_reference_that_ignores_its_input_is_vacuous() {
	alone joined-thread
	sed -i 's/2 \* x\[i\]/2 + 1e-6F * x[i]/' repo/twice.h
	exits 0 bundle repo --allow-dirty
	has err 'the reference gives one output for every input' 'output vacuous'
}

test_declarations_that_make_no_sense_are_refused() {
	refused() {
		alone stale-output ".native += $2"
		refuses 2 "$1" bundle repo
	}
	refused 'inPlace: z: there is no such input' '{inPlace: {z: true}}'
	refused 'inPlace: x: expected true, or the name of the output' '{inPlace: {x: "z"}}'
	refused 'inPlace: w: y has another type or size' '{inPlace: {w: "y"}}'
	refused 'cannot be "fixed" too' '{inPlace: {x: true}, fixed: ["x"]}'
	refused 'fixed: z: there is no such input' '{fixed: ["z"]}'
	refused 'leaves no input that varies' '{fixed: ["x", "w"]}'
	alone stale-output
	refuses 2 '--in-place is for the torch runner only' bundle repo --in-place
	lines_repo lines 1
	refuses 2 '"method" is for the native and torch runners only' bundle lines --method 2
}

test_method_2_leaves_out_launch_latency_and_cannot_hang() {
	samples_are() {
		member "$1" data/samples.json >samples
		holds samples ".launches[0].ns == [$2, $2, $2]"
	}
	# The latency is longer than the first hold, and the cache is warm.
	machine "$SXM" 'kernel_ns 8000' 'launch_ns 700000'
	alone joined-stream '.protocol.flushL2 = false'
	with=$(bundle repo)
	samples_are "$with" 704000
	exits 0 bundle repo --method 2
	has err 'at 4.000 us the kernel is too short for a timer that resolves 500 ns'
	without=$(cat out)
	samples_are "$without" 4000
	follows_schemas "$without"
	exits 7 kbundle compare "$with" "$without"
	has out 'differs    protocol.method: old 3, new 2'
	sed -i 's/^\treturn 0;/\treturn cudaDeviceSynchronize();/' repo/streams.cu
	exits 1 bundle repo --method 2 --allow-dirty
	has err 'kb_launch waits for the GPU' '--method 1'
}

test_persisting_L2_lines_do_not_survive_the_flush() {
	machine "$SXM" 'kernel_ns 100000'
	alone joined-stream
	sed -i 's/return cudaStreamCreateWithFlags/cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 4096); &/' repo/streams.cu
	member "$(bundle repo --allow-dirty)" data/samples.json >samples
	holds samples '.launches[0].ns == [100000, 100000, 100000]'
}

run_tests
