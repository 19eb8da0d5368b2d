#!/usr/bin/env bash
# The figures that papers print: rates, plots against size, and claims of a time, a rate, the best case or every case.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/paper.sh
. "$TOP/tests/paper.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

# "ours" takes n us, and so has 100, 200 and 400 TFLOP/s at n = 10, 20 and 40, and 1000 GB/s at each.
WORK='.workload = {flops: "1e7 * n**2", bytes: "1e6 * n"} | .protocol.launches = 3 | del(.matrix.implementations.same)'
export CLAIMS='[
	{label: "Peak", implementation: "ours", atLeast: "390 TFLOP/s", over: "best"},
	{label: "Mean", implementation: "ours", atLeast: 0.19, unit: "PFLOPS"},
	{label: "Floor", implementation: "ours", atLeast: "990 GB/s", over: "every"},
	{label: "Slowest", implementation: "ours", atMost: "41 µs", over: "every"},
	{label: "Fastest", implementation: "ours", atMost: "0.0101ms", over: "best"},
	{label: "Up to", implementation: "ours", baseline: "base", atLeast: 1.8, over: "best"}]'

fixtures() {
	paper_repo "$WORK"
	bundle repo --mount "$PACE" --device cpu
	cp "$(collect bundles "$CLAIMS")" "$PAPER"
}

# usage: timed_repo JQ_EXPRESSION SHELL_EXPRESSION
# Its time in ns is the expression, in which $n and $m are axes, $i is the implementation and $l the launch.
timed_repo() {
	mkdir -p repo
	echo "i=\$1 n=\$2 m=\$3 l=\$KBUNDLE_LAUNCH; echo \$(($2))" >repo/bench.sh
	echo '{"name": "w", "sources": ["bench.sh"], "protocol": {"launches": 3},
		"command": {"run": ["sh", "bench.sh", "{implementation}", "{n}"], "unit": "ns"}}' >repo/kbundle.json
	change repo "$1"
}

# usage: plots BUNDLE...
# Leaves in the file found what the browser draws of each plot.
plots() {
	needs chromium-headless-shell
	kbundle report "$@" -o page.html --force
	cp "$TOOLS/plots.html" .
	chromium-headless-shell --no-sandbox --disable-gpu --disable-background-networking --user-data-dir="$PWD/profile" \
		--allow-file-access-from-files --dump-dom "file://$PWD/plots.html" 2>browser.log |
		sed -n 's/^found //p' | base64 -d >found
	holds found '.overflow == 0 and .active == 0 and .labelsThatTouch == 0'
}

test_every_view_makes_its_rates_from_the_one_time() {
	# The launches' geometric mean is 200 us, and the median of all samples 100.
	lines_repo repo '100 100 100' '100 100 100' '800 800 800'
	change repo '.workload = {axes: {n: 1000}, flops: "2 * n**3", bytes: "-12 * -n * n"}'
	b=$(bundle repo)
	follows_schemas "$b"
	exits 0 kbundle show "$b"
	has out "10.00 TFLOP/s on the CPU, by the author's count of operations: 2 * n**3 = 2000000000" '60.00 GB/s'
	exits 0 kbundle list "$b"
	has out '10.00 TFLOP/s, 60.00 GB/s'
	for view in show list; do
		exits 0 kbundle $view --json "$b"
		holds out '(.flopsPerSecond / 1e6 | round) == 1e7 and (.bytesPerSecond | round) == 6e10'
	done
	exits 0 kbundle export "$b"
	has out ',launches,overrides,tflop_per_s,gb_per_s,' ",3,,10,60,2 * n**3,'-12 * -n * n,"
	exits 0 kbundle report "$b" -o page.html
	has page.html '<small class=rate>10.00 TFLOP/s</small><small class=rate>60.00 GB/s' '2 * n**3'
	member "$(kbundle collect "$b" -s "$KEY")" data/results.csv >table
	equal "$(awk -F , '{ print NF }' table | xargs)" '20 20'
}

test_a_run_that_failed_or_states_no_work_has_no_rate() {
	timed_repo '.workload.flops = "n + 1" | .matrix = {axes: {n: [0, 7]}, implementations: {a: {}}}' '1000 / n'
	exits 1 bundle repo
	exits 0 kbundle list --json bundles
	holds out 'has("flopsPerSecond") == (.status == "passed") and (has("bytesPerSecond") | not)'
	equal "$(jq -r .status out | sort | xargs)" 'passed runtime_error'
}

test_the_count_of_operations_is_that_of_the_packed_spec() {
	for lie in '.workload.flops = "2e7 * n**2"' 'del(.workload.bytes)'; do
		untar "$RUNS"/sweep-ours-n10-* bag
		edit bag/data/bundle.json "$lie"
		equal "$("$BUILD/tests/probe" restate <<<bag)" 'done'
		resign bag
		refuses 1 'kbundle.json: gives workload.' kbundle show bag
	done
}

test_a_noisy_run_says_so_beside_its_evidence_level() {
	timed_repo '.matrix = {axes: {n: [1, 100]}, implementations: {a: {}}}' '1000 + n * l'
	exits 0 bundle repo
	equal "$(grep -c 'too noisy' err)" 1
	noisy=$(echo bundles/*-n100-*) words='too noisy for its margin of 5%'
	for view in show list 'cite --format zenodo'; do
		# shellcheck disable=SC2086 # several words
		kbundle $view "$noisy" >loud
		# shellcheck disable=SC2086
		kbundle $view bundles/*-n1-* >quiet
		has loud "$words"
		lacks quiet noisy
	done
	exits 0 kbundle list --json bundles
	holds out '.evidence == "reproducible" and .tooNoisy == (.name == "w-a-n100")'
	equal "$(kbundle export bundles | sed 's/.*,//' | xargs)" 'too_noisy false true'
	paper=$(kbundle collect bundles -s "$KEY")
	exits 0 kbundle show "$paper"
	has out 'reproducible (collection), but has 1 of 2 runs too noisy' 'their margin: w-a-n100'
	exits 0 kbundle report "$paper" -o page.html
	has page.html "<small class=unsure>$words" "(measured run), but $words"
	exits 0 kbundle list "$(bundle repo --only '*n100' --launches 2)"
	has out 'reproducible, too few launches to tell its noise'
}

test_each_kind_of_claim_is_stated_stored_and_judged() {
	exits 0 kbundle show "$PAPER"
	has out 'ours reaches up to 390 TFLOP/s, in the best of 3 cases, on the CPU ' "count of operations: 1e7 * n**2" \
		'Peak: paper 400.0 TFLOP/s (387.9 to 406.8) at best, with n=40; claimed up to 390 TFLOP/s in the best of 3' \
		'Mean: paper 0.2000 PFLOP/s (0.1967 to 0.2034)' 'at least 0.19 PFLOP/s as a geometric mean over 3 cases' \
		'ours takes at most 41 us, in every one of 3 cases' 'threshold 43.05 us with the margin of 5%' \
		'ours takes as little as 0.0101 ms' 'ours is up to 1.8 times as fast as base, in the best of 3 cases'
	exits 0 kbundle verify --json -p "$PUB" "$PAPER"
	holds out '[.claims[] | [.kind, .over, .unit, .atLeast, .atMost]] == [["flops", "best", "TFLOP/s", 390, null],
		["flops", "geomean", "PFLOP/s", 0.19, null], ["bytes", "every", "GB/s", 990, null], ["time", "every", "us", null, 41],
		["time", "best", "ms", null, 0.0101], ["speedup", "best", null, 1.8, null]] and .claims[2].work == ["1e6 * n"]'
	exits 0 kbundle cite --format appendix "$PAPER"
	has out 'We measured 400.0 TFLOP/s'
	usual_pace
	review 0 -o held --json
	holds out 'all(.claims[]; .outcome == "holds")'
	pace ours 1200 1210 1190
	review 4 -o failed --json
	holds out 'all(.claims[]; .outcome == "fails")'
	for file in "$PAPER" failed/*.tar; do
		untar "$file" bag
		holds bag/data/bundle.json '.requires == ["claim-kinds"]'
		python3 "$TOOLS/schemas.py" bundle "$TOP/doc/collection.schema.json" bag
	done
	exits 0 kbundle report failed -o page.html
	has page.html 'here 333.3 TFLOP/s' 'claimed 41.00 us'
	pace ours 1000 1000 1000 wrong
	review 1 --claim Peak --no-sandbox
	has out 'Peak: paper 400.0 TFLOP/s, fails; sweep-ours-n40-rerun ended in'
	lacks out sweep-base
}

test_the_best_and_the_worst_case_have_the_intervals_of_scipy() {
	timed_repo '.matrix = {axes: {n: [1, 2, 3]}, implementations: {"1": {}, "2": {}}} | .protocol.launches = 4' \
		'(i == 1 ? 100000 : 150000 + 20000 * n) + (l * l * 37 + n * l * 911 * i) % 2900'
	bundle repo
	exits 0 kbundle verify --json -p "$PUB" "$(collect bundles '["best", "every"] |
		map({label: ., implementation: "1", baseline: "2", atLeast: 1.6, over: .})')"
	runs=()
	for n in 1 2 3; do runs+=(bundles/w-{1,2}-n"$n"-*); done
	python3 "$TOOLS/extremes.py" "${runs[@]}" >expected
	holds out "[[.claims[].stored | .value, .interval[]], $(cat expected)] | transpose |
		length == 6 and all(.[]; .[0] / .[1] - 1 | fabs < 1e-7)"
	refuses 1 'claims at least 1.8, but the samples give 1.701, with n=1' \
		collect bundles '[{label: "T", implementation: "1", baseline: "2", atLeast: 1.8, over: "every"}]'
}

test_a_claim_that_makes_no_sense_or_is_false_is_refused() {
	while IFS='|' read -r status claim message; do
		refuses "$status" "$message" collect "$RUNS" "[{label: \"T\", implementation: \"ours\", $claim}]"
	done <<-'END'
		1|atLeast: "300 TFLOP/s"|T: claims at least 300 TFLOP/s, but the samples give 200.007
		1|atMost: "39 us", over: "every"|claims at most 39 us, but the samples give 39.9987, with n=40
		2|atLeast: 2|"baseline" is missing
		2|baseline: "base"|give either "atLeast"
		2|atLeast: "1 GB/s", atMost: 4|give either "atLeast"
		2|atLeast: "40 us"|a time is claimed with "atMost"
		2|atMost: 2, baseline: "base"|"atMost" takes a time
		2|atMost: "2 GB/s"|"atMost" takes a time
		2|atLeast: "1 GB/s", baseline: "base"|has no "baseline"
		2|atLeast: "1 Gb/s"|the unit "Gb/s" is unknown
		2|atLeast: "1,5 GB/s"|expected a number such as 1.8
		2|atLeast: "1.8x", baseline: "base"|expected a number such as 1.8
		2|atLeast: "1 GB/s", unit: "GB/s"|expected a number without quotes
		2|atLeast: "-1 GB/s"|atLeast
		2|atLeast: 0.5, baseline: "base", fastP: 1, over: "best"|remove "over"
		2|atLeast: 1, baseline: "base", over: "max"|every
	END
	lines_repo plain 1 1 1
	refuses 2 'states no "flops"; add that to the spec' \
		collect "$(bundle plain 2>/dev/null)" '[{label: "T", implementation: "bench", atLeast: "1 FLOP/s"}]'
}

test_what_a_claim_stores_follows_from_the_members() {
	while IFS='|' read -r status lie message; do
		untar "$PAPER" bag
		edit bag/data/bundle.json "$lie"
		resign bag
		refuses "$status" "$message" kbundle show bag
	done <<-'END'
		1|del(.requires)|"requires" lacks "claim-kinds"
		1|.claims = []|"requires" has more
		2|.requires += ["later"]|requires "later"
		1|.claims[0].work = ["n"]|"work" does not follow
		1|.claims[0].hardware = "NVIDIA H200"|"hardware" does not follow
		1|.claims[0].cases = [[5]]|"cases" does not follow
		1|.claims[0].unit = "GFLOP/s"|the "value" is stated as
		1|.claims[0].over = "every"|claims at least 390
	END
	described "$(collect "$RUNS" '[{label: "T", implementation: "ours", baseline: "base", atLeast: 1, over: "geomean"}]')" \
		'has("requires") | not'
}

test_a_time_or_a_rate_is_judged_only_on_its_device_and_with_its_protocol() {
	machine "$SXM"
	paper_repo "$WORK | .matrix.axes.n = [10, 40]"
	bundle repo --mount "$PACE" --device cuda
	refuses 2 'is claimed for one device' collect bundles "$CLAIMS" "$RUNS"
	PAPER=$(collect bundles "$CLAIMS | [.[0], .[5]]")
	machine "$PCIE"
	review 7 --any-hardware -o other
	has out 'at best, with n=40, not-comparable; on other hardware' 'on NVIDIA H100 80GB HBM3' ', holds; on other hardware'
	for given in "$PAPER other" other; do
		# shellcheck disable=SC2086 # one path or two
		kbundle report $given -o page.html --force
		sed -n 's/.*\(<section class="card lead">.*\) runs.*of them rerun.*/\1/p' page.html >lead
		has lead 'timed on<dd>NVIDIA H100 80GB HBM3, 132 SMs' 'rerun on<dd>NVIDIA H100 PCIe, 114 SMs' \
			'>not-comparable</span> <b>Peak:' '>holds</span> <b>Up to:'
	done
	plots "$PAPER" other
	holds found '[.plots[].machine | split(";")[0]] == ["Timed on NVIDIA H100 80GB HBM3", "Rerun on NVIDIA H100 PCIe"]'
	untar other/*.tar bag
	edit bag/data/bundle.json '.claims[0].outcome = "holds"'
	resign bag
	refuses 1 'the reruns give "not-comparable"' kbundle show bag
	pace ours 1000 1000 1000 wrong
	review 1 --any-hardware --claim Peak --json
	holds out '.claims[0].outcome == "not-comparable"'
}

test_fewer_samples_leave_a_time_not_comparable() {
	example softmax '.workload.axes = {rows: 2, columns: 8} | .protocol += {launches: 3, warmup: 1, samples: 3} | del(.native.cpu.axes)'
	bundle softmax --device cpu
	paper=$(collect bundles '[{label: "T", implementation: "*", atMost: "10 s"}]')
	exits 7 kbundle rerun "$paper" -p "$PUB" --samples 2
	has out 'not-comparable; with another protocol'
}

test_a_plot_puts_each_run_at_its_size_and_rate() {
	plots "$PAPER"
	holds found '.plots | length == 1 and .[0].legend == ["base", "ours"] and .[0].looks == 2'
	holds found '.plots[0].figures | map(.heading | split(",")[0]) == ["TFLOP/s", "GB/s"] and .[0].size == "n (log scale)"
		and .[0].points == ["10 55", "20 110", "40 220", "10 100", "20 200", "40 400"]'
	lacks page.html 'Rerun on other hardware'
}

test_plots_follow_the_axes_and_leave_a_gap_for_a_failed_case() {
	timed_repo '.protocol.launches = 1 | .matrix = {axes: {n: [1, 2, 3], m: [1, 100], kind: [env.NASTY]},
		implementations: {a: {}}} | .command.run += ["{m}"]' 'n * m == 200 ? 1 / 0 : 1000 * n'
	exits 1 bundle repo
	change repo '.name = "square" | .matrix = {shapes: [[1, 10, 100][] | {n: ., m: .}], implementations: {a: {}}}'
	bundle repo
	change repo '.name = "layers" | .matrix.shapes = [{n: 1, m: 8}, {n: 1, m: 4}, {n: 3, m: 4}]'
	bundle repo
	change repo '.name = "text" | .matrix.shapes = [{n: 1, m: 1, model: env.NASTY}, {n: 1, m: 1, model: "b"}]'
	bundle repo
	plots bundles
	holds found '[.plots[] | [.title, (.figures[] | .heading, .size, .lines, (.points | length))]] == [
		["layers", "Time", "n × m", 0, 3], ["square", "Time (log scale)", "n = m (log scale)", 2, 3],
		["text, n=1 m=1", "Time", "model", 0, 2],
		["w, m=1 kind=\(env.NASTY)", "Time", "n", 2, 3], ["w, m=100 kind=\(env.NASTY)", "Time", "n", 0, 2]]'
	has page.html 'No timing: a at n=2 m=100 kind='
}

test_implementations_that_count_their_work_differently_are_plotted_by_time() {
	timed_repo '.protocol.launches = 1 | .workload.flops = "n" | .matrix = {axes: {n: [1, 2]}, implementations: {a: {}}}' '1000 * n'
	bundle repo
	change repo '.workload.flops = "2 * n" | .matrix.implementations = {b: {}}'
	bundle repo
	exits 0 kbundle report bundles -o page.html
	has page.html '<h4>Time</h4>'
	lacks page.html '<h4>TFLOP/s'
}

run_tests
