#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

LONG=$(printf 'long%.0s' {1..40})

fixtures() {
	lines_repo repo 1 2 3
	mkdir -p "repo/src/$LONG"
	echo 1 >'repo/src/with space é.txt'
	echo 2 >"repo/src/$LONG/$LONG.txt"
	: >repo/src/empty
	commit repo
	cp "$(bundle repo)" good.tar
}

GOOD=$FIXTURES/good.tar

test_the_recipe_in_the_bundle_passes_with_stock_tools() {
	needs minisign
	untar "$GOOD" bag
	sed -n '/^To check it/,/^The first/s/^  //p' bag/data/README.txt | sed "s|KEY|$PUB|" >recipe
	equal "$(wc -l <recipe)" 5
	(cd bag && sh -e ../recipe) >out
	has out "$(kbundle show --json "$GOOD" | jq -r '.id[7:]')  tagmanifest" "Trusted comment: kbundle/1 $(id_of "$GOOD")"
	echo extra >bag/data/extra
	exits 1 sh -c 'cd bag && sh -e ../recipe'
}

test_random_files_survive_packing_plain_and_compressed() {
	lines_repo repo 1 2 3
	untar "$(bundle repo)" bag
	python3 "$TOOLS/roundtrip.py" bag "$KEY"
}

test_bagit_accepts_the_bag() {
	kbundle unpack "$GOOD" -o bag
	python3 -m bagit --validate bag
}

test_members_are_plain_and_in_order() {
	TZ=UTC tar -tvf "$GOOD" | awk '{ print $1, $2, $4, $5 }' | sort -u >headers
	equal "$(cat headers)" '-rw-r--r-- 0/0 1970-01-01 00:00'
	tar -tf "$GOOD" | cut -d / -f 2- >names
	equal "$(head -n 10 names | xargs)" "bagit.txt bag-info.txt minisign.pub tagmanifest-sha256.txt \
tagmanifest-sha256.txt.minisig manifest-sha256.txt data/README.txt data/bundle.json data/record.json data/samples.json"
	tail -n +11 names | LC_ALL=C sort -c
	equal "$(basename "$FIXTURES"/bundles/*)" "bench-$(id_of "$GOOD" | cut -c 8-19).tar"
}

test_pack_of_the_unpacked_folder_gives_the_same_bytes() {
	(umask 077 && kbundle unpack "$GOOD" -o 'some folder/')
	[ -x 'some folder/data/sources/main/bench.sh' ]
	[ ! -x 'some folder/data/sources/main/src/empty' ]
	find 'some folder' -exec touch -d 2001-02-03 {} +
	cmp "$GOOD" "$(LC_ALL=C TZ=Asia/Tokyo kbundle pack 'some folder' -s "$KEY" -o one)"
	untar "$GOOD" stock
	echo junk >stock/data/.DS_Store
	cmp "$GOOD" "$(kbundle pack stock -s "$KEY" -o two)"
}

# This pins what import writes and the tar headers, for pax and ustar long names too.
test_the_bytes_of_a_known_bundle_never_change() {
	kbundle import "$TOOLS/record.json" -s "$TOOLS/known.key" >path
	untar "$(cat path)" bag
	echo 1 >'é.txt'
	echo 2 >"$LONG"
	echo 3 >"${LONG:0:90}"
	b=$(kbundle pack bag -s "$TOOLS/known.key" --attach 'é.txt' --attach "$LONG" --attach "${LONG:0:90}")
	equal "$b $(sha256sum <"$b")" \
		'made-up-7257dc9db0f8.tar 7ae7a0dca6a5f75ae23379298f6d990bd967bce8281c6ce913fca292f0157be9  -'
}

test_names_at_every_limit_of_a_header_survive_tar_and_Python() {
	local size
	untar "$GOOD" bag
	rm bag/tagmanifest-sha256.txt*
	# A name has 100 bytes and a prefix 155, and the length of a pax record gains a digit at 100 and at 1000.
	for size in 88 89 90 99 100 101; do
		echo $size >"bag/data/${LONG:0:size}"
	done
	for size in 133 134 135 136; do
		install -D "$PUB" "bag/data/artifacts/${LONG:0:size}/${LONG:0:100}"
	done
	for size in {66..70}; do
		install -D "$PUB" "bag/data/artifacts/é${LONG:0:size}"
	done
	for size in {0..5}; do
		install -D "$PUB" "bag/data/artifacts/$LONG/$LONG/$LONG/$LONG/$LONG/$LONG/x${LONG:0:size}"
	done
	relist bag
	b=$(kbundle pack bag -s "$KEY")
	exits 0 kbundle verify "$b" -p "$PUB"
	untar "$b" by-tar
	diff -r bag/data by-tar/data
	python3 -m tarfile -e "$b" by-python
	diff -r bag/data by-python/bench/data
}

test_a_bundle_is_read_by_its_content() {
	local copy
	mkdir copies
	gzip <"$GOOD" >copies/a.tar
	gzip <copies/a.tar >copies/twice.gz
	zstd <"$GOOD" >copies/b.gz
	xz <"$GOOD" >copies/c.zip
	{ head -c 3000 "$GOOD" | gzip && tail -c +3001 "$GOOD" | gzip; } >copies/parts.tgz
	untar "$GOOD" renamed
	tar -cf copies/folders.tar ./renamed
	tar --format=posix -czf copies/posix.tgz renamed
	tar -C renamed -cf copies/dot.tar .
	find renamed -type f | sort -r | tar -cf copies/reversed.tar -T -
	mv renamed data
	tar -cf copies/called-data.tar ./data
	for copy in copies/* data; do
		LC_ALL=C exits 0 kbundle verify "$copy" --id "$(id_of "$GOOD")"
	done
	exits 0 kbundle verify /dev/stdin -p "$PUB" < <(cat copies/a.tar)
}

test_an_accented_name_needs_no_locale() {
	needs sandbox
	bare=(bwrap --dev-bind / / --tmpfs /usr/lib/locale "$BUILD/kbundle")
	exits 0 "${bare[@]}" verify -p "$PUB" "$GOOD"
}

test_files_of_macOS_are_ignored_with_a_note_and_not_unpacked() {
	untar "$GOOD" bag
	touch ._bag bag/.DS_Store bag/data/._bundle.json
	tar -cf mac.tar ._bag bag
	exits 0 kbundle verify mac.tar -p "$PUB"
	has err 'ignored 3 files that macOS or Windows left'
	kbundle unpack mac.tar -o clean
	equal "$(find clean -name '.*')" ''
}

test_files_of_Windows_are_ignored_with_a_note_unless_they_are_listed() {
	untar "$GOOD" bag
	echo junk | tee bag/Thumbs.db bag/data/Desktop.ini bag/data/sources/main/thumbs.db bag/data/bundle.json:Zone.Identifier
	(cd bag && tar -cf ../windows.tar ./Thumbs.db ./[a-z]*)
	for copy in bag windows.tar; do
		exits 0 kbundle verify $copy -p "$PUB"
		has err 'ignored 4 files that macOS or Windows left, such as Thumbs.db'
		kbundle unpack $copy -o "clean-$copy"
		equal "$(find "clean-$copy" -iname thumbs.db -o -iname desktop.ini)" ''
	done
	tar -cf named.tar bag
	second_opinion named.tar
	cmp "$(kbundle pack bag -s "$KEY")" "$GOOD"

	# The first release packed these names like any other.
	echo kept >desktop.ini
	b=$(kbundle pack clean-bag -s "$KEY" --attach desktop.ini -o listed)
	second_opinion "$b"
	kbundle unpack "$(kbundle unpack --members "$(kbundle collect "$b" -s "$KEY")" -o members)" -o whole
	cmp desktop.ini whole/data/artifacts/desktop.ini
	echo lost >whole/data/artifacts/desktop.ini
	exits 1 kbundle verify whole -p "$PUB"
	has err 'desktop.ini: digest mismatch'
}

test_unpack_replaces_nothing() {
	mkdir taken empty
	echo mine >taken/file
	refuses 2 'taken: is not empty' kbundle unpack "$GOOD" -o taken
	equal "$(ls -A taken)" file
	kbundle unpack "$GOOD" -o empty
	kbundle unpack "$GOOD" -o empty
	exits 0 kbundle verify empty -p "$PUB"
	head -c -2000 "$GOOD" >cut.tar
	refuses 1 'truncated' kbundle unpack cut.tar -o deep/new
	[ ! -e deep ]
}

test_a_staged_folder_is_unsigned_until_packed() {
	exits 0 kbundle run "$FIXTURES/repo" --stage staged
	equal "$(cat out)" staged
	equal "$(echo staged/*)" 'staged/bag-info.txt staged/bagit.txt staged/data staged/manifest-sha256.txt'
	exits 1 kbundle verify staged -p "$PUB"
	has err 'kbundle pack'
	echo trace >trace.csv
	b=$(kbundle pack staged -s "$KEY" --attach trace.csv)
	exits 0 kbundle verify "$b" -p "$PUB"
	equal "$(member "$b" data/artifacts/trace.csv)" trace
	exits 2 kbundle run "$FIXTURES/repo" --stage staged
	has err 'not empty'
}

test_pack_refuses_what_would_not_verify() {
	kbundle run "$FIXTURES/repo" --stage staged
	edit staged/data/record.json '.run.spec.timing.latencyNs.mean = 1'
	refuses 1 'data/record.json: digest mismatch' kbundle pack staged -s "$KEY" -o none
	relist staged
	refuses 1 'the mean is stated as 1 ns' kbundle pack staged -s "$KEY" -o none
	rm staged/manifest-sha256.txt
	refuses 1 'manifest-sha256.txt: is missing' kbundle pack staged -s "$KEY" -o none
	refuses 2 'kbundle unpack' kbundle pack "$GOOD" -s "$KEY" -o none
	is_empty none
}

test_pack_refuses_bad_names_by_name() {
	local name
	untar "$GOOD" bag
	for name in '100%.txt' 'back\slash' $'tab\tname' .git .GIT $'e\xcc\x81' $'\xff'; do
		echo x >"$name"
		refuses 2 'which a bundle does not allow' kbundle pack bag -s "$KEY" -o none --attach "$name"
		rm "$name"
	done
	has err 'data/artifacts/\xff'
	mkdir other
	echo 1 | tee Éa éA >/dev/null
	echo 2 >other/Éa
	refuses 2 'differ only by case' kbundle pack bag -s "$KEY" -o none --attach Éa --attach éA
	refuses 2 'has another data/artifacts/Éa' kbundle pack bag -s "$KEY" -o none --attach Éa --attach other/Éa
	is_empty none
}

test_no_bundle_is_replaced_or_left_half_written() {
	untar "$GOOD" bag
	b=$(kbundle pack bag -s "$KEY" -o there)
	equal "$(kbundle pack bag -s "$KEY" -o there)" "$b"
	echo other >"$b"
	refuses 2 'exists with other content' kbundle pack bag -s "$KEY" -o there
	equal "$(cat there/*) $(ls -A there)" "other ${b#there/}"
	refuses 2 'file too large' bash -c 'ulimit -f 4 && kbundle "$@"' - pack bag -s "$KEY" -o small
	is_empty small
}

test_bundle_json_follows_its_schema() {
	untar "$GOOD" run
	untar "$(kbundle import "$TOOLS/record.json")" imported
	exits 6 kbundle rerun "$GOOD" -p "$PUB" -o .
	untar "$(tail -n 1 out)" attestation
	python3 "$TOOLS/schemas.py" bundle "$TOP/doc/bundle.schema.json" run imported attestation
	edit run/data/bundle.json '.seed = 42'
	exits 1 python3 "$TOOLS/schemas.py" bundle "$TOP/doc/bundle.schema.json" run
}

run_tests
