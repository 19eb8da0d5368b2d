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

run_tests
