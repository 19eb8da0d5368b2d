#!/usr/bin/env bash
# shellcheck disable=SC2317 # functions are passed by name
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

fixtures() {
	cc -D_GNU_SOURCE -shared -fPIC -o fault.so "$TOOLS/fault.c"
	lines_repo repo 1 2 3
	head -c 300000 /dev/urandom >large
	bundle repo --stage staged
	cp "$(kbundle pack staged --attach large -s "$KEY" -o packed)" good.tar
	untar good.tar bag
}

GOOD=$FIXTURES/good.tar

# usage: at_every_step FAULT JUDGE ARGUMENT...
# Run kbundle once for each of its writes, with the fault just before that one, and give the judge its exit status.
at_every_step() {
	local step=0 status
	while ((step += 1)); do
		rm -rf to struck bag
		cp -r "$FIXTURES/bag" .
		status=0
		FAULT_AT=$step FAULT="touch struck && $1" LD_PRELOAD=$FIXTURES/fault.so "$PLAIN/kbundle" "${@:3}" >out 2>err ||
			status=$?
		[ -e struck ] || break
		"$2" $status
	done
	equal $status 0
	((step > 20)) || fail "only $step steps"
}

# shellcheck disable=SC2016 # for the fault's shell
KILL='kill -KILL $PPID'

is_whole_or_absent() {
	local file
	for file in to/*; do
		[ ! -e "$file" ] || cmp "$file" "$GOOD"
	done
}

is_unpacked_or_absent() {
	[ ! -e to ] || diff -r to "$FIXTURES/bag"
}

test_a_kill_at_any_point_leaves_nothing_partial_under_a_final_name() {
	at_every_step "$KILL" is_whole_or_absent pack bag -s "$KEY" -o to
	at_every_step "$KILL" is_unpacked_or_absent unpack "$GOOD" -o to
}

test_a_file_that_changes_while_it_is_packed_fails_or_is_packed_as_it_was() {
	judge() {
		if [ "$1" = 0 ]; then
			cmp to/* "$GOOD"
		else
			equal "$1" 1
			has err data/artifacts/large
			is_empty to
			touch refused
		fi
	}
	at_every_step 'printf changed | dd of=bag/data/artifacts/large bs=1 seek=299000 conv=notrunc status=none' judge \
		pack bag -s "$KEY" -o to
	rm refused
	at_every_step 'echo >>bag/data/artifacts/large' judge pack bag -s "$KEY" -o to
	rm refused
}

test_a_bundle_that_changes_while_it_is_unpacked_leaves_nothing() {
	cp "$GOOD" moving.tar
	FAULT_AT=1 FAULT='printf changed | dd of=moving.tar bs=1 seek=250000 conv=notrunc status=none' \
		LD_PRELOAD=$FIXTURES/fault.so exits 1 env "$PLAIN/kbundle" unpack moving.tar -o place/to
	is_empty place
}

test_another_command_writing_to_the_folder_at_any_point_does_no_harm() {
	judge() {
		equal "$1 $(find to -mindepth 1 | wc -l)" '0 1'
		cmp to/* "$GOOD"
	}
	at_every_step "$PLAIN/kbundle pack bag -s $KEY -o to" judge pack bag -s "$KEY" -o to
	at_every_step "$PLAIN/kbundle unpack $GOOD -o to" is_unpacked_or_absent unpack "$GOOD" -o to
}

test_a_full_disk_is_named_and_leaves_nothing() {
	needs sandbox
	full() {
		mkdir -p disk
		# shellcheck disable=SC2016 # for the inner shell
		exits 2 bwrap --dev-bind / / --size 200000 --tmpfs "$PWD/disk" sh -c '"$@"; status=$?; find disk -type f; exit $status' \
			- kbundle "$@"
		has err 'no space left'
		equal "$(cat out)" ''
	}
	full pack "$FIXTURES/bag" -s "$KEY" -o disk
	full pack "$FIXTURES/bag" -s "$KEY" -o disk --compress zstd
	full collect "$GOOD" -s "$KEY" -o disk --compress gzip
	full unpack "$GOOD" -o disk/bag
}

test_a_large_file_that_was_altered_is_found_wherever_it_is_read() {
	cp -r "$FIXTURES/bag" .
	printf changed | dd of=bag/data/artifacts/large bs=1 seek=299000 conv=notrunc status=none
	tar -cf bad.tar bag
	exits 1 kbundle verify -p "$PUB" bag bad.tar
	equal "$(grep -c 'data/artifacts/large: digest mismatch' out)" 2
	refuses 1 'data/artifacts/large: digest mismatch' kbundle pack bag -s "$KEY" -o to
	is_empty to
	head -c 200000 "$GOOD" >cut.tar
	exits 1 kbundle verify -p "$PUB" cut.tar
	has out truncated
}

test_unpack_writes_nothing_outside_its_folder() {
	local name
	mkdir -p place/outside
	for name in ../outside/x bench/../../outside/x "$PWD/place/outside/x"; do
		python3 "$TOOLS/damage.py" add "$GOOD" bad.tar file "$name"
		exits 1 kbundle unpack bad.tar -o place/to
	done
	python3 "$TOOLS/damage.py" add "$GOOD" bad.tar symlink bench/data/link
	exits 1 kbundle unpack bad.tar -o place/to
	mkdir place/to
	ln -s ../outside place/to/data
	exits 2 kbundle unpack "$GOOD" -o place/to
	equal "$(find place | sort | xargs)" 'place place/outside place/to place/to/data'
}

run_tests
