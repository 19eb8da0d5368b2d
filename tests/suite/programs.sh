#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

gbench_repo() {
	[ -e /usr/include/benchmark/benchmark.h ] || skip 'there is no Google Benchmark'
	cp -r "$TOP/tests/kernels/gbench" repo
	chmod u+w repo
	commit repo
	kbundle init repo
	change repo '.protocol.launches = 3'
}

# usage: nvbench_repo ARGUMENT...
nvbench_repo() {
	needs data
	mkdir -p repo
	cp -f "$TOOLS/nvbench.py" "$DATA/nvbench/results.json" repo
	jq -n '{name: "nv", sources: ["."], protocol: {launches: 3}, command: {format: "nvbench", output: "out/r.json",
		run: (["python3", "nvbench.py", "results.json", "out/r.json"] + $ARGS.positional)}}' --args "$@" >repo/kbundle.json
	commit repo
}

samples_of() {
	member "$1" data/samples.json | jq -c '[.launches[].ns]'
}

test_Google_Benchmark_gives_a_bundle_for_each_case() {
	gbench_repo
	exits 1 bundle repo
	has err 'broken: the program reports an error: out of luck' '4 timed, 1 packed as failed' 'output unchecked'
	mapfile -t made <out
	equal "$(samples_of "${made[0]}")" '[[2000,2000],[2001,2001],[2002,2002]]'
	equal "$(samples_of "${made[1]}")" '[[30000,30000],[30001,30001],[30002,30002]]'
	equal "$(samples_of "${made[2]}") $(samples_of "${made[3]}")" '[[5000],[5001],[5002]] [[5000],[5001],[5002]]'
	described "${made[3]}" '.recipe.command.case == "same/5/iterations:1/manual_time #2" and .cases == 5
		and .workload.name == "repo/" + .recipe.command.case and any(.software.libraries[]; startswith("libbenchmark.so."))'
	described "${made[4]}" '.status == "runtime_error"'
	exits 0 kbundle verify -p "$PUB" bundles
	has out 'output unchecked'
	exits 7 kbundle compare "${made[2]}" "${made[3]}"
	exits 0 kbundle rerun -p "$PUB" "${made[1]}" -o again
	has out 'output     unchecked' 'ratio      1.0000'
	equal "$(samples_of again/*)" "$(samples_of "${made[1]}")"
	exits 0 kbundle show "${made[1]}"
	has out 'output       unchecked'
	member "${made[1]}" data/README.txt >readme
	has readme 'Its output is unchecked.'
	member "${made[1]}" data/logs/launch-1-stdout.txt >printed
	has printed host_name
	lacks printed "\"$(uname -n)\""
	follows_schemas "${made[@]}" again/*
}

test_cases_of_a_matrix_of_programs_resume_only_when_all_are_there() {
	gbench_repo
	change repo '.matrix.axes.filter = ["copy", "same"] | .command.run += ["--benchmark_filter={filter}"] | .protocol.launches = 1'
	exits 0 bundle repo
	has err '4 timed'
	rm "$(tail -n 1 out)"
	exits 0 bundle repo
	equal "$(grep -c 'timed before' err), $(grep -c 'launch 1 of 1: 2 cases' err), $(wc -l <out)" '2, 1, 4'
}

test_saved_Google_Benchmark_JSON_imports_as_reported() {
	gbench_repo
	c++ -o bench repo/bench.cc -lbenchmark
	./bench --benchmark_out=saved.json >/dev/null 2>&1
	edit saved.json '.context += {date: "2024-03-01T01:30:00+02:00", host_name: "private-host"}'
	exits 0 imported saved.json
	mapfile -t made <out
	kbundle show --json "${made[@]}" | jq -s . >shown
	holds shown 'map(.timing.meanNs) == [2000, 30000, 5000, 5000, null] and .[0].timing.samples == 2
		and .[4].status == "runtime_error" and all(.evidence == "reported" and .correctness == "unchecked" and .device == "unknown")'
	exits 0 kbundle verify -p "$PUB" "${made[0]}"
	has out 'recomputed from 2 samples in 1 launch'
	exits 0 kbundle show "${made[0]}"
	has out 2024-02-29T23:30:00Z
	lacks bundles private-host
	equal "$(imported saved.json --only 'copy/30*')" "${made[1]}"
	follows_schemas "${made[@]}"
	./bench --benchmark_out=saved.json --benchmark_report_aggregates_only=true >/dev/null 2>&1
	refuses 2 'has only aggregates' imported saved.json
}

test_nvbench_gives_its_raw_samples() {
	machine "$SXM"
	nvbench_repo 'NVIDIA H100 80GB HBM3'
	exits 0 bundle repo
	has err 'the program skipped 1 case' '2 timed'
	equal "$(samples_of "$(tail -n 1 out)")" '[[2000,4000,6000],[2001,4001,6001],[2002,4002,6002]]'
	b=$(head -n 1 out)
	described "$b" '.recipe.command.case == "copy/BlockSize=2^6 NumBlocks=2^6"'
	exits 0 kbundle rerun -p "$PUB" "$b"
	machine "$PCIE"
	exits 2 bundle repo
	has err 'ran on "NVIDIA H100 80GB HBM3", not on the chosen NVIDIA H100 PCIe'
}

test_a_case_of_nvbench_without_a_GPU_is_timed_only_on_the_CPU() {
	machine "$SXM"
	mkdir repo
	jq -n 'def timed($tag): [{tag: $tag, data: [{name: "value", value: "2e-06"}]}]; {meta: {version: {json: {major: 1}}},
		benchmarks: [{name: "copy", states: [{name: "Device=0", device: 0, summaries: timed("nv/cold/time/gpu/mean")}]},
			{name: "host", states: [{name: "", device: 0, summaries: timed("nv/cpu_only/time/cpu/mean")}]}]}' >repo/r.json
	jq -n '{name: "nv", sources: ["r.json"], protocol: {launches: 1}, command: {format: "nvbench", run: ["cat", "r.json"]}}' \
		>repo/kbundle.json
	commit repo
	exits 0 bundle repo
	has err 'host: uses no GPU, so it is left out'
	described "$(cat out)" '.recipe.command.case == "copy"'
	exits 0 bundle repo --device cpu
	described "$(tail -n 1 out)" '.recipe.command.case == "host" and .devices[0].kind == "cpu"'
}

test_the_real_nvbench_file_runs_and_imports_without_pooling() {
	nvbench_repo
	change repo '.command = {format: "nvbench", run: ["sh", "-c", "sleep 0.1; cat results.json"]} | .protocol.launches = 1'
	exits 0 bundle repo
	has err 'the program skipped 38 cases' "a launch's mean is its one sample" 'it had no GPU' '88 timed'
	rm -r bundles
	exits 0 imported "$DATA/nvbench/results.json"
	has err '88 imported, 0 refused' 'passed over 38 cases that nvbench skipped'
	exits 0 kbundle verify -p "$PUB" bundles
	b=$(imported "$DATA/nvbench/results.json" --only 'copy_sweep_grid_shape/Device=0 BlockSize=2^6 NumBlocks=2^6')
	exits 0 kbundle show --json "$b"
	holds out '.device == "Quadro GV100" and .evidence == "reported" and .timing.meanNs == 6485690 and .timing.samples == 78
		and (.timing.stdNs | round) == 7637'
	described "$b" '.devices[0].computeCapability == "7.0"'
	lacks bundles /home/
	follows_schemas "$b"
}

test_nvbench_side_files_import_wherever_the_folder_has_moved() {
	needs data
	python3 "$TOOLS/nvbench.py" "$DATA/nvbench/results.json" "$PWD/first/r.json"
	mv first moved
	equal "$(samples_of "$(imported moved/r.json | tail -n 1)")" '[[2000,4000,6000]]'
	truncate -s 8 moved/r.json-bin/2.bin
	refuses 2 '2.bin: has 8 bytes, which is not the size that the JSON gives' imported moved/r.json
	ln -sf "$KEY" moved/r.json-bin/2.bin
	refuses 2 'is a link' imported moved/r.json
	rm -r moved/r.json-bin
	refuses 2 'keep the folder of samples beside the JSON' imported moved/r.json
}

test_output_that_is_stale_missing_or_of_another_kind_fails() {
	lines_repo repo 1
	# usage: fails TEXT SHELL_COMMAND [FORMAT]
	fails() {
		jq --arg run "$2" --arg format "${3-google-benchmark}" '.protocol.launches = 2
			| .command = {format: $format, output: "src/times.txt", run: ["sh", "-c", $run + " >src/times.txt"]}' \
			repo/kbundle.json >spec
		mv spec repo/kbundle.json
		exits 1 bundle repo --allow-dirty
		has err "$1"
	}
	row='{"name": "a", "real_time": 1, "time_unit": "us"}'
	fails 'launch 1: the program did not write its output' 'exit; :' lines
	fails 'line 1 of src/times.txt: "2,5" is not a number' 'echo 2,5' lines
	fails 'start the program with --benchmark_format=json' 'echo a 1 us'
	fails 'is not the JSON of nvbench' "echo '{\"benchmarks\": [$row]}'" nvbench
	fails 'timed no case' "echo '{\"benchmarks\": []}'"
	fails '"time_unit"' "echo '{\"benchmarks\": [${row/us/min}]}'"
	fails 'a0: was timed in 1 of 2 launches' "echo '{\"benchmarks\": [${row/\"a\"/\"a\'\$KBUNDLE_LAUNCH\'\"}]}'"
}

run_tests
