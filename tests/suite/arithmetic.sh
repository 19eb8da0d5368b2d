#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_canonical_JSON_agrees_with_rfc8785() {
	python3 "$TOOLS/oracle.py" canonical "$BUILD/tests/probe"
}

test_the_t_quantile_agrees_with_SciPy() {
	python3 "$TOOLS/oracle.py" quantile "$BUILD/tests/probe"
}

test_sixteen_bit_floats_agree_with_numpy() {
	python3 "$TOOLS/oracle.py" halves "$BUILD/tests/probe"
}

test_eight_bit_floats_agree_with_those_of_CUDA() {
	needs nvcc
	nvcc -cudart none -I"$TOP/src/runner/native/harness" -o fp8 "$TOOLS/fp8.cc"
	exits 0 ./fp8
	has out '1566 values up to 448, 0 wrong' '1530 values up to 57344, 0 wrong'
}

test_statistics_agree_with_numpy() {
	local launches
	for launches in '7.001' '1.001 1.002' '5.001 9.774 3.1|2.5 80|4.444 4.445 17 0.013 6.5 1e3'; do
		IFS='|' read -ra launches <<<"$launches"
		lines_repo repo "${launches[@]}"
		untar "$(bundle repo)" bag
		python3 "$TOOLS/oracle.py" statistics bag
	done
}

test_the_interval_agrees_with_SciPy_for_unequal_sides() {
	lines_repo old '100 90 500' 104 '99 100'
	lines_repo new 103 120 95 '101 102 1' 111 99 108
	untar "$(bundle old)" a
	untar "$(bundle new)" b
	exits 6 kbundle compare a b --json
	python3 "$TOOLS/oracle.py" welch a b out
}

test_both_intervals_agree_with_SciPy_on_random_sides() {
	python3 "$TOOLS/oracle.py" intervals "$BUILD/tests/probe"
}

test_the_error_rates_are_low_and_as_documented() {
	"$BUILD/tests/rates" >table
	grep -E '^\| (samples|summary|together|apart) \|' "$TOP/doc/verdict.md" | diff - table
	# usage: reproduced RULE RATIO CONDITION
	reproduced() {
		grep -F "| $1 | $2 | 1% | 0% |" table | awk -F '|' "{ rate = \$6 + 0 } END { exit !(NR == 1 && $3) }"
	}
	reproduced samples 1.000 'rate >= 99'
	for rule in samples summary; do
		reproduced $rule 1.050 'rate <= 6'
		reproduced $rule 0.952 'rate <= 6'
		reproduced $rule 1.100 'rate == 0'
		reproduced $rule 0.909 'rate == 0'
	done
}

test_a_noisy_run_is_told_the_launches_or_margin_that_would_do() {
	local noisy=(100 104 96 102 98)
	lines_repo noisy "${noisy[@]}"
	exits 0 bundle noisy
	has err 'bench: too noisy to be reproduced reliably within 5%; try a quieter machine, or --launches 11, or --margin 0.08'
	python3 "$TOOLS/oracle.py" advice 11 0.05 "${noisy[@]}"
	python3 "$TOOLS/oracle.py" advice 5 0.08 "${noisy[@]}"
	exits 0 bundle noisy --margin 0.08
	lacks err 'too noisy'

	lines_repo quiet 100 101 99 100.5 99.5
	exits 0 bundle quiet
	lacks err 'too noisy'

	lines_repo hopeless 100 900 10
	exits 0 bundle hopeless
	grep -q 'try a quieter machine$' err
}

run_tests
