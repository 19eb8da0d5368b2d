#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

RECORD=$TOOLS/record.json

test_the_five_saved_records_have_their_run_digests() {
	local file digest
	needs data
	grep -E '^\| [a-z0-9-]+\.txt ' "$DATA/../reference/records.md" | awk '{ print $2, $(NF - 1) }' >expected
	equal "$(wc -l <expected)" 5
	while read -r file digest; do
		exits 0 imported "$DATA/records/$file"
		equal "$(cat err)" ''
		exits 0 kbundle show --json "$(cat out)"
		holds out ".runDigest == \"sha256:$digest\" and .evidence == \"reported\""
	done <expected
	exits 0 kbundle verify -p "$PUB" bundles
}

test_200_records_have_the_digests_of_the_index() {
	needs data
	imported "$DATA/kernelindex/runs.jsonl" >paths
	xargs "$BUILD/kbundle" show --json <paths | jq -r .runDigest | diff - "$DATA/kernelindex/runs.digests"
	exits 0 kbundle verify -p "$PUB" bundles
	kbundle import "$DATA/kernelindex/runs.jsonl" -s "$KEY" -o again >/dev/null
	diff -r bundles again
}

test_a_page_whose_run_was_edited_gets_a_warning() {
	needs data
	sed 's/"mean": 35400000/"mean": 35000000/' "$DATA/records/lstm.txt" >edited.txt
	exits 0 imported edited.txt
	has err 'which the page does not show'
}

test_a_record_gives_the_same_bytes_however_it_was_saved() {
	local file
	b=$(imported "$RECORD")
	mkdir saved
	{ printf '\xef\xbb\xbf' && cat "$RECORD"; } >saved/bom
	sed 's/$/\r/' "$RECORD" >saved/crlf
	tr '\n' '\r' <"$RECORD" >saved/cr
	for encoding in UTF-16 UTF-16LE UTF-16BE UTF-32; do
		iconv -f UTF-8 -t $encoding saved/crlf >saved/$encoding
	done
	jq -cSa . "$RECORD" >saved/line
	jq -s . "$RECORD" >saved/list
	{ echo '[draft] A {title}' && sed 's/^ *//' "$RECORD" && echo 'Cite {this}'; } >saved/page
	sed $'s/^  /\xc2\xa0\xc2\xa0/' "$RECORD" >saved/no-break-spaces
	for file in saved/*; do
		equal "$(imported "$file")" "$b"
	done
	equal "$(ls bundles)" "${b##*/}"
}

test_the_record_is_stored_whole_and_nothing_is_invented() {
	untar "$(imported "$RECORD")" bag
	diff <(jq -S . "$RECORD") <(jq -S . bag/data/record.json)
	equal "$(echo bag/data/*)" 'bag/data/README.txt bag/data/bundle.json bag/data/record.json'
	holds bag/data/bundle.json '.seed == null and .pins == [] and .halfUnitNs == 5000 and
		.devices == [{kind: "cuda", name: "NVIDIA H100 80GB HBM3", computeCapability: "9.0"}]'
	jq '.run.spec.timing.latencyNs.mean = "2.6600 ms"' "$RECORD" >text.json
	untar "$(imported text.json)" bag
	holds bag/data/bundle.json '.halfUnitNs == 50'
	exits 0 kbundle show --json bag
	holds out '.timing == {launches: null, samples: 100, medianNs: null, meanNs: 2660000, stdNs: 12500,
		minimumNs: null, maximumNs: null}'
}

test_an_altered_protocol_or_environment_is_refused() {
	jq '.protocol.spec.measurement.timer = "wall_clock"' "$RECORD" >bad.json
	refuses 1 'bad.json: line 1: the protocol was altered' imported bad.json
	jq '.environment.spec.hardware.formFactor = "PCIe"' "$RECORD" >bad.json
	refuses 1 'the environment was altered' imported bad.json
	is_empty bundles
}

test_one_bad_record_does_not_stop_the_rest() {
	{
		jq -c '.run.metadata.name = "first"' "$RECORD"
		jq -c . "$RECORD" | cut -c 1-8
		jq -c '.run.metadata.name = "../../Second One"' "$RECORD" | sed 's/^/  /'
		echo
		echo 'not JSON'
		echo '{"run": 1}'
		jq -c '.run.metadata.name = "third"' "$RECORD"
	} >mixed.jsonl
	exits 2 imported missing.json mixed.jsonl
	equal "$(sed 's|.*/||; s/-[0-9a-f]*.tar//' out | xargs)" 'first second-one third'
	has err 'missing.json: no such file' 'mixed.jsonl: line 2: not valid JSON' 'line 5: not valid JSON' \
		'line 6: "run" is missing' '3 imported, 4 refused'
}

test_what_is_no_record_is_refused_in_one_line() {
	: >file
	refuses 2 'file: holds no KernelIndex record' imported file
	echo 'A page whose manifest is hidden' >file
	refuses 2 'with the manifest shown' imported file
	head -n 20 "$RECORD" >file
	refuses 2 'cut short' imported file
	iconv -f UTF-8 -t ISO-8859-1 "$RECORD" >file
	refuses 2 'line 5 is not UTF-8' imported file
	sed 's/"status": "passed",/&&/' "$RECORD" >file
	refuses 2 'duplicate object key' imported file
	jq '.run.spec.timing.latencyNs.mean = "2,66 ms"' "$RECORD" >file
	refuses 2 'the mean is not a time' imported file
	jq '.run.spec.measurements[0].value = "n/a"' "$RECORD" >file
	refuses 2 'value: expected a number, found "n/a"' imported file
	jq '.run.spec.observedAt = "2020-01-01T01:00:00+01:00"' "$RECORD" >file
	refuses 2 'observedAt is not like' imported file
	jq '.run.apiVersion = "kernelindex.dev/v2"' "$RECORD" >file
	refuses 2 'upgrade' imported file
	refuses 2 'is a folder with no eval_results.json' imported .
	is_empty bundles
}

test_a_reported_bundle_is_not_comparable_without_its_GPU_and_never_runs() {
	b=$(imported "$RECORD")
	exits 7 kbundle rerun "$b" -p "$PUB"
	has out 'NVIDIA H100 80GB HBM3' 'no sources and recipe'
	refuses 2 'no sources and recipe' kbundle rerun "$b" -p "$PUB" --any-hardware
}

# usage: gbench ROW...
# Import rows of NAME:TIME[:ITERATIONS] as versions before 1.5 wrote them, and print each case's samples.
gbench() {
	jq -n '{context: {}, benchmarks: [$ARGS.positional[] | split(":") |
		{name: .[0], iterations: (.[2] // "9" | tonumber), real_time: (.[1] | tonumber), time_unit: "ns"}]}' --args "$@" >old.json
	imported old.json | while read -r b; do member "$b" data/samples.json | jq -c '.launches[0].ns'; done | xargs
}

test_old_aggregates_of_Google_Benchmark_are_no_cases() {
	equal "$(gbench a:1200 a:1210 a:1220 a_mean:1210 a_stddev:10:0)" '[1200,1210,1220]'
	equal "$(gbench a:1 a:3 a_mean:2 a_median:2 a_stddev:1 a_max:3 a_fast:5 a_fast:7 a_fast_mean:6 a_fast_stddev:1)" '[1,3] [5,7]'
	# Benchmarks of statistics have such names too.
	equal "$(gbench a:1 a_mean:2:100 a_stddev:3:70)" '[1] [2] [3]'
	equal "$(gbench a:1 a:3 a_mean:2 a_stddev:1 a_mean:5 a_mean:7 a_mean_mean:6 a_mean_stddev:1)" '[1,3] [5,7]'
	edit old.json '.benchmarks |= .[2:4]'
	refuses 2 'a: has only aggregates' imported old.json
	edit old.json '.benchmarks = [{name: "a/8", real_time: 4}, {name: "a_BigO", big_o: "N"}, {name: "a_RMS", rms: 0}]'
	equal "$(imported old.json | xargs "$BUILD/kbundle" show --json | jq .timeNs)" 4
}

test_a_counter_of_Google_Benchmark_may_have_any_name_and_value() {
	cat >counters.json <<-'END'
		{"context": {"executable": "C:\Users\bench.exe", "date": "2024-03-04T10:11:12+00:00", "date": "mine"}, "benchmarks": [
		  {"name": "nan", "run_name": "nan", "threads": 1, "real_time": 1200, "time_unit": "ns",
		   "a": -nan, "b": inf, "c": -inf, "d": nan, "e": -nan(ind), "f": -NaN, "threads": 2.56e+02, "real_time": 1, "name": 2},
		  {"name": "b", "run_name": "b", "real_time": -nan, "time_unit": "ns"}
		]}
	END
	imported counters.json | xargs "$BUILD/kbundle" show --json | jq -s . >shown
	holds shown 'map([.title, .status, .timeNs]) == [["nan", "passed", 1200], ["b", "runtime_error", null]]'
	echo '{"level1": {"1_A.py": {"mean": 1, "mean": 2}}}' >timings.json
	refuses 2 'duplicate object key' imported timings.json
}

test_nvbench_names_only_the_devices_that_a_case_used() {
	jq -n 'def timed($tag): [{tag: $tag, data: [{name: "value", type: "float64", value: "2e-06"}]}];
		{meta: {version: {json: {major: 1}}}, devices: [{id: 0, name: "First", sm_version: 900}, {id: 1, name: "Second", sm_version: 1200}],
		benchmarks: [{name: "copy", states: [{name: "Device=1 N=8", device: 1, summaries: timed("nv/cold/time/gpu/mean")}]},
			{name: "host", states: [{name: "N=8", device: 0, summaries: timed("nv/cpu_only/time/cpu/mean")}]}]}' >nv.json
	exits 0 imported nv.json
	lacks err skipped
	described "$(head -n 1 out)" '.devices[0].computeCapability == "12.0"'
	xargs "$BUILD/kbundle" show --json <out | jq -s . >shown
	holds shown 'map([.title, .device, .cpu, .timeNs]) == [["copy/N=8", "Second", false, 2000], ["host/N=8", "unknown", true, 2000]]'

	mkdir nv.json-bin
	printf '\x00\x00\x80\x3f\x00\x00\x00\x40' >nv.json-bin/0.bin
	edit nv.json '.benchmarks[1].states[0].summaries += [{tag: "nv/json/bin:nv/cpu_only/sample_times",
		data: [{name: "filename", value: "nv.json-bin/0.bin"}, {name: "size", value: "2"}]}]'
	equal "$(member "$(imported nv.json --only 'host*')" data/samples.json | jq -c '.launches[0].ns')" '[1000000000,2000000000]'
}

run_tests
