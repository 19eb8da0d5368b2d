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

run_tests
