#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_a_short_run_of_each_target_finds_nothing() {
	local target
	[ -x "$BUILD/tests/fuzzer" ] || skip 'this build has no fuzzer'
	for target in manifests:5000 keys:2000 git:5000 specs:3000 records:500 traces:300 harness:3000 output:300 reader:500 payload:200 \
		ssh:2000 timestamps:1000 locks:1000; do
		exits 0 "$TOP/tests/fuzz/run" inputs "${target%:*}" -seed=1 -runs="${target#*:}"
		has err "Done ${target#*:} runs"
	done
}

run_tests
