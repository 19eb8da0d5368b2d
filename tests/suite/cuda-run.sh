#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
unset KBUNDLE_CALIBRATE
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

ONCE="$SMALL_SOFTMAX | .protocol.launches = 1"

# usage: device_is JQ_EXPRESSION [OPTION...]
# What the probe finds, through a benchmark that needs no compiler.
device_is() {
	lines_repo repo 1
	member "$(bundle repo "${@:2}")" data/bundle.json >meta
	holds meta ".devices[0] | $1"
}

test_a_wrong_kernel_exits_1() {
	machine "$SXM"
	example softmax "$ONCE"
	sed -i '/__syncthreads/d' softmax/softmax.cu
	commit softmax
	exits 1 bundle softmax
	has err 'y: wrong output'
	exits 0 kbundle show --json "$(cat out)"
	holds out '.status == "incorrect_numerical" and .timing.medianNs == null'
}

test_a_kernel_that_does_not_compile_gives_its_line() {
	machine "$SXM"
	example softmax "$ONCE"
	sed -i 's/total.sum;/total.sun;/' softmax/softmax.cu
	exits 1 bundle softmax --allow-dirty
	has err 'softmax.cu(' 'compile_error'
}

test_without_the_flush_the_cache_is_warm() {
	machine "$SXM" 'kernel_ns 100000'
	example softmax "$ONCE"' | .protocol.flushL2 = false | .native.cuda.flags = ["-arch=sm_90a"]'
	untar "$(bundle softmax --no-sandbox)" bag
	holds bag/data/samples.json '.launches[0].ns == [50000, 50000, 50000]'
	equal "$(grep softmax.cu bag/data/build/commands.txt | grep -oE -- '-arch=\S+')" '-arch=sm_90a'
}

test_a_device_that_cannot_start_is_not_the_kernels_fault() {
	machine "$SXM" 'fail cudaMalloc 2 1'
	example softmax "$ONCE"
	exits 2 bundle softmax
	has err 'the harness cannot start' 'CUDA error 2'
	is_empty bundles
}

test_the_device_is_chosen_among_the_visible_ones() {
	machine "$SXM" "$PCIE" "$SLICE"
	device_is '.smCount == 132'
	device_is '.smCount == 60 and .mig' --device cuda:2
	device_is '.kind == "cpu"' --device cpu
	export CUDA_VISIBLE_DEVICES=2,1
	device_is '.name == "NVIDIA H100 PCIe" and .powerLimitWatts == 350 and .mig == false' --device cuda:1
	refuses 2 'the last GPU is cuda:1' bundle repo --device cuda:2
	export CUDA_VISIBLE_DEVICES=0,GPU-b0b1b2b3-b4b5-b6b7-b8b9-babbbcbdbebf
	change repo '.command.build = ["printenv", "CUDA_VISIBLE_DEVICES"]'
	equal "$(member "$(bundle repo --device cuda:1)" data/logs/build.log)" 'GPU-(uuid)'
}

test_what_NVML_does_not_tell_stays_unknown() {
	local fault
	for fault in 'fail nvmlInit_v2 9' 'crash nvmlInit_v2' $'fail nvmlDeviceGetMigMode 3\nfail nvmlDeviceGetEnforcedPowerLimit 4'; do
		machine "$SXM" "$fault"
		device_is '.smCount == 132 and .mig == null and .powerLimitWatts == null'
	done
	b=$(bundle repo)
	machine "$SXM"
	exits 6 kbundle rerun "$b" -p "$PUB"
	has out 'note       MIG: stored unknown, new false'
}

test_a_driver_that_gives_no_GPU_says_why() {
	lines_repo repo 1
	machine "$SXM" 'fail cuInit 803'
	refuses 2 'does not match' bundle repo --device cuda
	machine "$SXM" 'crash cuDeviceGetName'
	refuses 2 'driver crashes' bundle repo --device cuda
	machine "$SXM"
	CUDA_VISIBLE_DEVICES='' refuses 2 'CUDA_VISIBLE_DEVICES' bundle repo --device cuda
	cp "$(find -L "$("$TOOLS/toolkit")"/lib* -path '*/stubs/libcuda.so' -print -quit)" machine/libcuda.so.1
	refuses 2 "the toolkit's stub" bundle repo --device cuda
	is_empty bundles
}

# This covers relu-attention, matmul, every type of tensor, several kernels in one launcher and cuBLAS.
test_the_check_for_real_GPUs_passes_on_the_simulated_one() {
	needs thorough
	machine "$SXM"
	mkdir -p copy/tests
	cp -r "$TOP/kernels" copy
	cp -r "$TOP"/tests/{gpu,kernels,faulty} copy/tests
	chmod -R u+w copy
	edit copy/kernels/softmax/kbundle.json "$SMALL_SOFTMAX | .protocol.launches = 3"
	edit copy/kernels/relu-attention/kbundle.json "$SMALL_ATTENTION | .protocol.launches = 3"
	edit copy/kernels/matmul/kbundle.json '.matrix.axes.n = [20, 33] | .protocol = {launches: 1, warmup: 0, samples: 1}'
	commit copy
	exits 0 copy/tests/gpu/check saved calibration softmax native
	has saved/check.log '26 passed, 0 failed' "the copy's share of the peak: 0.447" 'reproduced: ' 'loop has no code for cuda' '4 timed, 0 packed as failed'
	exits 0 kbundle verify -p saved/minisign.pub saved/relu-attention-????????????.tar
	machine
	: >copy/tests/faulty/native/expected.txt
	KBUNDLE_PYTHON=false exits 1 copy/tests/gpu/check "$PWD/saved"
	has saved/check.log 'kernels/softmax/kbundle.json: no GPU here' 'skipped - timers' ' 7 skipped'
	lacks saved/check.log "$PWD"
}

test_the_check_for_real_GPUs_fails_a_wrong_calibration_and_names_what_the_time_cut_off() {
	machine "$SXM" 'rates 0 4e12 6e13 2500'
	exits 1 "$TOP/tests/gpu/check" saved calibration
	has saved/check.log "not ok - the copy's share of the peak: 1.193" ' 1 failed'
	machine "$SXM" 'hang cuLaunchKernel'
	KBUNDLE_KEY=$KEY KBUNDLE_SECONDS=2 exits 1 "$TOP/tests/gpu/check" late
	has late/check.log 'cut off - calibrate' 'not ok - records did not end in time' \
		'0 passed, 4 failed, 0 skipped; unfinished: calibration softmax timers records native'
}

test_the_check_passes_on_a_real_GPU() {
	nvidia-smi -L 2>/dev/null | grep -q GPU || skip_anywhere 'there is no real GPU'
	needs nvcc
	unset CUDA_VISIBLE_DEVICES
	[ "$REAL_GPUS" = all ] || export CUDA_VISIBLE_DEVICES=$REAL_GPUS
	exits 0 "$TOP/tests/gpu/check" saved
}

run_tests
