#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

fixtures() {
	lines_repo old 2650 2661 2655 2672 2648
	cp "$(bundle old)" old.tar
	# A summary of the same workload and protocol: mean 2660, std 12.5, 100 samples, published to three digits.
	member old.tar data/record.json | jq --slurpfile known "$TOOLS/record.json" \
		'.run.spec += ($known[0].run.spec | {timing, measurements, sourceNative})' >summary.json
	cp "$(kbundle import summary.json)" summary.tar
}

OLD=$FIXTURES/old.tar
ROUNDED='"\(.verdict) \(.interval | map(. * 10000 | round) | join(" "))"'

# usage: judge OLD STATUS SAMPLES...
judge() {
	lines_repo new "${@:3}"
	exits "$2" kbundle compare --json "$1" "$(bundle new)"
}

test_the_worked_examples_hold_for_both_rules() {
	local values status raw summary
	while IFS='|' read -r values status raw summary; do
		read -ra values <<<"$values"
		judge "$OLD" "$status" "${values[@]}"
		equal "$(jq -r "$ROUNDED" out)" "$raw"
		judge "$FIXTURES/summary.tar" "$status" "${values[@]}"
		equal "$(jq -r "$ROUNDED" out)" "$summary"
	done <<-END
		2700 2690 2720 2710 2700|0|equivalent 10129 10223|equivalent 10047 10285
		2750 2800 2770 2830 2740|6|inconclusive 10322 10587|inconclusive 10105 10792
		3680 3660 3700 3670 3690|4|slower 13784 13914|slower 13671 14000
		2010 2000 2020 1990 2005|5|faster 7503 7588|faster 7426 7651
	END
}

test_too_little_evidence_is_inconclusive_with_a_ratio() {
	local file
	judge "$OLD" 6 2657 2657
	holds out '.interval == null and (.ratio * 1000 | round) == 1000'
	exits 6 kbundle compare --json "$(bundle new)" "$OLD"
	holds out '.interval == null'
	exits 6 kbundle compare --json "$FIXTURES/summary.tar" "$FIXTURES/summary.tar"
	holds out '.interval == null and .ratio == 1'
	jq 'del(.run.spec.measurements)' "$FIXTURES/summary.json" >no-std.json
	jq 'del(.run.spec.timing.samples)' "$FIXTURES/summary.json" >no-count.json
	for file in no-std.json no-count.json; do
		exits 6 kbundle compare --json "$(kbundle import $file)" "$OLD"
		holds out '.interval == null and .ratio < 1 and .ratio > 0.99'
	done
}

test_the_margin_is_that_of_the_old_bundle() {
	lines_repo wide 3000 3010 2990
	change wide '.protocol.margin = 0.2'
	wide=$(bundle wide)
	exits 4 kbundle compare "$OLD" "$wide"
	has out 'honestly differ' 'note       protocol.margin: old 0.05, new 0.2'
	exits 0 kbundle compare "$wide" "$OLD"
}

test_a_launch_counts_by_its_median_or_by_its_mean() {
	judge "$OLD" 0 '2650 2650 9000' '2660 2660 9000' '2655 2655 9000'
	exits 4 kbundle compare "$FIXTURES/summary.tar" "$(bundle new)"
}

test_a_coarse_timer_does_not_pass_for_agreement() {
	lines_repo repo 2 2 2
	b=$(bundle repo)
	exits 0 kbundle compare "$b" "$b"
	change repo '.protocol.resolutionNs = 500'
	b=$(bundle repo)
	exits 6 kbundle compare --json "$b" "$b"
	# exp(t(0.95, 4) * sqrt(2 * (500 / 2000)^2 / 12 / 3))
	equal "$(jq -r "$ROUNDED" out)" 'inconclusive 8819 11339'
}

test_another_workload_or_protocol_is_not_comparable() {
	lines_repo repo 2650 2661 2655
	change repo '.workload = {axes: {rows: 8}} | .protocol.warmup = 3 | .seed = 1'
	exits 7 kbundle compare --json "$OLD" "$(bundle repo)"
	holds out '.verdict == "not-comparable" and .ratio == null and
		[.differences[] | select(.blocks).field] == ["workload.axes.rows", "protocol.warmup"]'
	exits 7 kbundle compare "$FIXTURES/summary.tar" "$(bundle repo)"
	has out 'differs    protocol.settings.warmup' 'note       protocol.settings.launches: old 5, new 3'
	exits 7 kbundle compare "$(kbundle import "$TOOLS/record.json")" "$OLD"
	has out 'differs    device name: old NVIDIA H100 80GB HBM3' 'differs    workload digest'
}

test_a_failed_run_has_no_verdict() {
	lines_repo repo 2650 2661 2655
	change repo '.command.check = ["false"]'
	exits 1 bundle repo
	failed=$(cat out)
	exits 1 kbundle compare --json "$OLD" "$failed"
	holds out '.verdict == null and .correctness == "failed"'
	exits 6 kbundle compare --json "$failed" "$OLD"
	holds out '.ratio == null'
}

test_rerun_prints_both_sides_and_attests() {
	kbundle keygen -W
	exits 0 kbundle rerun "$OLD" --id "$(id_of "$OLD")"
	has out 'reproduced: ' 'stored'
	grep -qE '^  time +2.657 ms +2.657 ms' out
	exits 0 kbundle rerun --json "$OLD" -p "$PUB" -o attested
	holds out '.verdict == "reproduced" and .ratio == 1 and .correctness == "unchecked" and (.interval | length) == 2'
	id=$(jq -r .attestation.id out)
	exits 0 kbundle verify attested --id "$id"
	has out "recomputed as reproduced, for $(id_of "$OLD")"
	# The reviewer's own key is not used unless it is asked for.
	exits 1 kbundle verify attested -p minisign.pub
	exits 0 kbundle show attested
	has out "rerun of     $(id_of "$OLD")"
	exits 0 kbundle rerun attested --id "$id" -o again
	exits 3 kbundle verify again
}

test_rerun_executes_nothing_that_nobody_vouches_for() {
	lines_repo repo 1 1 1
	change repo ".command.build = [\"touch\", \"$PWD/executed\"]"
	b=$(bundle repo --no-sandbox)
	rm executed
	refuses 3 'its code was not run' kbundle rerun "$b" --no-sandbox
	exits 1 kbundle rerun "$b" --no-sandbox --id "$(id_of "$OLD")"
	[ ! -e executed ]
	exits 0 kbundle rerun "$b" --no-sandbox -p "$PUB"
	[ -e executed ]
}

run_tests
