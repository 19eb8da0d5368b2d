#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/paper.sh
. "$TOP/tests/paper.sh"

fixtures() {
	make_paper
	pace base 1600 1610 1580 1615 1595
	review 4 -o "$FIXTURES/review"
}

browser() {
	needs chromium-headless-shell
	chromium-headless-shell --no-sandbox --disable-gpu --disable-background-networking --user-data-dir="$PWD/profile" \
		--allow-file-access-from-files "$@" 2>browser.log
}

# usage: look [BROWSER_OPTION...]
# Leaves in the file found what page.html is like on a phone and on a desk.
look() {
	cp "$TOOLS/measure.html" .
	browser --dump-dom "$@" "file://$PWD/measure.html" | sed -n 's/^found //p' | base64 -d >found
	holds found 'length == 2 and all(.[]; .overflow == 0 and .active == 0 and .brokenLinks == 0)'
}

pages() {
	browser --print-to-pdf=page.pdf "file://$PWD/page.html"
	grep -ac '^<</Type /Page$' page.pdf
}

test_a_report_shows_claims_and_runs_in_light_dark_and_print() {
	exits 0 kbundle report "$PAPER" "$FIXTURES/review" --id "$(id_of "$PAPER")" -o page.html
	has page.html 'here 1.60x (1.58 to 1.62), fails' "$(id_of "$PAPER")" "$(git -C "$FIXTURES/repo" rev-parse HEAD)" \
		'exec sleep 600' 'Samples by launch' 'margin of 5%'
	lacks page.html 'url('
	look
	holds found 'all(.[]; .title == "Faster sweeps" and .badges == ["verified", "CPU timings", "fails", "holds"]
		and .verdicts == ([range(3) | "reproduced", "reproduced", "faster"]) and .drawn >= 36
		and .background > 0.9 and .ink < 0.2)'
	look --blink-settings=preferredColorScheme=0
	holds found 'all(.[]; .background < 0.15 and .ink > 0.85)'
	# Each run's charts are printed, though its row is closed.
	[ "$(pages)" -ge 6 ]
}

test_a_report_says_verified_only_of_what_is_vouched_for() {
	exits 0 kbundle report "$PAPER" -o page.html
	has page.html 'not vouched for' 'There is no rerun'
	lacks page.html '>verified<'
	exits 1 kbundle report "$PAPER" "$FIXTURES/review" --id "$(id_of "$FIXTURES"/review/*)" -o other.html
	has other.html '9 of them rerun: 6 reproduced, 3 faster' 'A rerun is shown alone' '>fails<'
	exits 1 kbundle report "$FIXTURES/review" --id "$(id_of "$PAPER")" -o none.html
	test ! -e none.html
	exits 2 kbundle report "$PAPER" "$FIXTURES/review" -o page.html
	has page.html 'There is no rerun'
	exits 0 kbundle report "$PAPER" "$FIXTURES/review" -o page.html --force
	lacks page.html 'There is no rerun'
}

test_a_long_report_links_to_the_runs_that_missed() {
	needs thorough
	paper_repo '.matrix.axes.n = [range(1; 10)] | .protocol.launches = 3'
	bundle repo --mount "$PACE"
	PAPER=$(kbundle collect bundles -s "$KEY")
	pace base 2820 2830 2800
	review 0 --only 'sweep-*-n7' -o review
	kbundle report "$PAPER" review -o page.html
	look
	has page.html 'whose verdict is slower</summary><p><a href="#run-' '>sweep-base-n7</a>'
	lacks page.html 'sweep-ours-n7</a>'
}

test_an_authors_text_stays_text() {
	kbundle report "$(nasty_paper)" -o page.html
	look
	holds found 'all(.[]; .title == env.NASTY)'
	lacks page.html '<script'
}

test_a_thousand_members_make_a_page_of_a_few_megabytes() {
	jq -n '{context: {date: "2026-01-01T00:00:00+00:00", executable: "./bench", num_cpus: 2, mhz_per_cpu: 2000},
		benchmarks: [range(1000) as $n | range(20) | {name: "BM_copy/\($n)", run_name: "BM_copy/\($n)", run_type: "iteration",
		iterations: 10, real_time: (1000 + $n + . * 7 % 11), cpu_time: 1000, time_unit: "ns"}]}' >many.json
	imported many.json >/dev/null 2>&1
	kbundle report "$(kbundle collect bundles -s "$KEY")" -o page.html
	[ "$(wc -c <page.html)" -lt 5000000 ]
	look
	holds found 'all(.[]; (.verdicts | length) == 1000 and .closedHeight < 200000)'
}

run_tests
