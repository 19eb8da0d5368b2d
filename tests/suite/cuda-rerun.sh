#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

fixtures() {
	machine "$SXM" 'kernel_ns 2650000 2661000 2655000 2672000 2648000'
	example softmax "$SMALL_SOFTMAX"
	cp "$(bundle softmax)" stored.tar
}

STORED=$FIXTURES/stored.tar

rerun() {
	exits "$1" kbundle rerun "$STORED" -p "$PUB" "${@:2}"
}

# usage: verdict STATUS EXPECTED TIMES
verdict() {
	machine "$SXM" "kernel_ns $3"
	rerun "$1" --json -o attested
	holds out '.correctness == "passed"'
	equal "$(jq -r '"\(.verdict) \(.interval | map(. * 10000 | round) | join(" "))"' out)" "$2"
	exits 0 kbundle verify attested --id "$(jq -r .attestation.id out)"
	has out "recomputed as ${2%% *}"
}

# usage: gated FIELD...
gated() {
	rerun 7 --json -o none
	holds out ".verdict == \"not-comparable\" and .correctness == \"unchecked\""
	equal "$(jq -r '[.differences[] | select(.blocks).field] | join(", ")' out)" "$1"
	lacks err building
	is_empty none
}

test_a_run_records_the_GPU_and_exactly_the_kernels_time() {
	untar "$STORED" bag
	holds bag/data/samples.json '[.launches[].ns | unique[] / 1000 | round] == [2650, 2661, 2655, 2672, 2648]'
	holds bag/data/bundle.json '.devices == [{kind: "cuda", name: "NVIDIA H100 80GB HBM3", architecture: "sm_90",
		computeCapability: "9.0", smCount: 132, mig: false, memoryBytes: 85899345920, l2Bytes: 1048576,
		powerLimitWatts: 700,
		peakBytesPerSecond: 3352320000000, peakFlopsPerSecond: 66908160000000}] and .software.driver == "simulated" and .correctness.result == "passed" and
		(.protocol | .timer == "cuda_events" and .flushL2 and .resolutionNs == 500)'
	nvcc --version >version
	has version "V$(jq -r .software.cudaToolkit bag/data/bundle.json)" \
		"release $(jq -r .software.cudaRuntime bag/data/bundle.json),"
	has bag/data/build/commands.txt '-arch=sm_90'
	lacks bag a0a1a2a3
	python3 "$TOOLS/schemas.py" bundle "$TOP/doc/bundle.schema.json" bag
	needs data
	python3 "$TOOLS/schemas.py" record "$DATA/kernelindex/schemas" bag
}

test_softmax_is_reproduced() {
	verdict 0 'reproduced 10129 10223' '2700000 2690000 2720000 2710000 2700000'
}

test_softmax_is_inconclusive() {
	verdict 6 'inconclusive 10322 10587' '2750000 2800000 2770000 2830000 2740000'
}

test_softmax_is_slower() {
	verdict 4 'slower 13784 13914' '3680000 3660000 3700000 3670000 3690000'
}

test_softmax_is_faster() {
	verdict 5 'faster 7503 7588' '2010000 2000000 2020000 1990000 2005000'
}

test_other_hardware_is_not_comparable_before_any_compiling() {
	machine "$PCIE"
	gated 'device name, SM count'
	rerun 7
	has out 'differs    device name: stored NVIDIA H100 80GB HBM3, new NVIDIA H100 PCIe' \
		'differs    SM count: stored 132, new 114' 'note       power limit (W): stored 700, new 350'
	machine "$SLICE"
	gated 'device name, SM count, MIG'
	machine 'gpu 132 10 0 700 NVIDIA H100 80GB HBM3'
	gated 'compute capability'
	machine "$SXM"
	rerun 7 --device cpu
	machine
	gated 'device kind, device name'
	has out 'no GPU here'
}

test_any_hardware_checks_the_output_but_never_reproduces() {
	machine "$PCIE" 'kernel_ns 2650000 2661000 2655000 2672000 2648000'
	rerun 7 --any-hardware -o attested
	has out 'output     passed' 'not-comparable'
	lacks out reproduced
	exits 3 kbundle verify attested
	has out 'recomputed as not-comparable'
	machine
	rerun 7 --any-hardware --json -o on-cpu
	holds out '.correctness == "passed" and .new.cpu and .ratio == null'
	exits 3 kbundle verify on-cpu
	refuses 2 'no GPU here' kbundle rerun "$STORED" -p "$PUB" --any-hardware --device cuda
}

test_rerun_finds_the_matching_GPU_and_only_notes_a_power_limit() {
	machine "$PCIE" 'gpu 132 9 0 500 NVIDIA H100 80GB HBM3' 'kernel_ns 2650000 2661000 2655000'
	rerun 7 --device cuda:0
	rerun 0
	has out 'reproduced: ' 'note       power limit (W): stored 700, new 500'
}

test_a_fault_in_the_rerun_is_a_failed_check() {
	machine "$SXM" 'fail cudaDeviceSynchronize 700 5'
	rerun 1 --json
	holds out '.verdict == null and .correctness == "unchecked"'
	has err 'kb_launch: CUDA error 700'
}

test_a_Jetson_s_nodes_and_the_pipes_of_MPS_reach_only_a_run_on_the_GPU() {
	needs sandbox
	machine "$SXM"
	file pipes/control ''
	file pipes/notes private
	lines_repo repo 1
	file repo/bench.sh '#!/bin/sh' 'ls -d /dev/nvmap /dev/nvgpu/igpu0 /dev/nvhost-ctrl /tmp/nvidia-mps/* /dev/shm/* >&2 2>/dev/null' 'echo 1'
	commit repo
	jetson=(bwrap --dev-bind / / --dev /dev --dir /dev/nvgpu/igpu0 --dir /dev/nvmap --dir /dev/nvhost-ctrl --dir /dev/shm/cuda.shm.0
		--setenv CUDA_MPS_PIPE_DIRECTORY "$PWD/pipes" kbundle run repo -s "$KEY" --device)
	equal "$(member "$("${jetson[@]}" cuda)" data/logs/launch-1.log | xargs)" \
		'/dev/nvgpu/igpu0 /dev/nvhost-ctrl /dev/nvmap /dev/shm/cuda.shm.0 /tmp/nvidia-mps/control'
	untar "$("${jetson[@]}" cpu)" bag
	is_empty bag/data/logs
}

run_tests
