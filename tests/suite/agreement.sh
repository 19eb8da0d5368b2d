#!/usr/bin/env bash
# The web page against the command, on every bundle that the other suites have verified. tests/run starts this last.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_the_page_gives_the_command_s_lines_for_every_good_damaged_and_lying_bundle() {
	local share shares pids=()
	needs chromium-headless-shell
	for name in damage lies collect derived released; do
		compgen -G "$CORPUS/../$name/*.cited" >/dev/null || skip "the suite $name has not run yet"
	done
	page=$(packaged "$TOP/build" page)
	shares=$(nproc)
	for ((share = 0; share < shares; share++)); do
		python3 "$TOOLS/agreement.py" "$page" "$PLAIN/kbundle" $share "$shares" "$CORPUS"/../*/*.cited >statuses$share &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
	equal "$(sort -u statuses* | xargs)" '0 1 2 3'
	cat statuses* | sort | uniq -c >"$TOP/build/corpus/statuses"
}

run_tests
