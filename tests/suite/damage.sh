#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

fixtures() {
	lines_repo repo 1 2 3
	cp "$(bundle repo)" good.tar
}

GOOD=$FIXTURES/good.tar

# usage: fails BUNDLE TEXT
fails() {
	exits 1 kbundle verify -p "$PUB" "$1"
	has err "$2"
	lacks out 'verified'
	equal "$(wc -l <err)" 1
}

test_each_check_has_its_line() {
	exits 0 kbundle verify -p "$PUB" "$GOOD"
	equal "$(cut -c 3-20 out | sed '1d; $d' | xargs)" \
		'contents ok signature ok vouched by ok description ok git proof ok record digests ok statistics ok recipe ok derived files ok only stated'
	has out "verified: $(id_of "$GOOD")"
}

test_only_an_id_or_a_key_vouches() {
	id=$(id_of "$GOOD")
	exits 3 kbundle verify "$GOOD"
	lacks out 'verified'
	exits 0 kbundle verify "$GOOD" --id "$id"
	exits 0 kbundle verify "$GOOD" --id "$(cut -c 8-39 <<<"${id^^}")"
	exits 1 kbundle verify "$GOOD" --id "$(printf %040d 1)"
	has err 'may be a git commit'
	refuses 2 'at least the first 32' kbundle verify "$GOOD" --id "${id:0:38}"
	exits 1 kbundle verify "$GOOD" --id "${id:0:70}$(tr 0-9a-f 1-9a-f0 <<<"${id:70}")"
	kbundle keygen -W -s other.key -p other.pub
	exits 1 kbundle verify "$GOOD" -p other.pub
	exits 1 kbundle verify "$GOOD" -p other.pub --id "$id"
	untar "$GOOD" bag
	fails "$(kbundle pack bag -s other.key)" 'not by the expected'
}

test_a_changed_byte_fails_or_changes_nothing_and_every_truncation_fails() {
	local file
	gzip <"$GOOD" >good.tar.gz
	zstd -q <"$GOOD" >good.tar.zst
	for file in "$GOOD" good.tar.gz good.tar.zst; do
		exits 0 "$PLAIN/tests/mutate" "$file" 1 128
		has out "$((2 * $(wc -c <"$file"))) changes" "$(wc -c <"$file") truncations"
	done
}

test_bytes_after_the_end_fail() {
	local tool
	{ cat "$GOOD" && echo junk; } >bad
	fails bad 'bytes after its end'
	cat "$GOOD" "$GOOD" >bad
	fails bad 'bytes after its end'
	{ cat "$GOOD" && head -c 200192 /dev/zero && head -c 512 "$GOOD"; } | gzip >bad
	fails bad 'bytes after its end'
	for tool in gzip zstd xz; do
		{ $tool <"$GOOD" && echo junk; } >bad
		fails bad 'bytes after its end'
	done
	gzip <"$GOOD" | head -c -8 >bad
	head -c 8 /dev/zero >>bad
	fails bad 'gzip data is damaged'
}

test_members_that_do_not_belong_fail() {
	local kind name message
	while IFS='|' read -r kind name message; do
		python3 "$TOOLS/damage.py" add "$GOOD" bad.tar "$kind" "$name"
		fails bad.tar "$message"
		exits 1 kbundle unpack bad.tar -o inner/unpacked
		[ ! -e inner ]
	done <<-END
		file|bench/data/extra|data/extra: is not listed
		file|bench/fetch.txt|fetch.txt: is not listed
		file|bench/data/samples.json|is there twice
		file|./bench/bagit.txt|is there twice
		file|bench/DATA/x|differ only by case
		file|bench/data/samples.json/x|both a file and a folder
		file|stray|outside
		file|other/bagit.txt|outside
		folder|other|outside
		file|bench/../escape|not a plain relative path
		file|$PWD/escape|not a plain relative path
		symlink|bench/data/link|is a link
		symlink|bench/.DS_Store|is a link
		hardlink|bench/data/link|is a link
		fifo|bench/data/pipe|special file
	END
	[ ! -e escape ]
}

test_a_sparse_member_fails() {
	untar "$GOOD" bag
	truncate -s 1M bag/data/hole
	resign bag
	exits 0 kbundle verify -p "$PUB" bag
	tar --sparse -cf gnu.tar bag
	fails gnu.tar 'sparse'
	tar --sparse --format=posix -cf pax.tar bag
	fails pax.tar 'sparse'
	tar -cf plain.tar bag
	python3 "$TOOLS/damage.py" hole plain.tar hole.tar data/hole
	exits 1 kbundle verify -p "$PUB" hole.tar
}

test_a_missing_or_linked_file_in_a_folder_fails() {
	local file
	tar -tf "$GOOD" | cut -d / -f 2- >names
	while read -r file; do
		untar "$GOOD" bag
		mv "bag/$file" moved
		fails bag "$file: is missing"
	done <names
	ln -s "$PWD/moved" "bag/$(tail -n 1 names)"
	fails bag 'is a link'
}

test_a_manifest_that_was_mended_to_fit_fails() {
	untar "$GOOD" bag
	echo ' ' >>bag/data/samples.json
	fails bag 'data/samples.json: digest mismatch'
	relist bag
	fails bag 'digest mismatch'
	(cd bag && sha256sum bagit.txt bag-info.txt manifest-sha256.txt minisign.pub >tagmanifest-sha256.txt)
	fails bag 'the signature is not'
}

test_a_signature_must_be_prehashed_and_name_the_id() {
	needs minisign
	untar "$GOOD" bag
	sign bag
	exits 0 kbundle verify -p "$PUB" bag
	sign bag -l
	fails bag 'not a prehashed'
	sign bag -t 'another comment'
	fails bag 'trusted comment'
}

test_JSON_is_not_parsed_before_the_signature_holds() {
	untar "$GOOD" bag
	echo '{"kind": "future"}' >bag/data/bundle.json
	relist bag
	(cd bag && sha256sum bagit.txt bag-info.txt manifest-sha256.txt minisign.pub >tagmanifest-sha256.txt)
	fails bag 'the signature is not'
}

test_what_is_no_bundle_cannot_be_checked() {
	local file
	: >empty
	echo '<html>Not found</html>' >page
	seq 1000 >text
	head -c 10240 /dev/zero >zeros
	tar -cf other.tar -C "$FIXTURES" repo/bench.sh
	gzip <"$GOOD" | gzip | gzip >thrice
	for file in missing empty page text zeros other.tar thrice; do
		exits 2 kbundle verify --json -p "$PUB" $file
		holds out '.id == null'
		has err "$file: "
	done
}

run_tests
