#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

STORED=$FIXTURES/stored.tar

fixtures() {
	machine "$SXM"
	lines_repo repo 100 100 100
	cp "$(bundle repo)" stored.tar
}

# usage: judged STATUS TEXT SCRIPT_LINE...
judged() {
	machine "$SXM" "${@:3}"
	rm -rf again
	exits "$1" kbundle rerun "$STORED" -p "$PUB" -o again
	has out "$2"
}

test_each_launch_records_the_conditions_of_its_own_GPU() {
	machine "$SXM" "$PCIE" "$SLICE" 'throttle 0 0x40' 'others 0 3' 'throttle 1 4 0 1'
	lines_repo repo 100 100 100
	b=$(CUDA_VISIBLE_DEVICES=1,0 bundle repo)
	described "$b" '.conditions[1] == {lowestClockMHz: 1710, highestClockMHz: 1710, memoryClockMHz: 2619,
		powerLimitWatts: 350, temperatureCelsius: 35, ecc: true, mig: false, throttleReasons: 0, otherProcesses: 0}
		and [.conditions[].throttleReasons] == [4, 0, 1] and .conditions[2].lowestClockMHz == null'
	follows_schemas "$b"
	exits 0 kbundle show "$b"
	has out 'conditions   SM 1710 MHz, memory 2619 MHz, 35 °C, limit 350 W, at the power cap, ECC on'
	lacks out caution
	CUDA_VISIBLE_DEVICES=1,0 exits 0 kbundle rerun "$b" -p "$PUB"
	described "$(bundle repo --device cuda:2)" 'all(.conditions[]; .mig and .highestClockMHz == 900)'
	described "$(bundle repo --device cpu)" '.conditions == null'
}

test_a_slowdown_or_a_shared_GPU_is_inconclusive_and_keeps_the_samples() {
	judged 6 'inconclusive: the new run had a thermal slowdown in 1 of 3 launches' 'throttle 0 0 0x20 0'
	has out 'ratio      1.0000, 90% interval'
	member again/*.tar data/samples.json | cmp - <(member "$STORED" data/samples.json)
	exits 3 kbundle verify again
	has out 'recomputed as inconclusive'
	untar again/*.tar bag
	edit bag/data/bundle.json '.verdict.result = "reproduced"'
	resign bag
	exits 1 kbundle verify bag
	edit bag/data/bundle.json 'del(.conditions[1])'
	resign bag
	exits 1 kbundle verify bag
	has err 'has the conditions of 2 launches, but there are 3'

	judged 6 'a thermal slowdown in 3 of 3 launches and a hardware slowdown in 3' 'throttle 0 0x48'
	judged 6 'a power brake slowdown' 'throttle 0 0x80'
	judged 6 'a GPU shared with another process in 1 of 3 launches' 'others 0 0 0 2'
	judged 0 'reproduced: ' 'throttle 0 0x4 0x2 0x9'
}

test_a_card_that_is_always_throttled_gives_a_bundle_and_never_a_verdict() {
	machine "$SXM" 'throttle 0 0x8'
	lines_repo repo 100 100 100
	exits 0 bundle repo
	has err 'warning: bench: the run had a hardware slowdown in 3 of 3 launches, so any verdict on it is inconclusive'
	b=$(cat out)
	exits 6 kbundle rerun "$b" -p "$PUB"
	exits 6 kbundle compare --json "$b" "$STORED"
	holds out '(.reason | startswith("the old run had a hardware slowdown")) and (.old.cautions | length) == 1'
}

test_the_launch_itself_is_no_other_process_but_a_visitor_is() {
	lines_repo repo 100
	# Two lists still have one of its processes that has ended.
	machine "$SXM" 'gone 0 2'
	# Long enough for many readings, with the runtime loaded as a CUDA program has it.
	change repo ".command.run = [\"env\", \"LD_PRELOAD=$(cd machine && echo libcudart.so.*)\", \"sh\", \"-c\", \"sleep 2; echo 1\"]"
	described "$(bundle repo)" '.conditions[0].otherProcesses == 0'
	machine "$SXM" 'visitor 0'
	described "$(bundle repo)" '.conditions[0].otherProcesses == 1'
	# The id of a visitor from another container is unknown here too, but it stays.
	machine "$SXM" 'gone 0 1000'
	described "$(bundle repo)" '.conditions[0].otherProcesses == 1'
}

test_without_NVML_the_conditions_are_unknown_and_said_to_be() {
	local fault
	for fault in 'fail nvmlInit_v2 9' 'crash nvmlDeviceGetClockInfo' \
		$'fail nvmlDeviceGetCurrentClocksEventReasons 3\nfail nvmlDeviceGetComputeRunningProcesses_v3 4'; do
		judged 0 'caution    new: NVML did not tell whether the GPU was throttled or shared' "$fault" 'others 0 1'
		described again/*.tar 'all(.conditions[]; .throttleReasons == null and .otherProcesses == null)'
	done
	machine "$SXM"
	rm machine/libnvidia-ml.so.1
	exits 0 kbundle rerun "$STORED" -p "$PUB" -o without
	described without/*.tar '.conditions == [{}, {}, {}]'
}

test_an_old_driver_is_asked_by_the_old_names_or_said_to_be_too_old() {
	machine "$SXM" 'throttle 0 0x20'
	mv machine/old-nvml machine/libnvidia-ml.so.1
	exits 6 kbundle rerun "$STORED" -p "$PUB"
	has out 'a thermal slowdown'
	cc -shared -o machine/libcuda.so.1 -x c - <<<'int cuInit(unsigned flags) { return flags; }'
	exits 7 kbundle rerun "$STORED" -p "$PUB"
	has out 'the NVIDIA driver is too old'
}

test_a_GPU_that_hangs_or_fills_up_or_has_too_old_a_driver_for_the_runtime() {
	example softmax "$SMALL_SOFTMAX | .protocol.launches = 1 | .timeout = 60"
	machine "$SXM"
	b=$(bundle softmax)
	machine "$SXM" 'fail cudaSetDevice 35'
	exits 2 kbundle rerun "$b" -p "$PUB"
	has err 'the harness cannot start' 'CUDA error 35'
	machine "$SXM" 'fail cudaMalloc 2'
	exits 2 kbundle rerun "$b" -p "$PUB"
	has err 'out of memory'
	machine "$SXM" 'hang cudaDeviceSynchronize'
	cc -o repo-hang -x c - -L machine "-l:$(cd machine && echo libcudart.so.*)" \
		<<<'int cudaDeviceSynchronize(void); int main(void) { return cudaDeviceSynchronize(); }'
	lines_repo repo 1
	mv repo-hang repo/src/hang
	change repo '.command.run = ["src/hang"] | .timeout = 1'
	exits 1 bundle repo
	has err 'launch 1: timed out after 1 s' 'packed as timeout'
}

# usage: cautions TEXT LAUNCH...
cautions() {
	lines_repo repo "${@:2}"
	change repo ".protocol.resolutionNs = ${RESOLUTION-1}"
	exits 0 bundle repo --device cpu
	mv err warned
	exits 0 kbundle show "$(cat out)"
	equal "$(sed -n 's/^  caution  *//p' out)" "$1"
	has warned "$1"
}

test_drift_groups_and_a_kernel_too_short_for_its_timer_are_reported() {
	flat=$(printf '20 %.0s' {1..12})
	cautions '' "$flat" "$flat" '19 21 20 22 18 20 21 19 20 22 18 21' "$flat"
	cautions 'the samples drift within 1 of 3 launches, by up to +43% from first to last; the device may be heating up' \
		"$flat" "$(seq 20 31 | xargs)" "$flat"
	cautions 'the samples drift within 1 of 1 launches, by up to -30% from first to last; more warm-up may help' \
		"$(seq 31 -1 20 | xargs)"
	cautions 'the launches fall into two groups, 3 near 100.0 us and 2 near 111.0 us' 100 110 101 111 100
	cautions '' 100 103 106 109 112
	RESOLUTION=500 cautions 'at 10.00 us the kernel is too short for a timer that resolves 500 ns; time a larger shape' 10 10 10
	RESOLUTION=500 cautions '' 21 21 21
}

run_tests
