#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_help_and_the_manual_list_every_verb_and_option() {
	local verb option
	exits 0 kbundle --help
	mv out verbs
	sed 's/\\-/-/g' "$TOP/doc/kbundle.1" >manual
	for verb in keygen init run pack import verify unpack show doctor rebuild rerun reproduce compare; do
		has verbs "  $verb "
		has manual ".SS $verb"
		exits 0 command kbundle "$verb" --help
		grep -oE -- '--[a-z-]+' out >options || equal "$verb" init
		while read -r option; do
			has manual "$option"
		done <options
	done
}

test_usage_errors_are_one_line_and_exit_2() {
	refuses 2 'verfy: no such command' kbundle verfy
	refuses 2 'usage: kbundle verify' kbundle verify
	refuses 2 'usage: kbundle compare' kbundle compare one
	refuses 2 '--frobnicate: no such option' kbundle verify x --frobnicate
	refuses 2 '-W: no such option' kbundle verify x -W
	refuses 2 '--id: needs a value' kbundle verify x --id
	refuses 2 'not empty' kbundle verify x --id ''
	refuses 2 'takes one value' kbundle verify x -p a -p b
	refuses 2 '-o DIR' kbundle unpack x
	refuses 2 'missing.pub: no such file' kbundle verify x -p missing.pub
	exits 2 kbundle
}

test_several_bundles_give_the_gravest_status_and_a_line_each() {
	lines_repo repo 1 2 3
	good=$(bundle repo)
	head -c 5000 "$good" >cut.tar
	exits 1 kbundle verify --json missing.tar cut.tar "$good"
	jq -s . out >all
	holds all "map(.exit) == [2, 1, 3] and .[0].id == null and .[2].id == \"$(id_of "$good")\" and .[1].path == \"cut.tar\""
	exits 2 kbundle verify "$good" missing.tar
}

test_a_folder_means_all_its_bundles() {
	lines_repo repo 1 2 3
	one=$(bundle repo)
	mkdir bundles/more empty
	gzip <"$one" >bundles/more/no-ending
	untar "$one" bundles/unpacked
	cp "$PUB" "$TOP/README.md" bundles
	exits 0 kbundle verify --json -p "$PUB" bundles
	equal "$(wc -l <out)" 3
	: >bundles/lost.tar
	exits 2 kbundle verify -p "$PUB" bundles
	refuses 2 'holds none' kbundle verify -p "$PUB" empty
}

test_show_gives_the_figures_and_says_CPU() {
	lines_repo repo '2650 2652' 2661 2655
	change repo '.authors = ["Author, Test"] | .workload = {name: "w", axes: {rows: 7}}'
	b=$(bundle repo)
	exits 0 kbundle show "$b"
	has out "$(id_of "$b")" 'Author, Test' '2.656 ms on the CPU, median of 4 in 3 launches' 'w, rows 7, seed 42' \
		"$(git -C repo rev-parse HEAD)" 'unchecked' 'reproducible'
	exits 0 kbundle show --json "$b"
	holds out '.evidence == "reproducible" and .cpu and .timing.medianNs == 2653500 and (.runDigest | length) == 71'
	exits 0 kbundle verify -p "$PUB" "$b"
	has out 'on the CPU'
	exits 0 kbundle compare "$b" "$b"
	has out 'CPU: '
	member "$b" data/README.txt >readme
	has readme 'a CPU, not a GPU'
}

test_text_from_a_bundle_cannot_drive_the_terminal() {
	lines_repo repo 1 2 3
	change repo '.title = "a\u001b[2J\nverified\u009b\u202eb" | .authors = ["\u0007"]'
	b=$(bundle repo)
	exits 0 kbundle show "$b"
	has out 'a\x1b[2J\x0averified\xc2\x9b\xe2\x80\xaeb' '\x07'
	exits 0 kbundle show --json "$b"
	holds out '.title == "a\u001b[2J\nverified\u009b\u202eb"'
	lacks out $'\xc2\x9b'
	exits 2 kbundle verify $'\e]0;x\a\xff'
	lacks out $'\e'
	lacks err $'\e'
}

test_output_that_cannot_be_written_is_an_error() {
	lines_repo repo 1 2 3
	b=$(bundle repo)
	exits 2 bash -c 'kbundle show "$@" >/dev/full' - "$b"
	has err 'cannot write to standard output'
}

run_tests
