#!/usr/bin/env bash
# Reading what programs print: patterns, tables, JSON, and a program's own check.
# shellcheck disable=SC2016 # for jq and the inner shell
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# usage: printing JSON_OF_COMMAND_KEYS <OUTPUT
# A repository whose program prints OUTPUT, with @ as the launch's number.
printing() {
	rm -rf repo bundles
	mkdir repo
	cat >repo/printed
	echo 'sed "s/@/$KBUNDLE_LAUNCH/g" printed' >repo/bench.sh
	jq -n --argjson keys "$1" '{name: "b", sources: ["."], protocol: {launches: 3}, command: ({run: ["sh", "bench.sh"]} + $keys)}' \
		>repo/kbundle.json
	commit repo
}

# usage: cases BUNDLE...
# A line for each: its implementation, its axes and parameters, and its samples.
cases() {
	local file
	for file; do
		member "$file" data/bundle.json | jq -j '.implementation // "-", " ", (.workload | .axes + .parameters // {} | tojson), " "'
		member "$file" data/samples.json | jq -c '[.launches[].ns]'
	done
}

# usage: gives LINE...
gives() {
	exits 0 bundle repo
	mapfile -t made <out
	equal "$(cases "${made[@]}")" "$(printf '%s\n' "$@")"
}

# usage: rejected TEXT...
# The output cannot be read, or the spec is wrong.
rejected() {
	exits '1|2' bundle repo
	has err "$@"
}

SENTENCE='"format": "pattern", "unit": "us", "pattern": "(?<implementation>\\w+): size (?<n>\\d+) took (?<time>[0-9.e+-]+) us"'

sentences() {
	printing "{$SENTENCE${1-}}" <<-END
		Device 0: some GPU
		ours: size 64 took 1.00@ us
		torch: size 64 took 2.00@ us
		ours: size 128 took 3.00@ us
		ours: size 128 took 3.10@ us
		torch: size 128 took 6.00@ us
		All results match
	END
}

test_one_launch_reports_every_case_and_each_bundle_keeps_the_output() {
	sentences
	change repo '.workload.flops = "2 * n"'
	gives 'ours {"n":64} [[1000],[1001],[1002]]' 'torch {"n":64} [[2000],[2001],[2002]]' \
		'ours {"n":128} [[3000,3100],[3001,3101],[3002,3102]]' 'torch {"n":128} [[6000],[6001],[6002]]'
	equal "$(grep -c 'launch . of 3' err)" 3
	equal "$(member "${made[1]}" data/logs/launch-2-stdout.txt)" "$(sed s/@/1/ repo/printed)"
	described "${made[0]}" '.requires == ["program-output"] and .recipe.command.reported.implementation == "ours"'
	exits 0 kbundle verify -p "$PUB" bundles
	has out 'output unchecked'
	exits 0 kbundle show --json "${made[1]}"
	holds out '.flopsPerSecond * .timeNs / 1e9 | . > 127.9 and . < 128.1'
	exits 5 kbundle compare "${made[1]}" "${made[0]}"
	exits 0 kbundle rerun -p "$PUB" "${made[2]}" -o again
	equal "$(cases again/*)" "$(cases "${made[2]}")"
	follows_schemas "${made[@]}" again/*
}

test_too_few_launches_are_warned_of_once() {
	sentences
	exits 0 bundle repo --launches 1
	equal "$(grep -c 'fewer than three launches' err)" 1
}

test_a_collection_is_rerun_with_one_set_of_launches() {
	sentences
	bundle repo >/dev/null
	echo '{"title": "T", "claims": [{"label": "fast", "implementation": "ours", "baseline": "torch", "atLeast": 1.8}]}' >claims.json
	c=$(kbundle collect bundles --claims claims.json -s "$KEY" -o collected)
	exits 0 kbundle rerun -p "$PUB" "$c" -o again
	has out holds
	equal "$(grep -c 'launch . of 3' err)" 3
	exits 0 kbundle verify -p "$PUB" "$c"

	# A claim names no size that was not timed, and one that does all the same says so.
	edit claims.json '.claims[0] | .axes.n = [64, 128, 256]'
	refuses 2 'fast: ours was not timed at n=256' kbundle collect bundles --claims claims.json -s "$KEY" -o collected
	untar "$c" bag
	edit bag/data/bundle.json '.claims[0].axes.n = [64, 128, 256]'
	resign bag
	exits 0 kbundle verify -p "$PUB" bag
	has out 'ours was not timed at n=256'
}

test_a_claim_of_a_time_does_not_pass_over_a_case_that_was_skipped() {
	printf '%s\n' n,ours,torch 8,100,200 16,OOM,400 |
		printing '{"format": "csv", "columns": {"time": {"ours": "ours", "torch": "torch"}, "axes": ["n"]}}'
	exits 0 bundle repo
	has err 'the program skipped 1 case: ours, n 16'
	for over in best geomean every; do
		echo "{\"label\": \"T\", \"implementation\": \"ours\", \"atMost\": \"150 ns\", \"over\": \"$over\"}" >claims.json
		exits "$([ $over = best ] && echo 0 || echo 2)" kbundle collect bundles --claims claims.json -s "$KEY" -o collected
	done
	has err 'T: ours has no run at n=16, where torch has one'
	edit claims.json '.axes.n = [8, 16]'
	refuses 2 'T: ours was not timed at n=16' kbundle collect bundles --claims claims.json -s "$KEY" -o collected
	edit claims.json '.axes.n = 8'
	untar "$(kbundle collect bundles --claims claims.json -s "$KEY" -o collected)" bag
	edit bag/data/bundle.json 'del(.claims[0].axes)'
	resign bag
	exits 0 kbundle verify -p "$PUB" bag
	has out 'warning: ours has no run at n=16'
}

test_cases_of_one_program_do_not_narrow_each_others_interval() {
	local n interval='.claims[0].stored.interval | .[1] / .[0]'
	echo '{"title": "T", "claims": [{"label": "fast", "implementation": "ours", "baseline": "torch", "atLeast": 1.1}]}' >claims.json
	# A slow launch slows every size alike, so eight sizes say no more than one.
	for sizes in 1 8; do
		for n in $(seq $sizes); do
			printf '%s\n' "ours: size $n took 1.0@0 us" "torch: size $n took 2.000 us"
		done | printing "{$SENTENCE}"
		bundle repo >/dev/null
		kbundle show --json "$(kbundle collect bundles --claims claims.json -s "$KEY" -o collected)" >$sizes.json
	done
	holds 8.json "$interval | . > 1.01 and . >= $(jq "$interval" 1.json) * 0.999"
}

test_a_stored_case_cannot_be_passed_off_as_another() {
	sentences
	b=$(bundle repo | sed -n 1p)
	for lie in '.recipe.command.reported.axes.n = "128"' '.recipe.command.reported.implementation = "torch"' \
		'.recipe.command.unit = "ns"' '.recipe.command.pattern = "(?<implementation>o)(?<n>.)(?<time>1)"' '.requires = []' \
		'.recipe.command.passed = "All"' '.workload.axes.n = 128'; do
		untar "$b" bag
		edit bag/data/bundle.json "$lie"
		resign bag
		exits 1 kbundle verify -p "$PUB" bag
	done
}

test_output_as_programs_really_print_it_reads_the_same() {
	printf '\xef\xbb\xbf\033[1;32mours\033[0m: size 64 took 1.5e0\xc2\xa0us\r\n\xff\x00 50%%\rours: size 0128 took 2.500 us' | printing "{$SENTENCE}"
	gives 'ours {"n":64} [[1500],[1500],[1500]]' 'ours {"n":128} [[2500],[2500],[2500]]'
}

test_a_heading_holds_for_the_lines_after_it() {
	printf '%s\n' '== 64 fp16' 'a 1.000' 'b 2.000' '== 128 fp16' 'a 3.000' |
		printing '{"format": "pattern", "unit": "us", "pattern": "== (?<n>\\d+) (?<dtype>\\w+)|^(?<implementation>\\w) (?<time>\\S+)"}'
	gives 'a {"n":64,"dtype":"fp16"} [[1000],[1000],[1000]]' 'b {"n":64,"dtype":"fp16"} [[2000],[2000],[2000]]' \
		'a {"n":128,"dtype":"fp16"} [[3000],[3000],[3000]]'
}

test_a_rate_becomes_a_time_through_the_stated_work() {
	echo 'n 100: 2.000 GFLOPS' | printing '{"format": "pattern", "unit": "GFLOP/s", "pattern": "n (?<n>\\d+): (?<rate>\\S+)"}'
	refuses 2 'fill in "flops" in "workload"' bundle repo
	change repo '.workload.flops = "2 * n * n"'
	gives '- {"n":100} [[10000],[10000],[10000]]'
	exits 0 kbundle show "${made[0]}"
	has out "each time is the workload's flops over that"
}

test_when_nothing_matches_the_closest_lines_are_shown() {
	sentences
	sed -i 's/took/needed/' repo/printed
	commit repo
	rejected 'nothing matches "pattern"' 'closest, line 2: ours: size 64 needed' 'where that line has "needed'
	equal "$(member bundles/*.tar data/logs/launch-1-stdout.txt | head -n 1)" 'Device 0: some GPU'

	sentences
	echo 'sh bench.sh >&2' >repo/quiet.sh
	change repo '.command.run[1] = "quiet.sh"'
	rejected 'the times are on standard error' '["sh", "-c", "\"$@\" 2>&1", "sh", followed by'
	change repo '.command.run = ["sh", "-c", "\"$@\" 2>&1", "sh"] + .command.run'
	exits 0 bundle repo
}

test_slips_in_a_pattern_are_named() {
	sentences
	change repo '.command.build = ["false"]'
	for slip in '"(?<time>[0-9"|missing terminating ]' '"(?<ms>\\d+)"|name one group "time"' '"(?<rate>\\d+)"|"unit" must be one such as TFLOP/s'; do
		change repo ".command.pattern = ${slip%%|*}"
		exits 2 bundle repo
		has err "${slip#*|}"
		lacks err building
	done
	change repo 'del(.command.pattern)'
	refuses 2 'kbundle init --sample FILE proposes one' bundle repo
	sh -c 'cd repo && KBUNDLE_LAUNCH=0 sh bench.sh' >sample
	kbundle init repo --sample sample
	change repo 'del(.command.build)'
	exits 0 bundle repo
	has err '4 timed'

	sentences
	change repo '.command.build = ["false"] | .workload.flops = "2 * m"'
	rejected 'workload: flops: there is no axis "m"; the workload has n'
	lacks err building
	change repo 'del(.workload) | .flops = "2 * n"'
	refuses 2 'unknown key "flops"; did you mean it within "workload"?' bundle repo
	change repo 'del(.flops, .command.format) | .workload.flops = "2 * n"'
	refuses 2 'the format lines has no use for "pattern"' bundle repo
	sentences
	change repo '.command.pattern |= sub("size"; "Size")'
	rejected 'closest, line 2: ours: size 64' 'where that line has "size 64'
	change repo '.command.pattern = "size (?<n>\\d+) took (?<time>\\S+)"'
	exits 0 bundle repo
	has err 'n 64: 2 figures that differ by a factor of 2.0 or more are pooled'

	sentences
	change repo '.command.unit = "ns"'
	exits 0 bundle repo
	has err 'the program prints us after the figure, but it is read as ns'
	echo 'took 1.5 us at 10@ MHz' | printing '{"format": "pattern", "unit": "us", "pattern": "took (?<time>\\S+) us at (?<clock>\\d+)"}'
	rejected 'a measured figure cannot be an axis'
	echo 'took 0.002 ms' | printing '{"format": "pattern", "unit": "ms", "pattern": "took (?<time>\\S+)"}'
	exits 0 bundle repo
	has err 'the last digit that the program prints is 50% of the time' 'add "resolutionNs": 1000 to "protocol"'
	change repo '.protocol.resolutionNs = 1000'
	exits 0 bundle repo
	lacks err 'last digit'
	head -c 3000 /dev/zero | tr '\0' a | printing '{"format": "pattern", "pattern": "(a+)+\\d(?<time>\\d)"}'
	rejected 'the pattern takes too long'
}

test_a_case_that_is_missing_from_a_launch_fails_alone() {
	sentences
	echo 'sed "s/@/0/" printed | sed "$((KBUNDLE_LAUNCH == 1 ? 3 : 1))d"' >repo/bench.sh
	commit repo
	exits 1 bundle repo
	has err 'torch, n 64: was timed in 2 of 3 launches' '3 timed, 1 packed as failed'
}

test_a_program_that_checks_itself_is_shown_as_doing_so() {
	sentences ', "passed": "All results match", "failed": "Mismatch"'
	b=$(bundle repo | sed -n 1p)
	exits 0 kbundle show "$b"
	has out "author's own program"
	exits 0 kbundle show --json "$b"
	holds out '.selfChecked'
	exits 0 kbundle rerun -p "$PUB" "$b"

	echo '[ $KBUNDLE_LAUNCH != 2 ] || echo "Mismatch at 7" >&2' >>repo/bench.sh
	commit repo
	exits 1 bundle repo
	has err "the program's own check failed: Mismatch at 7"
	described "$(tail -n 1 out)" '.status == "incorrect_numerical"'
	sentences ', "passed": "All outputs match"'
	rejected 'nothing matches "passed"' 'closest, line 7: All results match'
	change repo '.command.passed = "(ok)?"'
	rejected 'matches even if the program prints nothing'
	change repo 'del(.command.passed) | .command.failed = "Mismatch"'
	exits 0 bundle repo
	has err 'output unchecked'
}

test_words_of_success_that_their_line_denies_are_a_failure() {
	while read -r -u 3 status line; do
		printf '%s\n' 'results match' "$line" 'took 1000' |
			printing '{"format": "pattern", "pattern": "took (?<time>\\d+)", "passed": "results match|PASS"}'
		exits "$status" bundle repo --launches 1
		[ "$status" = 0 ] || has err "own check failed: $line"
	done 3<<-'END'
		1 All results match: False (n=8)
		1 results match? no.
		1 results match = 0
		1 Not all results match
		1 results match (atol=1e-3): False
		1 results match within 1e-3: tensor(False, device=0)
		1 | results match | ✗ |
		1 results match: skipped
		1 results match: 5/8
		1 5 of 8 results match
		1 0 results match
		1 PASS: False
		0 results match: True
		0 results match: no errors
		0 results match: 0.001
		0 results match, max error: 0
		0 8/8 results match, and results match: 18/18
		0 results match: 0 of 1024 elements differ
		0 [1/8] results match
		0 kernel 0 PASS causal: False
		0 knot results match for causal=False
	END
}

test_a_table_is_read_by_its_header_from_a_file_that_is_fresh_in_each_launch() {
	printing '{"format": "csv", "output": "data/all.csv", "where": {"unit": "ms"},
		"columns": {"time": "ms", "implementation": "provider", "axes": {"n": "size, rows", "config": "config"}}}' <<-END
			provider,"size, rows",config,unit,ms
			ours,64.0,"{""a"": 1}",ms,0.00100@
			ours,64,"{""a"": 1}",MB,7
			torch,64,"{""a"": 1}",ms,nan

			torch,128,,ms,2e-3
		END
	mkdir repo/data
	printf '%s\n' 'provider,"size, rows",config,unit,ms' 'stale,1,,ms,1' >repo/data/all.csv
	echo 'sed "s/@/$KBUNDLE_LAUNCH/g" printed >>data/all.csv; echo done' >repo/bench.sh
	commit repo
	gives 'ours {"n":64,"config":"{\"a\": 1}"} [[1000],[1001],[1002]]' 'torch {"n":128} [[2000],[2000],[2000]]'
	has err 'the program skipped 1 case'
	equal "$(member "${made[0]}" data/logs/launch-3-all.csv | sed -n 2p)" 'ours,64.0,"{""a"": 1}",ms,0.001002'
	follows_schemas "${made[@]}"
	change repo '.command.columns.time = "msec" | .command.unit = "ms"'
	rejected 'has no column "msec"; the line closest to a header is: provider,'
	change repo '.command.columns.time = "ms" | .command.where.unit = "s"'
	rejected 'no row has the values of "where"'
	change repo '.command.output = "other.csv"'
	rejected 'the program did not write its output'
}

test_a_table_may_have_a_column_for_each_implementation_and_any_usual_separator() {
	for separator in ',' ';' $'\t' ' | '; do
		printf '%s\n' 'Starting' 'n,ours_us,torch_us' '---,---,---' '64,1.000,2.000' 'Done, bye' | sed "s/,/$separator/g" |
			printing '{"format": "csv", "columns": {"time": {"ours": "ours_us", "torch": "torch_us"}, "axes": ["n"]}}'
		gives 'ours {"n":64} [[1000],[1000],[1000]]' 'torch {"n":64} [[2000],[2000],[2000]]'
	done
	printf '%s\n' 'n,us' '64,1,500' | printing '{"format": "csv", "columns": {"time": "us"}}'
	rejected 'line 2: has 3 fields, but the header has 2'
}

test_an_aligned_table_is_read_among_sentences_and_no_column_shifts() {
	keys='{"format": "csv", "unit": "us", "columns": {"time": {"ours": "ours (us)", "torch": "torch (us)"}, "axes": ["n"]}}'
	printing "$keys" <<-END
		Timing 2 kernels
		   n  ours (us)  torch (us)
		  64      1.000       2.000
		Compiled 3 kernels
		 128 3.00000000         OOM
		1024      1.000       2.000  cached
		It took 5 s
	END
	gives 'ours {"n":64} [[1000],[1000],[1000]]' 'torch {"n":64} [[2000],[2000],[2000]]' 'ours {"n":128} [[3000],[3000],[3000]]'
	printf '%s\n' '     n  ours (us)  torch (us)' '0   64      1.000       2.000' | printing "$keys"
	gives 'ours {"n":64} [[1000],[1000],[1000]]' 'torch {"n":64} [[2000],[2000],[2000]]'
	printf '%s\n' 'n  ours (us)  torch (us)' '64  1.000  slow' | printing "$keys"
	rejected 'line 2: "slow" is not a number'
	printf '%s\n' 'n  ours (us)  torch (us)' '64  1.000  FAILED' '128  2.000  out of memory' | printing "$keys"
	exits 1 bundle repo
	has err 'torch, n 64: the program reports an error: FAILED' 'skipped 1 case: torch, n 128' '2 timed, 1 packed as failed'
	printf '%s\n' 'All in us' us 1.000 | printing '{"format": "csv", "columns": {"time": "us"}}'
	gives '- {} [[1000],[1000],[1000]]'
}

test_a_number_with_commas_is_read_whole_or_refused() {
	for printed in '1,234.5 ns|[[1235],[1235],[1235]]' '1,234,567 ns|[[1234567],[1234567],[1234567]]'; do
		echo "${printed%|*}" | printing '{"format": "pattern", "pattern": "(?<time>[0-9.,]+) ns"}'
		echo 'sleep 0.002' >>repo/bench.sh
		commit repo
		gives "- {} ${printed#*|}"
	done
	while IFS='|' read -r -u 3 printed pattern message; do
		echo "$printed" | printing "{\"format\": \"pattern\", \"pattern\": \"$pattern\"}"
		rejected "$message"
	done 3<<-'END'
		1,234 ns|(?<time>[0-9.,]+) ns|the comma of "1,234" may mark thousands or decimals
		1,5 ns|(?<time>[0-9.,]+) ns|"1,5" is not a number like 12.5
		1,234.5 ns|(?<time>[0-9.]+) ns|"234.5" is only a part of a number with a comma
		1,5 ns|(?<time>[0-9.]+) ns|"5" is only a part
		ns: 1,234.5|ns: (?<time>[0-9.]+)|"1" is only a part
	END
	echo '64,1234.0 ns' | printing '{"format": "pattern", "pattern": "(?<time>[0-9.]+) ns"}'
	gives '- {} [[1234],[1234],[1234]]'
}

test_a_figure_that_is_passed_over_for_its_unit_is_warned_of() {
	printf '%s\n' 'took 900 ns' 'took 1.500 us' 'waited 3 ms' | printing '{"format": "pattern", "pattern": "took (?<time>[0-9.]+) ns"}'
	gives '- {} [[900],[900],[900]]'
	has err 'passes over 1 figure only for not being in ns; let the group take the unit too, like (?<time>[0-9.]+ *\S+)'
	change repo '.command.pattern = "took (?<time>[0-9.]+ *\\S+)"'
	gives '- {} [[900,1500],[900,1500],[900,1500]]'
	lacks err 'passes over'
}

test_a_figure_is_read_without_its_spread_and_a_spread_alone_is_refused() {
	printf '%s\n' 'n,ns' '1,1.5 ± 0.1 us' '2,2.5 us +/- 90 ns' '3,350 (±6%)' | printing '{"format": "csv", "columns": {"time": "ns", "axes": ["n"]}}'
	gives '- {"n":1} [[1500],[1500],[1500]]' '- {"n":2} [[2500],[2500],[2500]]' '- {"n":3} [[350],[350],[350]]'
	for sign in '±' '+/- '; do
		echo "150 ${sign}10 ns" | printing '{"format": "pattern", "pattern": "(?<time>[0-9.]+) ns"}'
		rejected '"10" is the spread of the number before it'
	done
}

test_each_figure_of_a_table_is_read_in_its_own_unit() {
	printf '%s\n' 'n,value,in' '1,900,ns' '1,7,MB' '1,7,GB/s' '2,1.500, µs' |
		printing '{"format": "csv", "unit": "ms", "columns": {"time": "value", "unit": "in", "axes": ["n"]}}'
	gives '- {"n":1} [[900],[900],[900]]' '- {"n":2} [[1500],[1500],[1500]]'
	follows_schemas "${made[@]}"
	change repo '.command.columns.unit = "n"'
	rejected 'no row has a unit like ms in the column "n"'
	echo '{"a_us": 1.001, "b (ns)": 900, "c_GB/s": 2}' | printing '{"format": "json", "columns": {"time": {"a": "a_us", "b": "b (ns)"}}}'
	gives 'a {} [[1001],[1001],[1001]]' 'b {} [[900],[900],[900]]'
	change repo '.command.columns.time.c = "c_GB/s"'
	rejected '"c_GB/s" does not measure the same as us'
}

test_JSON_is_read_from_a_list_or_a_line_at_a_time() {
	printing '{"format": "json", "rows": "/out/runs", "unit": "us", "columns": {"time": "/stats/all", "implementation": "by", "axes": ["n"]}}' <<-END
		[INFO] starting
		{"out": {"runs": [
		  {"by": "ours", "n": 64, "stats": {"all": [1.001, 1.10@]}, "error": NaN},
		  {"by": "torch", "n": 64, "stats": {"all": [2.001]}}]}}
		bye
	END
	gives 'ours {"n":64} [[1001,1100],[1001,1101],[1001,1102]]' 'torch {"n":64} [[2001],[2001],[2001]]'
	change repo '.command.rows = "/runs"'
	rejected 'there are no rows at "/runs"' 'the keys there are out'
	change repo '.command.rows = "out"'
	refuses 2 'a JSON Pointer starts with a slash, like "/out"' bundle repo
	printf '%s\n' '{"gpu": "x"}' '{"n": 1, "ns": 500}' '{"n": 2, "ns": 700}' | printing '{"format": "json", "columns": {"time": "ns", "axes": ["n"]}}'
	gives '- {"n":1} [[500],[500],[500]]' '- {"n":2} [[700],[700],[700]]'
	change repo '.command.columns.time = "time_ns"'
	rejected 'no row has "time_ns"'
}

test_the_tables_of_perf_report_are_read() {
	printing '{"format": "perf-report", "unit": "GB/s", "columns": {"axes": ["size"]}}' <<-END
		vector-add-performance:
		     size  Triton (GB/s)  Torch (jit) (GB/s)
		0  4096.0          8.000               4.000
		1  8192.0         16.000                 NaN
	END
	change repo '.workload.bytes = "12 * size"'
	gives 'Triton {"size":4096} [[6144],[6144],[6144]]' 'Torch (jit) {"size":4096} [[12288],[12288],[12288]]' \
		'Triton {"size":8192} [[6144],[6144],[6144]]'
	change repo '.command.columns.axes = ["N"] | .workload.bytes = "12 * N"'
	rejected 'the closest header is:'
}

test_tables_of_perf_report_with_different_labels_are_not_read_in_one_unit() {
	printing '{"format": "perf-report", "unit": "us", "columns": {"axes": ["N"]}}' <<-END
		speed:
		     N  a (GB/s)
		0  8.0     500.0
		small:
		     N  a (Time (us))
		0  8.0          1.500
		memory:
		     N  a (MB)
		0  8.0     7.0
		large:
		     N  a (ms)
		0  8.0  0.0025
	END
	gives 'a {"N":8,"plot":"small"} [[1500],[1500],[1500]]' 'a {"N":8,"plot":"large"} [[2500],[2500],[2500]]'
	has err 'the table speed (GB/s) is left out' 'the table memory (MB) is left out'
	change repo '.command.unit = "TFLOP/s" | .workload.flops = "N"'
	rejected 'no table is labelled with a unit like TFLOP/s'
	sed -i 4,\$d repo/printed
	change repo '.command.unit = "ns"'
	gives 'a {"N":8} [[500],[500],[500]]'
	has err 'the program labels its figures GB/s, but they are read as ns'
	sed -i s,GB/s,MiB\ , repo/printed
	commit repo
	exits 0 bundle repo
	has err "the table's label names no unit of time, operations or bytes; check that its figures are in ns"
}

test_a_matrix_and_the_program_may_each_give_axes() {
	sentences
	echo 'grep "size $1 " printed | sed s/@/0/' >repo/bench.sh
	change repo '.matrix.axes.n = [64, 128] | .command.run += ["{n}"] | .protocol.launches = 1'
	gives 'ours {"n":64} [[1000]]' 'torch {"n":64} [[2000]]' 'ours {"n":128} [[3000,3100]]' 'torch {"n":128} [[6000]]'
	exits 0 kbundle verify -p "$PUB" bundles
	change repo '.command.run[2] = "64"'
	rejected 'the program reports n as 64, but the spec gives it as 128'
}

test_keys_that_a_format_does_not_use_are_refused() {
	sentences
	for slip in '.rows = "/a"|has no use for "rows"' '.format = "csv"|has no use for "pattern"' \
		'{run, format: "csv"}|name either the "time" or the "rate" column' '{run, format: "pytest-benchmark", unit: "ms"}|states its own units' \
		'{run, format: "csv", unit: "GB/s", columns: {time: "x"}}|write "rate" in place of "time"'; do
		jq ".command |= (${slip%%|*})" repo/kbundle.json >repo/bad.json
		refuses 2 "${slip#*|}" bundle repo/bad.json --allow-dirty
	done
}

run_tests
