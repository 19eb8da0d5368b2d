#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_the_unit_tests_of_tests_unit_pass() {
	exits 0 "$BUILD/tests/units"
	has err PASSED
}

run_tests
