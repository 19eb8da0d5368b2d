#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/paper.sh
. "$TOP/tests/paper.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

fixtures() {
	make_paper
}

launched() {
	awk '$3 == 0 { print $1 $2 }' "$PACE/log" | sort | xargs
}

test_claims_hold_and_one_attestation_says_so() {
	usual_pace
	pace base 1780 1790 1760 1795 1775
	review 0 -o attested
	has out 'Table 2: paper 1.82x, here 1.78x (1.76 to 1.80), holds' 'Figure 3: paper 1.82x, here 1.78x' \
		'9 reproduced; output passed; geometric mean ratio 0.9926'
	has err 'case 1 of 6'
	equal "$(ls -A attested)" "$(basename "$(tail -n 1 out)")"
	exits 0 kbundle verify attested --id "$(id_of attested/*)"
	has out "attestation of $(id_of "$PAPER")" 'here 1.78x (1.76 to 1.80), holds'
	untar attested/* bag
	python3 "$TOOLS/schemas.py" bundle "$TOP/doc/collection.schema.json" bag
	lacks bag "$SCRATCH/1"
	exits 0 kbundle unpack attested/* --members -o members
	follows_schemas members/sweep-ours-n10-*
	refuses 2 'rerun that collection' kbundle rerun attested/* --id "$(id_of attested/*)"
}

test_a_second_rerun_into_the_same_folder_says_at_once_why_it_cannot_start() {
	usual_pace
	pace same hang
	for first in '' '--part 6'; do
		rm -f "$PACE/log"
		# shellcheck disable=SC2086 # an option and its value
		"$BUILD/kbundle" rerun "$PAPER" -p "$PUB" --no-sandbox -o both $first >/dev/null 2>&1 &
		trap 'kill $!' EXIT
		await grep -qs ^same "$PACE/log"
		review 2 -o both
		has err "$([ -z "$first" ] && echo 'another rerun of it is' || echo 'jobs of an earlier rerun are') at work in both/"
		# Other settings have a checkpoint of their own, and parts work side by side.
		review 6 -o both --launches 2 --claim 'Table 2'
		review 0 -o both --part 3
		kill -KILL $!
		wait $! || true
		trap - EXIT
	done
	usual_pace
	review 0 -o both
	has err 'tasks were done before'
}

test_nothing_runs_unless_the_collection_is_vouched_for() {
	usual_pace
	exits 3 command kbundle rerun "$PAPER" --no-sandbox
	exits 3 command kbundle rerun "$PAPER" --no-sandbox --part 0 -o parts
	exits 1 command kbundle rerun "$PAPER" --no-sandbox --id "$(id_of "$RUNS"/sweep-ours-n10-*)"
	test ! -e "$PACE/log"
}

test_the_implementation_and_the_baseline_of_a_claim_alternate() {
	usual_pace
	review 0 --claim 'Table 2' --no-sandbox
	equal "$(cut -d ' ' -f 1-3 "$PACE/log" | xargs)" "$(for i in 0 1 2 3 4; do echo ours 20 $i base 20 $i; done | xargs)"
	lacks out 'Figure 3: paper'
	has out 'Figure 3: left out'
	review 2 --claim 'Table 9'
	has err 'the labels are "Table 2", "Figure 3"'
	refuses 2 'are for a collection' kbundle rerun "$RUNS"/sweep-ours-n10-* -p "$PUB" --claim 'Table 2'
}

test_the_exit_status_follows_the_claims_and_not_each_time() {
	usual_pace
	pace ours 2000 2020 1980 2010 1990
	pace base 3640 3660 3600 3670 3630
	review 0 --json
	holds out '.verdicts == {reproduced: 3, slower: 6} and .verdict != "reproduced" and all(.claims[]; .outcome == "holds")'
	pace base 3200 3220 3180 3210 3190
	review 4 --json -o failed
	holds out '[.claims[].outcome] == ["fails", "holds"]'
	pace base 3000 3900 3300 3700 3400
	review 6 --claim 'Table 2'
	has out 'inconclusive'
	usual_pace
	review 6 --launches 2 --claim 'Table 2'
	has out 'an interval needs at least three launches'

	untar failed/*.tar bag
	edit bag/data/bundle.json '.claims[0].outcome = "holds"'
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has out 'the stated outcome is false'
	untar failed/*.tar bag
	edit bag/data/subject/bundle.json '.claims[0].atLeast = 1'
	edit bag/data/bundle.json '.claims[0].outcome = "holds"'
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
}

test_a_wrong_output_fails_even_outside_the_claims() {
	usual_pace
	pace same 1004 1012 993 1001 998 wrong
	review 1 --json
	holds out '.correctness == "failed" and .verdicts.failed == 3 and all(.claims[]; .outcome == "holds")'
	pace ours 1000 1010 990 1005 995 wrong
	review 1 --claim 'Table 2'
	has out 'Table 2: paper 1.82x, fails; sweep-ours-n20'
}

test_a_score_is_counted_again() {
	PAPER=$(collect "$RUNS" '[{label: "fast_1", implementation: "ours", baseline: "base", fastP: 1, atLeast: 0.5, problems: 4}]')
	usual_pace
	review 0 --claim fast_1
	has out 'fast_1: paper 75.0%, here 75.0% (75.0 to 75.0), holds'
	pace base 500 501 502 503 504
	review 4 --claim fast_1
	has out 'here 0.0% (0.0 to 0.0), fails'
}

test_a_budget_stops_and_the_same_command_goes_on() {
	usual_pace
	review 2 --budget 0.001s -o review --no-sandbox
	has out 'Table 2: paper 1.82x, here 1.82x' 'not rerun; 2 of 3 cases still need a rerun of the implementation or' \
		'7 left to do' 'run the same command again to resume'
	equal "$(launched)" 'base20 ours20'
	exits 0 kbundle verify review --id "$(id_of review/*.tar)"
	rm "$PACE/log"
	review 0 -o review --no-sandbox
	has err '1 of 6 tasks were done before'
	has out '9 reproduced'
	equal "$(launched)" 'base10 base40 ours10 ours40 same10 same20 same40'
	equal "$(find review -mindepth 1 | wc -l)" 2
	review 2 --budget 90
	has err 'such as 90m'
}

test_a_killed_rerun_resumes() {
	usual_pace
	pace same hang
	kbundle rerun "$PAPER" -p "$PUB" --mount "$PACE" -o review --timeout 500 >first 2>&1 &
	await grep -q 'sweep-same-n10: on' first
	kill -KILL "$(pgrep -P $! kbundle)"
	wait || true
	usual_pace
	review 0 -o review
	has err '3 of 6 tasks were done before'
	has out '9 reproduced'
}

test_tasks_that_come_with_the_artifact_are_not_believed() {
	usual_pace
	review 0 --claim 'Table 2' -o theirs
	tar -cf - theirs | tar -xf - --transform s/theirs/mine/
	pace base 1000 1010 990 1005 995
	review 4 --claim 'Table 2' -o mine
	review 0 --claim 'Table 2' -o theirs
}

test_on_another_GPU_claims_are_judged_but_nothing_is_reproduced() {
	machine "$SXM"
	paper_repo '.matrix.axes.n = [10]'
	bundle repo --mount "$PACE" --device cuda
	PAPER=$(collect bundles '[{label: "T", implementation: "ours", baseline: "base", atLeast: 1.8}]')
	machine "$PCIE"
	review 7 --no-sandbox -o none
	has out 'timed on NVIDIA H100 80GB HBM3' 'and 2 more with the same error' '3 not run because their device is missing'
	test ! -e "$PACE/log"
	is_empty none
	review 0 --any-hardware -o review
	has out 'T: paper 1.82x, here 1.82x (1.80 to 1.84), holds; on other hardware' 'the hardware differs' '3 not-comparable'
	{
		cat out
		kbundle verify review --id "$(id_of review/*)"
		kbundle show review
		kbundle list "$PAPER" review
	} >said
	kbundle report "$PAPER" review -o page.html
	review 0 --any-hardware --json
	holds out '.otherHardware and .verdict == "not-comparable" and .ratio == null'
	lacks <(cat said out page.html) reproduced
	has page.html 'on other hardware'
	PAPER=$(kbundle collect bundles -s "$KEY" -o plain)
	review 7 --any-hardware
}

test_code_for_another_architecture_is_reported_before_any_compiling_and_can_be_rebuilt() {
	needs sandbox
	machine "$SXM"
	paper_repo '.matrix.axes.n = [10] | .sources += ["k.cu"] | .protocol.launches = 3 | def nvcc(flags): ["nvcc", "-c", "k.cu"] + flags;
		.matrix.implementations.ours.command.build = nvcc(["-arch=sm_80"]) |
		.matrix.implementations.base.command.build = nvcc(["-arch=compute_80", "-code=compute_80"]) |
		.matrix.implementations.same.command.build = nvcc(["-gencode", "arch=compute_90a,code=sm_90a"])'
	file repo/k.cu '__global__ void k() {}'
	commit repo
	bundle repo --mount "$PACE" --device cuda
	PAPER=$(collect bundles '[{label: "T", implementation: "ours", baseline: "base", atLeast: 1.8}]')
	refuses 2 "for another GPU than the author's" kbundle rerun bundles/*-same-* -p "$PUB" --rebuild-for-gpu
	machine 'gpu 148 10 0 1000 NVIDIA B200'
	exits 2 bash -c 'exec kbundle rerun "$@" 2>&1' - "$PAPER" -p "$PUB" --mount "$PACE" --any-hardware
	sed '/building with/,$d' out >before
	has before "is built for sm_90a, which cannot run on this GPU's sm_100; --rebuild-for-gpu"
	has out 'building with' 'holds' '1 could not be run'

	exits 7 kbundle rerun bundles/*-same-* -p "$PUB" --mount "$PACE" --rebuild-for-gpu -o again
	has out "built for: stored the author's architectures, new sm_100"
	described again/*.tar '.rebuiltFor == "sm_100" and (.architectures | sort) == ["compute_100", "sm_100"]'
	follows_schemas again/*.tar

	# Here only the built code can tell.
	file repo/Makefile 'all:' $'\tnvcc -c k.cu -gencode=arch=compute_80,code=sm_80'
	change repo '.sources += ["Makefile"] | .matrix.implementations.ours.command.build = ["make"]'
	exits 2 bundle repo --mount "$PACE" --device cuda --only ours
	has err "is built for sm_80, which cannot run on this GPU's sm_100"
}

test_a_throttled_GPU_makes_a_claim_inconclusive() {
	machine "$SXM"
	paper_repo '.matrix.axes.n = [10] | del(.matrix.implementations.same)'
	bundle repo --mount "$PACE" --device cuda
	PAPER=$(collect bundles '[{label: "T", implementation: "ours", baseline: "base", atLeast: 1.8}]')
	machine "$SXM" 'throttle 0 0x20'
	review 6
	has out 'inconclusive;' thermal
}

run_tests
