#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/paper.sh
. "$TOP/tests/paper.sh"

fixtures() {
	make_paper
}

CLAIM='{label: "T", implementation: "ours", baseline: "base", atLeast: 1.5}'

# usage: refused STATUS TEXT JQ_EXPRESSION [BUNDLES]
refused() {
	exits "$1" collect "${4-$RUNS}" "[$CLAIM | $3]"
	has err "$2"
	is_empty collected
}

# usage: lie TEXT JQ_EXPRESSION
lie() {
	untar "$PAPER" bag
	edit bag/data/bundle.json "$2"
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has <(cat out err) "$1"
}

test_a_collection_verifies_and_gives_back_its_members() {
	exits 0 kbundle verify "$PAPER" --id "$(id_of "$PAPER")"
	has out '9, each checked as a bundle' 'Table 2: paper 1.82x (1.80 to 1.84)'
	exits 3 kbundle verify "$PAPER"
	exits 1 kbundle verify "$PAPER" --id "$(id_of "$RUNS"/sweep-ours-n10-*)"
	exits 0 kbundle unpack "$PAPER" --members -o members
	diff -r members "$RUNS"
	zstd -q <"$PAPER" >paper.zst
	exits 0 kbundle unpack paper.zst -o bag
	exits 0 kbundle unpack bag --members -o again
	diff -r again "$RUNS"
	python3 -m bagit --validate --quiet bag
	python3 "$TOOLS/schemas.py" bundle "$TOP/doc/collection.schema.json" bag
	(cd bag && minisign -Vm tagmanifest-sha256.txt -p "$PUB")
	refuses 2 'collection' kbundle unpack "$RUNS"/sweep-ours-n10-* --members -o none
}

test_the_same_bundles_give_the_same_file_however_they_are_named() {
	mkdir mixed
	xz <"$(echo "$RUNS"/sweep-base-n10-*)" >mixed/a.tar.xz
	untar "$RUNS"/sweep-base-n20-* mixed/folder
	mapfile -t backwards < <(find "$RUNS" -type f | sort -r)
	cmp "$(kbundle collect mixed "${backwards[@]}" --claims "$FIXTURES/claims.json" -s "$KEY" -o one)" "$PAPER"
	cmp "$(kbundle collect "$PAPER" --claims "$FIXTURES/claims.json" -s "$KEY" -o two)" "$PAPER"
	untar "$PAPER" bag
	cmp "$(kbundle pack bag -s "$KEY" -o three)" "$PAPER"
}

test_members_may_have_other_keys_and_be_imported() {
	needs data
	cp "$TOP"/bundles/*.tar "$TOP"/bundles/kernelbench/*.tar .
	mkdir given
	mv ./*.tar given
	imported "$DATA"/nvbench/*.json >/dev/null
	mv bundles/* given
	exits 0 kbundle verify -p "$PUB" "$(kbundle collect given -s "$KEY" -o all)"
	exits 0 kbundle unpack all/* --members -o members
	diff -r members given
}

test_shared_sources_are_stored_once() {
	paper_repo '.sources += ["big", "small"] | .protocol.launches = 1 | .matrix = {axes: {n: [range(1; 7)]}}'
	mkdir repo/big repo/small
	head -c 5000000 /dev/urandom | split -b 1000000 - repo/big/
	head -c 600000 /dev/urandom | split -b 1000 - repo/small/
	commit repo
	bundle repo --mount "$PACE" >made
	one=$(stat -c %s "$(kbundle collect "$(head -n 1 made)" -s "$KEY" -o one)")
	six=$(stat -c %s "$(kbundle collect bundles -s "$KEY" -o six)")
	# 160 members may add 20 MB to their sources. Whole manifests alone would add 55 KB each here.
	(((six - one) / 5 < 25000 && one < 6500000)) || fail "$one and $six bytes"
	exits 0 kbundle unpack six/* --members -o members
	diff -r members bundles
}

test_speedups_agree_with_SciPy() {
	kbundle verify --json -p "$PUB" "$PAPER" >verified
	python3 "$TOOLS/speedup.py" "$RUNS"/sweep-{ours,base}-n20-* >expected
	python3 "$TOOLS/speedup.py" "$RUNS"/sweep-{ours,base}-n10-* "$RUNS"/sweep-{ours,base}-n20-* \
		"$RUNS"/sweep-{ours,base}-n40-* >>expected
	jq --slurpfile expected expected '[.claims[].stored | .value, .interval[]] as $found | $expected | flatten |
		[., $found] | transpose | map(.[0] / .[1] - 1 | fabs)' verified >errors
	holds errors 'length == 6 and max < 1e-6'
}

test_claims_pick_cases_by_axes_and_patterns() {
	exits 0 kbundle verify --json -p "$PUB" "$(collect "$RUNS" "[($CLAIM | .axes = {n: [10, 40]}),
		($CLAIM | .implementation = \"sweep-o*-n10\" | .baseline = \"*base-n10\"),
		($CLAIM | .workload = \"sw*\" | .device = \"*\")]")"
	described collected/* '[.claims[].cases | length] == [2, 1, 3] and .name == "sweep" and .authors == ["Example Lab"]'
	holds out '.claims[0].statement | test("ours is at least 1.5 times as fast as base, as a geometric mean over 2 cases")'
}

test_a_claim_that_the_samples_contradict_is_refused() {
	refused 1 'T: claims at least 1.83, but the samples give 1.82' '.atLeast = 1.83'
	refused 1 'the samples give 0.549' '.implementation = "base" | .baseline = "ours"'
	exits 0 collect "$RUNS" "[$CLAIM | .atLeast = 1.82]"
	lacks err warning
}

test_a_claim_with_a_slip_is_explained() {
	refused 2 'there is no "our" among base, ours, same' '.implementation = "our"'
	refused 2 'no member has that workload, device and axes' '.axes = {m: 20}'
	refused 2 'none has an axis "size"' '.axes = {size: 20}'
	refused 2 'write the value of "n" without quotes' '.axes = {n: "20"}'
	refused 2 'kbundle list shows all' '.axes = {n: 21}'
	lacks err 'quotes'
	refused 2 'are the same' '.baseline = "ours"'
	refused 2 'time one case' '.implementation = "*"'
	refused 2 'atleast' '.atleast = .atLeast'
	refused 2 'atLeast' '.atLeast = "1.5x"'
	refused 2 '"problems" goes with "fastP"' '.problems = 3'
	refused 2 'a score is a share' '.fastP = 1 | .atLeast = 30'
	cp -r "$RUNS" fewer
	rm fewer/sweep-base-n40-*
	refused 2 'has no run of the baseline "base" for n=40, to compare with sweep-ours-n40; run that case' . fewer
	echo damage >>fewer/sweep-base-n10-"$(id_of fewer/sweep-base-n10-* | cut -c 8-19)".tar
	refused 1 sweep-base-n10 '.axes = {n: 20}' fewer
}

test_a_claims_file_as_an_editor_saves_it_gives_the_same_collection() {
	sed 's/$/\r/' "$FIXTURES/claims.json" | iconv -t UTF-16 >claims.json
	cmp "$(kbundle collect "$RUNS" --claims claims.json -s "$KEY")" "$PAPER"
}

test_a_speedup_needs_comparable_sides_that_passed() {
	paper_repo '.matrix.axes.n = [10]'
	bundle repo --mount "$PACE" --only ours
	echo '{"statistic": "mean"}' >lucky.json
	bundle repo --mount "$PACE" --only base --protocol lucky.json
	refused 2 'are not comparable' . bundles
	rm bundles/*-base-*
	pace base 1820 1830 1800 1835 1815 wrong
	exits 1 bundle repo --mount "$PACE" --only base
	refused 1 'sweep-base-n10 ended in' . bundles
}

test_a_score_counts_failed_and_missing_problems_against_it() {
	paper_repo '.matrix.axes.n = [50]'
	cp -r "$RUNS" bundles
	pace ours 1000 1000 1000 1000 1000 wrong
	exits 1 bundle repo --mount "$PACE"
	exits 0 kbundle verify --json -p "$PUB" "$(collect bundles "[$CLAIM | .fastP = 1 | .atLeast = 0.3 |
		., (.problems = 10), (.fastP = 1.81)]")"
	holds out '[.claims[].stored] == [{value: 0.75, interval: [0.75, 0.75]}, {value: 0.3, interval: [0.3, 0.3]},
		{value: 0.75, interval: [0, 0.75]}]'
	rm -r collected
	refused 1 'the samples give 0' '.fastP = 2 | .atLeast = 0.1' bundles
	refused 1 'problems: the members have 4' '.fastP = 1 | .atLeast = 1 | .problems = 3' bundles
}

test_a_signed_lie_fails() {
	lie 'the samples give 1.82' '.claims[0].atLeast = 3'
	lie 'Table 2' '.claims[0].value *= 1.001'
	lie 'Table 2' 'del(.claims[0].low)'
	lie '"cases" does not follow' '.claims[1].cases |= .[:1]'
	lie '"margin" does not follow' '.claims[0].margin = 0.9'
	lie 'is really called' '.members[0].name = "sweep-other"'
	lie 'listed twice' '.members += .members[:1]'
	lie 'results.csv' '.members |= .[:-1]'
	lie 'member sweep-base-n10' '.members[0].signature = .members[1].signature'
	lie 'member sweep-base-n10' '.members[0].manifest = .members[1].manifest'
	lie 'is missing' '.members[0].id = "sha256:../bundle.json"'
	lie 'members' '.members = []'
	untar "$PAPER" bag
	sed -i '2s/,18200,/,19200,/' bag/data/results.csv
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has out 'results.csv: does not follow'
}

test_the_index_gives_back_a_member_with_stock_tools() {
	untar "$PAPER" bag
	has bag/data/README.txt index.txt
	sed -n '/^Member .*: sweep-same-n40$/,/^$/p' bag/data/index.txt >section
	while read -r stored name; do
		mkdir -p "own/$(dirname "$name")"
		cat "bag/$stored" >>"own/${name%, part *}"
	done < <(grep '^  ' section)
	exits 0 kbundle verify own --id "$(sed -n 2p section)"
	equal "$(sed -n 2p section)" "$(id_of "$RUNS"/sweep-same-n40-*)"
	sed -i '0,/bench.sh/s//other.sh/' bag/data/index.txt
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has out 'index.txt: does not follow'
}

test_the_index_writes_out_many_shared_sources_once() {
	lines_repo repo 1 1 1
	for n in $(seq 300); do echo "$n" >"repo/src/$n.h"; done
	commit repo
	bundle repo
	bundle repo --seed 2
	member "$(kbundle collect bundles -s "$KEY")" data/index.txt >index
	sed -n '/^Member 2/,$p' index >second
	has second 'and, as in member 1, the'
	equal "$(sed '/^Member 2/,$d' index | grep -c '\.h$')" 300
	equal "$(awk '/^  and, as in/ { sum += $7 } /^  data.* data\/sources/ { sum++ } END { print sum }' second)" 303
}

test_a_changed_or_lost_member_file_fails_even_if_signed_again() {
	local script samples file
	script=data/files/$(sha256sum <"$FIXTURES/repo/bench.sh" | cut -c 1-64)
	samples=data/metadata/$(member "$RUNS"/sweep-same-n40-* data/samples.json | sha256sum | cut -c 1-64)
	for file in "$script" "$samples"; do
		untar "$PAPER" bag
		echo ' ' >>"bag/$file" && test "$(wc -c <"bag/$file")" -gt 2
		exits 1 kbundle verify -p "$PUB" bag
		resign bag
		exits 1 kbundle verify -p "$PUB" bag
		has out 'is missing'
		exits 1 kbundle unpack bag --members -o members
		is_empty members
	done
}

test_the_other_commands_take_a_collection() {
	exits 0 kbundle show "$PAPER"
	has out 'Faster sweeps' 'ours is at least 1.8 times as fast as base, at n=20'
	exits 0 kbundle show --json "$PAPER" --only 'sweep-base-n20'
	holds out ".id == \"$(id_of "$RUNS"/sweep-base-n20-*)\" and .timing.medianNs == 36400"
	exits 0 kbundle doctor "$PAPER"
	has out 'the collection as a whole is ready to rerun'
	exits 0 kbundle compare --json "$PAPER" "$PAPER"
	equal "$(grep -c '"equivalent"' out)" 9
	exits 0 kbundle compare "$PAPER" "$RUNS"/sweep-base-n20-*
	example softmax '.protocol = {launches: 1, samples: 1, warmup: 0} | .matrix = {axes: {rows: [1, 2]}} | del(.native.cpu.axes)'
	bundle softmax --device cpu
	needs sandbox
	exits 0 kbundle rebuild -p "$PUB" "$(kbundle collect bundles -s "$KEY" -o built)"
	equal "$(grep -c 'building with' err)" 1
	has out identical
}

run_tests
