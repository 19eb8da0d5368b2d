#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

RUN=bench/runs/first

# usage: generated PROBLEM SAMPLE BODY [HEAD]
generated() {
	candidate "$RUN/level_1_problem_$1_sample_$2_kernel.py" "${@:3}"
}

# usage: result SAMPLE COMPILED CORRECT METADATA [SUMMARY]
result() {
	jq -nc --argjson stats "${5-{\}}" "{sample_id: $1, compiled: $2, correctness: $3,
		metadata: ({hardware: \"NVIDIA L40S\"} + $4), runtime: (\$stats.mean // -1), runtime_stats: \$stats}"
}

test_results_import_with_their_failures() {
	bench_repo bench
	for sample in 0 1 2 3 4 5 6 9; do
		generated 1 $sample 'return y, n'
	done
	generated 12 0 'return y, n'
	echo 'precision: "bf16"' >$RUN/generation_config.yaml
	cat >$RUN/eval_results.json <<-END
		{"1": [
		  $(result 0 true true '{}' "$(summary 2.66 0.0125 2.65 2.73 'NVIDIA L40S')"),
		  $(result 1 false false '{compilation_error: "/home/someone/x.cu", compilation_error_name: "builtins.RuntimeError"}'),
		  $(result 2 true false '{correctness_issue: "Output mismatch"}'),
		  $(result 3 true false '{correctness_issue: "Output shape mismatch"}'),
		  $(result 4 true false '{runtime_error: "illegal memory access"}'),
		  $(result 5 false false '{error: "Evaluation timed out"}'),
		  $(result 6 true true '{}'),
		  $(result 7 false false '{}')
		], "12": $(result 0 true true '{}' '{"mean": 1.5}')}
	END
	exits 0 imported $RUN
	has err '9 imported, 0 refused' 'skipped 1 candidate with no result' 'sample_7_kernel.py is missing'
	mapfile -t made <out
	exits 0 kbundle verify -p "$PUB" bundles
	kbundle show --json "${made[@]}" | jq -s . >shown
	holds shown 'map(.status) == ["passed", "compile_error", "incorrect_numerical", "incorrect_shape", "runtime_error",
		"timeout", "passed", "compile_error", "passed"] and all(.evidence == "reported" and .device == "NVIDIA L40S")
		and map(.timing.meanNs) == [2660000, null, null, null, null, null, null, null, 1500000]
		and map(.correctness)[:3] == ["passed", "unchecked", "failed"]'
	described "${made[0]}" '.name == "first-level1-problem1-sample0" and .workload.dtype == "bf16"
		and .recipe.torch.candidate == "candidate/level_1_problem_1_sample_0_kernel.py" and .protocol == {margin: 0.05}
		and .pins[1].commit == null and .inferred.sources == "the clone'"'"'s HEAD at import"'
	described "${made[1]}" '.failure == "builtins.RuntimeError"'
	lacks bundles /home/someone
	follows_schemas "${made[@]}"

	# Away from the clone the candidate is still kept, and --repo brings its problem back.
	mv $RUN first
	b=$(imported first/eval_results.json --only 12)
	described "$b" '.recipe == null and (.pins | map(.name)) == ["candidate"]'
	equal "$(imported first --only '*Add*' --repo bench)" "${made[8]}"
	edit first/eval_results.json '.["1"][0].runtime = 1 | del(.["1"][1].compiled) | .["5"] = .["12"]'
	exits 1 imported first --repo bench
	has err 'problem 1, sample 0: runtime is not the mean' '"compiled" is missing' 'has no KernelBench/level1/5_*.py' \
		'7 imported, 3 refused'
}

test_an_error_is_told_by_its_metadata_and_not_by_compiled() {
	for sample in 0 1 2 3 4 5 6 7 8; do
		generated 1 $sample 'return y, n'
	done
	cat >$RUN/eval_results.JSON <<-END
		{"1": [
		  $(result 0 true true '{error_during_performance: "CUDA error: an illegal memory access in /home/someone"}'),
		  $(result 1 false false '{gpu_error: "AcceleratorError", error_message: "CUDA error"}'),
		  $(result 2 false false '{other_error: "error: CUDA out of memory.", other_error_name: "torch.OutOfMemoryError"}'),
		  $(result 3 false false '{other_error: "error: no", other_error_name: "builtins.TypeError"}'),
		  $(result 4 false false '{compilation_error: "CUDA error: launch failure", compilation_error_name: "RuntimeError"}'),
		  $(result 5 false false '{compilation_error: "cc1plus: out of memory", compilation_error_name: "RuntimeError"}'),
		  $(result 6 false false '{error: "GPU not attached"}'),
		  $(result 7 false false '{error: "hit its timeout of 300s"}'),
		  $(result 8 true false '{correctness_issue: "Output mismatch", runtime_error: "x", runtime_error_name: "KeyError"}')
		]}
	END
	imported $RUN >paths
	while read -r b; do
		echo "$(kbundle show --json "$b" | jq -r '"\(.status), \(.correctness)"'): $(member "$b" data/bundle.json | jq -r .failure)"
	done <paths >found
	diff - found <<-'END'
		runtime_error, passed: the output was correct, but there was a runtime error while it was timed
		runtime_error, unchecked: an error of the GPU (AcceleratorError)
		runtime_error, unchecked: it ran out of memory (torch.OutOfMemoryError)
		runtime_error, unchecked: builtins.TypeError
		runtime_error, unchecked: an error of the GPU (RuntimeError)
		compile_error, unchecked: RuntimeError
		incomplete_evidence, unchecked: KernelBench's evaluation did not finish
		timeout, unchecked: null
		runtime_error, unchecked: KeyError
	END
	lacks bundles /home/someone
}

test_every_view_warns_of_an_excessive_speedup() {
	generated 1 0 'return y, n'
	generated 1 1 'return y, n'
	echo "{\"1\": [$(result 0 true true '{excessive_speedup: true}' '{"mean": 0.01}'),
		$(result 1 true true '{excessive_speedup: false}' '{"mean": 1}')]}" >$RUN/eval_results.json
	exits 0 imported $RUN
	equal "$(grep -c 'excessive speedup' err)" 1
	mapfile -t made <out
	paper=$(kbundle collect "${made[@]}" -s "$KEY" -o paper)
	for b in "${made[0]}" "$paper" "${made[1]}"; do
		for view in "verify -p $PUB" show list cite export "compare ${made[1]}" "rerun -p $PUB" 'report -o page.html'; do
			[[ $b != "$paper" || $view != @(compare|rerun)* ]] || continue
			: >both
			# shellcheck disable=SC2086 # several words
			exits '0|6|7' kbundle $view "$b"
			[ "${view%% *}" != report ] || mv page.html both
			cat out err >>both
			if [ "$b" = "${made[1]}" ]; then lacks both 'excessive speedup'; else has both 'excessive speedup'; fi
		done
	done
	for view in show list; do
		equal "$(kbundle $view --json "${made[@]}" | jq -c '[.status, .excessiveSpeedup]' | xargs)" '[passed,true] [passed,false]'
	done
	follows_schemas "${made[0]}"
}

test_a_candidate_may_be_a_link_to_a_candidate() {
	bench_repo bench
	generated 1 0 'return y, n'
	echo "{\"1\": [$(result 0 true true '{}'), $(result 1 true true '{}'), $(result 2 true true '{}')]}" >$RUN/eval_results.json
	b=$(imported $RUN | sed -n 1p)
	mv $RUN/level_1_problem_1_sample_0_kernel.py bench/runs/0123abcd
	ln -s ../0123abcd $RUN/level_1_problem_1_sample_0_kernel.py
	ln -s "$KEY" $RUN/level_1_problem_1_sample_1_kernel.py
	ln -s gone.py $RUN/level_1_problem_1_sample_2_kernel.py
	exits 2 imported $RUN
	equal "$(cat out)" "$b"
	has err 'which is no Python file with a ModelNew' 'is a link that leads nowhere'
	needs_torch
	exits 2 timed $RUN --build-only
	has err '2 could not be run' 'which is no Python file with a ModelNew'
	described "$(cat out)" '.name == "first-level1-problem1-sample0" and .pins[1].unproven == ["0123abcd"]'
}

test_results_may_hold_what_only_Python_calls_JSON() {
	generated 1 0 'return y, n'
	generated 1 1 'return y, n'
	cat >$RUN/eval_results.json <<-'END'
		{"1": [
		  {"sample_id": 0, "compiled": true, "correctness": false, "runtime": NaN, "metadata":
		    {"max_difference": [Infinity, -Infinity], "correctness_issue": "NaN \" \u0000 \udc80 \ud83d\ude00 \\u0000"}},
		  {"sample_id": 1, "compiled": true, "correctness": true, "runtime": null, "runtime_stats": {"mean": 2}}
		]}
	END
	exits 0 imported $RUN
	described "$(head -n 1 out)" '.failure == "NaN \" \ufffd \ufffd \ud83d\ude00 \\u0000"'
	exits 0 kbundle show bundles
	has out '2.000 ms, mean'
	echo '{"1": [' >$RUN/eval_results.json
	refuses 2 'first: eval_results.json: line 1: not valid JSON' imported $RUN
}

test_a_reported_candidate_is_caught_on_a_CPU_if_wrong_and_excused_if_it_cannot_run() {
	needs_torch
	bench_repo bench
	generated 1 0 'return y + 1, n'
	generated 1 1 'raise NotImplementedError("not for the CPU")'
	echo "{\"1\": [$(result 0 true true '{}'), $(result 1 true true '{}')]}" >$RUN/eval_results.json
	exits 0 imported $RUN --protocol kernelbench-2025-12
	exits 1 retimed bundles --any-hardware --json
	jq -s . out >all
	holds all 'map(.exit) == [1, 2] and .[0].correctness == "failed" and (.[1].error | contains("does not run on this CPU"))'
}

test_a_folder_is_timed_past_failures_and_resumes() {
	needs_torch
	bench_repo bench
	generated 1 0 'return y, n'
	generated 1 1 'return y + 1, n'
	generated 1 10 'return y, n'
	generated 2 0 'return y, n'

	# Interrupt the second candidate. A command in the background starts with SIGINT ignored.
	env --default-signal=INT "$BUILD/kbundle" run $RUN --python "$PYTHON" -s "$KEY" -o bundles "${QUICK[@]}" \
		"${SANDBOX[@]}" >first 2>log &
	until grep -q 'sample1: on' log; do
		kill -0 $!
		sleep 0.05
	done
	kill -INT $!
	exits 130 wait $!
	equal "$(ls -d bundles/*)" "$(cat first)"

	exits 1 timed $RUN "${QUICK[@]}"
	has err 'sample0: timed before' 'sample_1_kernel.py: trial 1: output_1: wrong output' \
		'has no KernelBench/level1/2_*.py' '2 timed, 1 packed as failed, 1 could not be run'
	equal "$(head -n 1 out)" "$PWD/$(cat first)"
	mv out second
	described "$(tail -n 1 second)" '.name == "first-level1-problem1-sample10" and .correctness.result == "passed"
		and (.pins | map([.name, (.unproven | length), .commit != null])) == [["main", 0, true], ["candidate", 1, false]]'
	exits 1 timed $RUN "${QUICK[@]}" --only level1/1
	has err 'packed before as incorrect_numerical'
	lacks err 'building'
	cmp out second

	# A candidate that has changed is timed again, and so is one under other settings.
	rm $RUN/*_{1,10}_kernel.py
	echo '# changed' >>$RUN/level_1_problem_1_sample_0_kernel.py
	exits 0 timed $RUN "${QUICK[@]}" --only 1
	lacks err 'timed before'
	exits 0 timed $RUN "${QUICK[@]}" --only 1 --seed 1
	lacks err 'timed before'
}

test_a_hang_is_packed_and_staged_folders_resume_too() {
	needs thorough
	needs_torch
	bench_repo bench
	generated 1 0 'time.sleep(3600)' 'import time'
	generated 1 1 'time.sleep(3600)' 'import time'
	mv $RUN away
	refuses 2 'is in no clone of KernelBench; name one with --repo' timed away
	# However slow this machine is, some step runs out of time.
	stage=(kbundle run away --repo bench --python "$PYTHON" --stage staged --timeout 3)
	exits 1 "${stage[@]}"
	has err 'timed out after 3 s' '0 timed, 2 packed as failed'
	exits 1 "${stage[@]}"
	equal "$(grep -c 'packed before as timeout' err)" 2
	described "$(kbundle pack staged/away-level1-problem1-sample1 -s "$KEY")" '.status == "timeout"'
}

run_tests
