#!/usr/bin/env bash
# A claim that holds, and a run that is reproduced, mean what a reader takes them to mean.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# usage: pair_repo FOLDER
# "ours" takes 100 us and "base" 200. Where CUDA_DEVICE_ORDER is set, "ours" takes three times as long, or fails.
pair_repo() {
	mkdir -p "$1"
	cat >"$1/bench.sh" <<-'END'
		case $1:$CUDA_DEVICE_ORDER in
		ours:slow) echo 300 ;;
		ours:broken) exit 1 ;;
		ours:*) echo 100 ;;
		*) echo 200 ;;
		esac | tee timed.txt | grep .
	END
	cat >"$1/kbundle.json" <<-'END'
		{"name": "w", "sources": ["*.sh"], "protocol": {"launches": 3}, "matrix": {"implementations": {"ours": {}, "base": {}}},
		 "command": {"run": ["sh", "bench.sh", "{implementation}"], "unit": "us", "check": ["sh", "check.sh", "{implementation}"]}}
	END
	echo 'test -s timed.txt' | tee "$1/check.sh" >"$1/same.sh"
	commit "$1"
}

# usage: paper RUNS AT_LEAST
paper() {
	echo "[{\"label\": \"Table 1\", \"implementation\": \"ours\", \"baseline\": \"base\", \"atLeast\": $2}]" >claims.json
	kbundle collect "${@:3}" "$1" --claims claims.json -s "$KEY" -o papers
}

fixtures() {
	unset CUDA_DEVICE_ORDER
	pair_repo repo
	kbundle run repo -s "$KEY" -o runs
	cp "$(paper runs 1.9)" paper.tar
}

test_two_implementations_with_different_references_make_no_claim() {
	cp -r "$TOP/tests/kernels/two-references" repo
	chmod -R u+w repo
	commit repo
	exits 0 kbundle run repo -s "$KEY" -o runs
	refuses 2 'root-ours is checked against copy_reference.c, but root-base against reference.c' paper runs 2
	# The same name for other content is no better, and another name for the same content is no worse.
	change repo 'del(.matrix.implementations.ours.native.reference)'
	cp repo/copy_reference.c repo/reference.c
	exits 0 kbundle run repo --only ours --allow-dirty -s "$KEY" -o renamed
	refuses 2 'against another version of reference.c' paper renamed 2 runs/root-base*
	git -C repo checkout -q reference.c
	cp repo/reference.c repo/copy_reference.c
	change repo '.matrix.implementations.ours.native = {cpu: {files: ["honest.c"]}, reference: {files: ["copy_reference.c"]}}'
	exits 0 kbundle run repo --only ours -s "$KEY" -o same
	exits 0 paper same 0.001 runs/root-base*
}

test_two_programs_with_different_checks_make_no_claim_and_verify_fails_one() {
	pair_repo repo
	echo 'test -e timed.txt' >repo/lax.sh
	change repo '.matrix.implementations.ours.command.check = ["sh", "lax.sh", "ours"]'
	exits 0 kbundle run repo -s "$KEY" -o runs
	refuses 2 'w-ours is checked against sh lax.sh ours, but w-base against sh check.sh base' paper runs 1.9
	untar "$(kbundle collect runs -s "$KEY" -o bare)" bag
	edit bag/data/bundle.json ".claims = $(member "$FIXTURES/paper.tar" data/bundle.json | jq .claims)"
	resign bag
	refuses 1 'give both the same reference' kbundle show bag
}

test_the_claim_and_its_threshold_are_always_stated() {
	terms='claimed 1.9x, threshold 1.81x with the margin of 5%'
	exits 0 kbundle rerun "$FIXTURES/paper.tar" -p "$PUB" -o review
	has out "here 2.00x (2.00 to 2.00), holds; $terms"
	lacks out warning
	for view in verify show 'show --json' 'cite --format appendix'; do
		# shellcheck disable=SC2086 # several words
		exits '0|3' kbundle $view "$FIXTURES/paper.tar"
		has out "${terms%\%}"
	done
	exits 0 kbundle report "$FIXTURES/paper.tar" -o page.html
	has page.html "$terms"
}

test_a_slowdown_that_holds_comes_with_a_warning() {
	low='the threshold is under 1, so a slowdown would pass'
	exits 0 paper "$FIXTURES/runs" 0.05
	has err "warning: Table 1: $low"
	CUDA_DEVICE_ORDER=slow exits 0 kbundle rerun "$(cat out)" -p "$PUB" -o review
	has out "here 0.67x (0.67 to 0.67), holds; claimed 0.05x, threshold 0.04762x with the margin of 5%; warning: $low"
	exits 0 kbundle report papers review -o page.html
	has page.html "warning: $low"
	exits 0 kbundle run "$FIXTURES/repo" --margin 1 -s "$KEY" -o wide
	has err 'the margin is over 10%'
	CUDA_DEVICE_ORDER=slow exits 0 kbundle rerun "$(paper wide 1.2)" -p "$PUB"
	has out "threshold 0.6x with the margin of 100%; warning: the margin is over 10%, and $low"
}

test_a_claim_says_when_nothing_checked_the_output() {
	pair_repo repo
	change repo '.command.check = ["true"]'
	exits 0 kbundle run repo -s "$KEY" -o runs
	has err 'the check is vacuous: it passes before the program has run'
	exits 0 kbundle rerun "$(paper runs 1.9)" -p "$PUB"
	has out 'holds; claimed 1.9x, threshold 1.81x with the margin of 5%; output vacuous'
}

test_claims_that_only_leaves_out_are_named() {
	exits 0 kbundle rerun "$FIXTURES/paper.tar" -p "$PUB" --only ours
	has out 'Table 1: left out, so not judged: ours is at least 1.9 times as fast as base' 'no claim was judged'
	lacks out 'there are no claims'
	exits 0 kbundle rerun "$FIXTURES/paper.tar" -p "$PUB" --only ours --json
	holds out '.claims == [] and [.claimsLeftOut[].label] == ["Table 1"]'
	exits 0 kbundle rerun "$FIXTURES/paper.tar" -p "$PUB" --json
	holds out '.claimsLeftOut == []'
}

# usage: postdate ATTESTATION FOLDER
postdate() {
	untar "$1" "$2"
	edit "$2/data/bundle.json" '.observedAt = "2099-01-01T00:00:00Z"'
	equal "$("$BUILD/tests/probe" restate <<<"$2")" 'done'
	resign "$2"
}

test_the_authors_own_attestation_is_counted_apart_and_hides_nothing() {
	ours=$(echo "$FIXTURES"/runs/w-ours*)
	exits 0 kbundle rerun "$ours" -p "$PUB" -o anonymous
	exits 0 kbundle list "$ours" anonymous
	has out 'attested: 1 reproduced'
	# In the collection it is the author's, whatever its key.
	exits 0 kbundle list anonymous "$(paper "$FIXTURES/runs" 1.9 anonymous)"
	has out "attested: the author's own: 1 reproduced"
	postdate anonymous/*.tar own
	exits 0 kbundle show own
	has out "the author's own"
	with_own=$(paper "$FIXTURES/runs" 1.9 own)
	exits 0 kbundle show "$with_own"
	lacks out 2099-01-01
	exits 0 kbundle rerun "$with_own" -p "$PUB"
	has out '2 reproduced, 1 with nothing to rerun'
	exits 0 kbundle report "$with_own" -o alone.html
	has alone.html 'There is no independent rerun' "own reruns, counted apart: 1 reproduced"
	CUDA_DEVICE_ORDER=broken exits 1 kbundle rerun "$ours" -p "$PUB" -o reviewer
	exits 0 kbundle report "$with_own" reviewer -o page.html
	has page.html 'The reruns disagree about <a' '1 of them rerun: 1 failed.' 'class="badge bad">failed<' 2099-01-01
	exits 0 kbundle list "$with_own" reviewer
	has out "attested: they disagree: 1 failed; the author's own: 1 reproduced"
	exits 0 kbundle list --json --only ours "$with_own" reviewer
	holds out '[.attestations[] | [.verdict, .authorsOwn]] == [["failed", false], ["reproduced", true]]'
}

test_a_later_rerun_of_a_claim_does_not_replace_an_earlier_one() {
	CUDA_DEVICE_ORDER=slow exits 4 kbundle rerun "$FIXTURES/paper.tar" -p "$PUB" -o first
	exits 0 kbundle rerun "$FIXTURES/paper.tar" -p "$PUB" -s "$KEY" -o own
	exits 0 kbundle report "$FIXTURES/paper.tar" own -o own.html
	has own.html "author's own: holds"
	exits 0 kbundle rerun "$FIXTURES/paper.tar" -p "$PUB" -o second
	exits 0 kbundle report "$FIXTURES/paper.tar" first own second -o page.html
	has page.html 'The reruns disagree about the claims' '</h3><span class="badge bad">fails<'
	equal "$(grep -o 'rerun. Table 1\|), holds\|), fails' page.html | head -n 4 | xargs)" '), fails ), holds rerun. Table 1 ), holds'
}

test_a_rerun_cannot_widen_the_margin_or_any_other_setting() {
	exits 0 kbundle rerun "$FIXTURES"/runs/w-ours* -p "$PUB" -o again
	untar again/*.tar bag
	edit bag/data/bundle.json '.protocol.margin = 1'
	equal "$("$BUILD/tests/probe" restate <<<bag)" 'done'
	resign bag
	refuses 1 '"protocol" is not the same in the rerun' kbundle show bag
}

test_every_view_shows_the_time_that_ratios_are_made_from() {
	# The launches' geometric mean is 200 us, and the median of all samples 100.
	lines_repo repo '100 100 100' '100 100 100' '800 800 800'
	exits 0 bundle repo
	b=$(cat out)
	has err 'median 200.0 us'
	for view in show list "compare $b" "rerun -p $PUB" 'export --format latex'; do
		# shellcheck disable=SC2086 # several words
		exits '0|6' kbundle $view "$b"
		has out 200.0
		lacks out 'median 100'
	done
	exits '0|6' kbundle rerun -p "$PUB" "$(kbundle collect "$b" -s "$KEY" -o paper)"
	has out '200.0 us, here  200.0 us'
	exits 0 kbundle export "$b"
	has out ',median,200000,100000,'
	exits 0 kbundle show --json "$b"
	holds out '(.timeNs | round) == 200000 and .timing.medianNs == 100000'
}

run_tests
