#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

fixtures() {
	needs_torch
}

reproduce() {
	kbundle reproduce --repo bench --python "$PYTHON" --protocol kernelbench-2025-12 "$@"
}

test_records_of_this_GPU_get_a_verdict_and_others_are_shown_as_another_GPU() {
	needs thorough
	bench_repo bench
	edit "bench/$TIMINGS" '.level1["12_Add.py"].hardware = "NVIDIA H100 PCIe"'
	commit bench
	kbundle import "bench/$TIMINGS" --only 'level1/*' -s "$KEY" -o first
	kbundle export first --format kernelindex | split -l 1 - record-
	machine "$SXM" 'kernel_ns 2660000'
	simulated_python
	exits 7 reproduce record-* --any-hardware --launches 3 --margin 0.04 -s "$KEY" -o review
	equal "$(tail -n 3 out | awk '{ print $1 }' | sort | xargs)" 'not-comparable reproduced review/report.html'
	has out 'unchecked: an imported record has no stored output to check against' 'the margin of 4%'
	exits 0 kbundle verify -p "$PUB" review/imported review/attestations --json
	equal "$(wc -l <out)" 4
	has review/report.html 'own reruns, counted apart' 'That author is the maker of this page' 'rerun on another GPU' '>verified<' \
		'The output of 2 runs is unchecked, because an imported record has no stored output to check against'

	refuses 2 'review/report.html: exists' reproduce record-* -o review
	machine "$SLICE"
	exits 7 reproduce record-* -o review -f
	has out 'nothing was run'
	has review/report.html 'There is no rerun in this report' 'was not rerun, because this machine does not have its GPU'
}

test_on_the_CPU_one_bad_record_does_not_stop_the_rest_and_sources_can_stay_out() {
	bench_repo bench
	echo '{"run": ' >cut.json
	exits 2 reproduce cut.json "bench/$TIMINGS" "bench/$TIMINGS" --only level2/1 --by-reference --any-hardware \
		"${QUICK[@]}" --json -o review
	jq -s . out >all
	holds all 'map(.exit) == [2, 7, 2] and .[0].path == "cut.json" and .[2].report and .[2].path == "review/report.html"
		and (.[1] | .verdict == "not-comparable" and .new.cpu and .seconds > 0 and .attestation.id != null)'
	has review/report.html 'rerun on a CPU' 'cut.json could not be imported' 'is inferred from the commit, and is not proven'
	exits 0 kbundle verify review/imported review/attestations -P "$(sed -n 's/.*these bundles with -P //p' err)"
	lacks review 'class Model'
}

test_usage_errors_come_before_any_work() {
	bench_repo bench
	refuses 2 '-o DIR' reproduce "bench/$TIMINGS"
	refuses 2 'missing.txt: no such file' reproduce missing.txt -o review
	refuses 2 'missing.key: no such file' reproduce "bench/$TIMINGS" -s missing.key -o review
	[ ! -e review/report.html ]
}

test_a_record_that_cannot_be_rerun_says_why_and_is_named_in_the_report() {
	bench_repo bench
	kbundle import "bench/$TIMINGS" --only level1/1 -s "$KEY" -o first
	kbundle export first --format kernelindex -o record.json
	echo 'no record' >'<b>.txt'
	exits 2 kbundle reproduce record.json '<b>.txt' --any-hardware -o review
	has err 'import it with --repo and a clone of KernelBench'
	equal "$(tail -n 3 out | cut -c 1-14 | xargs)" 'not run not imported review/report.'
	has review/report.html '.tar could not be rerun on this machine' '&lt;b&gt;.txt could not be imported'
}

run_tests
