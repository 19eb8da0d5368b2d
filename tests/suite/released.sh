#!/usr/bin/env bash
# What was written against the first release, or by it, keeps working.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

fixtures() {
	cc -D_GNU_SOURCE -o client "$TOP/tests/released/client.c" -L"$PLAIN/.libs" -Wl,-rpath,"$PLAIN/.libs" -lkbundle
	lines_repo repo '1.5 2.5' '1.6 2.4' '1.4 2.6'
	change repo '.protocol.margin = 0.025'
	kbundle rerun -p "$PUB" "$(bundle repo)" -o again
}

# usage: client [short]
client() {
	"$FIXTURES/client" "$FIXTURES"/bundles/*.tar "$FIXTURES"/again/*.tar "$@"
}

test_a_program_of_that_release_runs_on_this_library_with_options_of_any_size() {
	exits 0 client
	has out 'verdict reproduced, picked 1' '</html>' '@'
	mv out whole
	client short >out
	cmp out whole
}

test_numbers_have_a_point_in_a_program_whose_locale_has_a_comma() {
	needs localedef
	mkdir locales
	localedef -i de_DE -f UTF-8 locales/de_DE.UTF-8
	client short >plain
	LOCPATH=$PWD/locales exits 0 env LC_ALL=de_DE.UTF-8 "$FIXTURES/client" "$FIXTURES"/{bundles,again}/*.tar
	has err 'a half is 0,5'
	has out '<svg' 'margin of 2.5%'
	cmp out plain
}

test_no_member_has_moved_and_only_the_structures_that_may_grow_have_grown() {
	needs clang
	python3 "$TOOLS/layout.py" "$TOP/tests/released/kbundle.h" >released.c
	for header in tests/released src; do
		cc -I"$TOP/$header" -o layout released.c
		./layout >"${header##*/}.txt"
	done
	has released.txt 'offsetof(kb_options, compression)' 'sizeof(kb_listed)' 'KB_VERDICT_SLOWER 2' 'KB_BUILD_DIFFERENT 2'
	diff released.txt src.txt
}

# abbreviations.txt has the shortest start of each option that the first release took, after its verb.
test_no_new_option_makes_an_abbreviation_ambiguous() {
	local verb words
	while read -r verb words; do
		# shellcheck disable=SC2086 # several words
		exits 0 kbundle "$verb" $words --help
	done <"$TOP/tests/released/abbreviations.txt"
	refuses 2 'no such option' kbundle rerun --rebuild x
}

# answers.jsonl is what that release's verify --json, without the sentences for people, and show --json printed.
test_its_bundles_give_every_json_value_that_they_gave() {
	needs data
	while read -r answer; do
		name=$(jq -r .verify.path <<<"$answer")
		(cd "$DATA/released" && kbundle verify --json -p minisign.pub "$name" && kbundle show --json "$name") >now
		jq -s --argjson old "$answer" '{verify: .[0], show: .[1]} as $new |
			[$old | paths(type != "object" and type != "array") as $path |
			 select(getpath($path) != ($new | getpath($path))) | $path]' now >changed
		equal "$name $(jq -c . changed)" "$name []"
	done <"$TOP/tests/released/answers.jsonl"
	equal "$(wc -l <"$TOP/tests/released/answers.jsonl")" "$(find "$DATA/released" -name '*.tar' | wc -l)"
}

test_its_bundles_and_its_staged_folder_repack_to_the_same_files() {
	needs data
	for file in "$DATA"/released/*.tar; do
		case $file in */collection.tar | */review.tar) continue ;; esac
		kbundle unpack "$file" -o unpacked
		member "$(kbundle pack unpacked -s "$KEY" -o packed)" manifest-sha256.txt | cmp - unpacked/manifest-sha256.txt
		rm -rf unpacked
	done
	member "$(kbundle pack "$DATA/released/staged" -s "$KEY" -o packed)" manifest-sha256.txt |
		cmp - "$DATA/released/staged/manifest-sha256.txt"
}

test_the_verifier_alone_checks_its_bundles_and_calls_nothing_of_linux() {
	needs data
	cc -I"$TOP/src" -o alone "$TOP/doc/example.c" -L"$PLAIN/.libs" -Wl,-rpath,"$PLAIN/.libs" -lkbundle-verify
	for file in "$DATA"/released/*.tar; do
		exits 0 ./alone "$file" "$(id_of "$file")"
		has out verified
	done
	exits 1 ./alone "$DATA/released/native.tar" "$(id_of "$DATA/released/torch.tar")"
	nm -uD "$PLAIN/.libs/libkbundle-verify.so" >symbols
	has symbols crypto_sign_verify_detached
	exits 1 grep -E ' (v?fork|exec|posix_spawn|pthread_|git_|dlopen|syscall|renameat2|sync_file|sched_|prctl)' symbols
}

run_tests
