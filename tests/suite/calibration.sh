#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
unset KBUNDLE_CALIBRATE
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

# usage: gpu_run MICROSECONDS [BYTES FLOPS NS]
# Print the bundle of a program that takes this long, on a simulated H100 with these rates.
gpu_run() {
	machine "$SXM" "rates 0 ${2-3e12} ${3-6e13} ${4-2500}"
	rm -rf repo
	lines_repo repo "$1" "$1" "$1"
	bundle repo --device cuda
}

# usage: forged BUNDLE JQ_EXPRESSION
# Leave in ./forged what its author could sign.
forged() {
	untar "$1" forged
	edit forged/data/bundle.json "$2"
	resign forged
}

test_a_run_on_the_CPU_stores_a_calibration_and_its_rerun_compares_them() {
	lines_repo repo 1 1 1
	b=$(bundle repo)
	exits 0 kbundle show --json "$b"
	holds out '.calibration | .bytesPerSecond > 0 and .flopsPerSecond > 0 and .latencyNs > 0 and .impossible == false'
	mv out old
	exits 0 kbundle rerun -p "$PUB" "$b" --json -o again
	mv out compared
	kbundle show --json again >new
	jq -s . old new compared >all
	# shellcheck disable=SC2016 # for jq
	holds all '.[0].calibration as $old | .[1].calibration as $new | .[2] | .explainedByMachine == false and ([
		.machine.bandwidth * $new.bytesPerSecond / $old.bytesPerSecond,
		.machine.arithmetic * $new.flopsPerSecond / $old.flopsPerSecond,
		.machine.latency * $old.latencyNs / $new.latencyNs] | all(. - 1 | fabs < 1e-9))'
	exits 0 kbundle show "$b"
	has out 'calibration  copy ' 'on one core'
	follows_schemas "$b" again/*.tar
}

test_a_GPU_is_measured_at_the_rates_that_it_has() {
	machine "$PCIE" "$SXM" 'rates 1 2.9e12 5.8e13 3100'
	lines_repo repo 1 1 1
	b=$(bundle repo --device cuda:1)
	described "$b" '(.calibration | [.bytesPerSecond / 2.9e12, .flopsPerSecond / 5.8e13, .latencyNs / 3100] | all(. - 1 | fabs < 1e-6))
		and .calibration.afterOverBefore == {bandwidth: 1, arithmetic: 1, latency: 1}
		and (.devices[0] | .peakBytesPerSecond == 3352320000000 and .peakFlopsPerSecond == 66908160000000)'
	exits 0 kbundle show "$b"
	has out 'copy 2.9 TB/s, arithmetic 58 TFLOP/s, launch latency 3.100 us'
	follows_schemas "$b"
}

test_the_real_assembler_takes_the_PTX_and_the_jobs_are_frozen() {
	needs nvcc
	for architecture in sm_75 sm_80 sm_90 sm_120; do
		ptxas --warning-as-error -arch $architecture "$TOP/src/device/harness/calibration.ptx" -o kernels.cubin
	done
	equal "$(sed 's|//.*||' "$TOP/src/device/harness/calibration.ptx" | tr -d ' \t\n' | sha256sum | cut -c 1-16)" 865643fe240a2992
}

test_a_difference_is_put_down_to_the_machine_only_if_a_job_differs_alike() {
	author=$(gpu_run 100)
	exits 4 kbundle compare "$author" "$(gpu_run 110 2.73e12)"
	has out "the new run is 10% slower; the new run's GPU copies memory 10% slower than the old run's, which accounts for it if"
	exits 5 kbundle compare "$author" "$(gpu_run 92 3e12 6.5e13)" --json
	holds out '.verdict == "faster" and .explainedByMachine and (.machine | map_values(. * 1e4 | round)) ==
		{bandwidth: 10000, arithmetic: 9231, latency: 10000} and (.machineNote | contains("does arithmetic 8% faster"))'
	exits 4 kbundle compare "$author" "$(gpu_run 110 3e12 6e13 2750)"
	has out 'launches a kernel 10% slower' 'bound by launch latency, as it would be with about 40 launches in each call'

	# The same machine, one that is faster, and one so much slower that no factor fits.
	exits 4 kbundle compare "$author" "$(gpu_run 110)"
	has out "the machine does not explain it: the new run's GPU copies memory as fast as the old run's, does arithmetic as fast"
	exits 4 kbundle compare "$author" "$(gpu_run 110 3.3e12 6.6e13 2000)" --json
	holds out '.explainedByMachine == false and (.machineNote | contains("the machine does not explain it"))'
	exits 4 kbundle compare "$author" "$(gpu_run 110 1.5e12 3e13 5000)" --json
	holds out '.explainedByMachine == false and
		(.machineNote | contains("copies memory 2 times slower") and contains("only partly bound by memory bandwidth"))'

	exits 0 kbundle compare "$author" "$(gpu_run 100 3.3e12)" --json
	holds out '.explainedByMachine == false and (.machineNote | contains("hides a slowdown if the kernel is bound by memory"))'
}

test_a_wide_interval_is_worded_with_more_doubt() {
	author=$(gpu_run 100)
	machine "$SXM" 'rates 0 2.5e12 6e13 2500'
	lines_repo wide 112 120 128
	exits 4 kbundle compare "$author" "$(bundle wide --device cuda)"
	has out 'which may account for it'
	lacks out rough
	forged "$author" '.calibration.afterOverBefore.arithmetic = 0.8'
	exits 0 kbundle compare forged "$author"
	has out 'the calibration of the old run is rough, since its two readings differ by up to 25%'
	machine "$SXM" 'rates 0 2.857e12 6e13 2500'
	lines_repo edge 104 105 106
	exits 6 kbundle compare "$author" "$(bundle edge --device cuda)" --json
	holds out '.explainedByMachine == false and (.machineNote | contains("allowing for that, the interval is within"))'
}

test_a_rerun_a_review_and_the_report_say_it_and_the_verdict_stays() {
	machine "$SXM" 'kernel_ns 100000' 'rates 0 3e12 6e13 2500'
	example softmax "$SMALL_SOFTMAX | .protocol.launches = 3"
	b=$(bundle softmax)
	paper=$(kbundle collect "$b" -s "$KEY" -o paper)
	machine "$SXM" 'kernel_ns 106000' 'rates 0 2.83e12 6e13 2500'
	exits 4 kbundle rerun -p "$PUB" "$b" -o again
	has out "the rerun is 6% slower; this GPU copies memory 6% slower than the author's, which accounts for it"
	described again/*.tar '.verdict.result == "slower"'
	exits 0 kbundle report -p "$PUB" "$b" again -o page.html
	has page.html 'GPU copies memory 6% slower than the author' 'the machine may explain this' '>slower</span>'
	exits 0 kbundle rerun -p "$PUB" "$paper"
	has out 'which accounts for it' 'the machine may explain 1 of the 1 that are slower or faster'
}

test_a_false_calibration_buys_nothing() {
	author=$(gpu_run 100)
	reviewer=$(gpu_run 150)
	forged "$author" '.calibration.bytesPerSecond = 4.5e12'
	exits 0 kbundle show forged
	has out 'calibration  impossible: ' 'it states 4.5 TB/s, and the device can reach at most 3.35 TB/s'
	exits 0 kbundle list forged
	has out 'impossible calibration'
	exits 4 kbundle compare forged "$reviewer" --json
	holds out '.explainedByMachine == false and (.machineNote | contains("the old run is impossible"))'
	# The signer can state any peak, but not that of a known card.
	forged "$author" '.calibration.flopsPerSecond = 9e13 | .devices[0].peakFlopsPerSecond = 1e14'
	exits 0 kbundle show --json forged
	holds out '.calibration.impossible'
	for change in '.latencyNs = 1e-300' '.bytesPerSecond = 1e300'; do
		forged "$author" ".calibration |= ($change)"
		exits 4 kbundle compare forged "$reviewer" --json
		holds out '.explainedByMachine == false'
	done

	# Nor that of the reviewer's card.
	SXM='gpu 132 9 0 700 NVIDIA Unheard Of'
	forged "$(gpu_run 100)" '.calibration.bytesPerSecond = 4.5e12 | .devices[0].peakBytesPerSecond = 5e12'
	exits 4 kbundle compare forged "$(gpu_run 150)"
	has out 'is impossible, so it explains nothing'
}

test_a_bundle_without_a_usable_calibration_works_as_before() {
	author=$(gpu_run 100)
	reviewer=$(gpu_run 110 2.73e12)
	for change in 'del(.calibration)' '.calibration.version = 2' '.calibration = "later"' '.calibration.latencyNs = 0'; do
		forged "$author" "$change"
		exits 0 kbundle show --json forged
		holds out 'has("calibration") and .calibration == null'
		exits 4 kbundle compare forged "$reviewer" --json
		holds out 'has("machine") and .machine == null and has("explainedByMachine") and .explainedByMachine == null
			and (.machineNote | startswith("the old run has no calibration"))'
	done
	exits 7 kbundle compare "$author" "$(bundle repo --device cpu)" --json
	holds out '.machine == null and .explainedByMachine == false'
}

test_a_calibration_that_fails_costs_only_a_warning() {
	lines_repo repo 1 1 1
	while IFS=: read -r -u 4 fault message; do
		machine "$SXM" "$fault"
		exits 0 bundle repo --device cuda
		equal "$(grep -c "the run has no calibration: $message" err)" 1
		described "$(cat out)" '.status == "passed" and .calibration == null'
	done 4<<-END
		fail cuMemAlloc_v2 2 1:CUDA error 2 while allocating memory
		fail cuModuleLoadData 222:CUDA error 222 while compiling
		crash cuLaunchKernel:its process crashes
		fail fill 1:its kernel copy gives a wrong result
	END
}

test_every_case_of_a_matrix_has_one_and_a_failed_run_has_none() {
	lines_repo repo 1 1 1
	# shellcheck disable=SC2016 # for the script
	echo '[ "$KBUNDLE_AXIS_n" != 2 ]' >>repo/bench.sh
	change repo '.matrix = {axes: {n: [1, 2, 3]}}'
	exits 1 bundle repo
	kbundle show --json bundles | jq -s 'sort_by(.name)' >all
	holds all 'map(.calibration != null) == [true, false, true]'
}

test_a_run_that_is_faster_than_the_memory_bus_is_marked_in_every_view() {
	needs thorough
	# 3.35 TB/s with the tolerance is 3,518 bytes a nanosecond. The input has 12,000, and the output fits the cache.
	example softmax "$SMALL_SOFTMAX | .protocol.launches = 3"
	machine "$SXM" 'kernel_ns 4'
	exits 0 bundle softmax
	lacks err 'memory bus'
	rm -r bundles
	machine "$SXM" 'kernel_ns 3'
	exits 0 bundle softmax
	has err 'could not have crossed the memory bus in this time: that takes 4 TB/s, and the device can reach at most 3.35 TB/s'
	b=$(cat out)
	paper=$(kbundle collect "$b" -s "$KEY" -o paper)
	for view in "show $b" "show $paper" "list $b" "compare $b $b" "rerun -p $PUB $b" "rerun -p $PUB $paper" \
		"export $b" "cite $paper"; do
		# shellcheck disable=SC2086 # a command and its arguments
		exits '0|6' kbundle $view
		cat out err >both
		has both 'memory bus'
	done
	for view in show list; do
		kbundle $view --json "$b" >shown
		holds shown '.outrunsMemoryBus'
	done
	kbundle report "$b" -o page.html
	has page.html 'faster than the memory bus allows' 'could not have crossed'

	change softmax '.protocol.flushL2 = false'
	exits 0 bundle softmax
	lacks err 'memory bus'
}

run_tests
