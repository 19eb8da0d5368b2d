#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

fixtures() {
	lines_repo repo 1 2 3
	untar "$(bundle repo)" bag
}

# usage: capped MIB ARGUMENT...
capped() (
	ulimit -d $(($1 * 1024))
	exec "$PLAIN/kbundle" "${@:2}"
)

# usage: over TEXT BUNDLE [MIB]
over() {
	exits 2 capped "${3-100}" verify -p "$PUB" "$2"
	has err "$1"
}

flood() {
	python3 "$TOOLS/flood.py" "$@" 2>/dev/null || true
}

# usage: with_file PATH <CONTENT
# Make ./bag, validly signed.
with_file() {
	rm -rf bag
	cp -r "$FIXTURES/bag" .
	cat >"bag/data/$1"
	resign bag
}

repeated() {
	head -n "$2" < <(yes "$1") | tr -d '\n'
}

test_too_many_members_names_or_bytes_are_refused() {
	over 'limit of 1000000 files' <(flood 1000001 0 0 5)
	over 'names together are over the limit' <(flood 30000 3000 0 5)
	over 'longer than 3072 bytes' <(flood 1 3100 0 0)
	over 'limit of 1 TiB' <(flood 1 0 $((1 << 41)) 0)
}

test_a_decompression_bomb_is_refused() {
	{ flood 1 0 $((1 << 39)) 0 && head -c 300M /dev/zero; } | zstd -q >member.zst
	over 'decompression bomb' member.zst
	{ tar -cf - -C "$FIXTURES" bag && head -c 300M /dev/zero; } | zstd -q | gzip >padding.gz
	over 'decompression bomb' padding.gz
	tar -czf - -C "$FIXTURES" bag | xz | zstd -q >thrice
	over 'more than twice' thrice
	tar -cf - -C "$FIXTURES" bag | zstd -q --long=30 >window.zst
	over 'too much memory' window.zst
	truncate -s 300M zeros
	refuses 2 'use --compress gzip' kbundle pack "$FIXTURES/bag" --attach zeros --compress zstd -s "$KEY" -o packed
	is_empty packed
	refuses 2 'expected zstd or gzip' kbundle pack "$FIXTURES/bag" --compress xz -s "$KEY"
}

test_oversized_metadata_is_refused_before_it_is_parsed() {
	cp -r "$FIXTURES/bag" big
	truncate -s 65M big/data/git/0000000000000000000000000000000000000000
	over 'limit for metadata' big
	repeated '[' 200 | with_file bundle.json
	over 'limit for JSON' bag
	{ echo '[' && repeated '{},' 1000001; } | with_file record.json
	over 'limit for JSON' bag
	{ echo '[' && repeated '0,' 5000001; } | with_file samples.json
	over 'limit for JSON' bag
	{ echo '{"launches": [{"ns": [' && repeated '1,' 2000000 && echo '1]}]}'; } | with_file samples.json
	over 2000000 bag 250
	# Too little memory is no fault of the bundle's.
	over 'out of memory' bag 60
	repeated '[' 200 >kbundle.json
	exits 2 kbundle run .
	has err 'limit for JSON'
}

test_memory_does_not_grow_with_a_members_size() {
	small() {
		exits 0 /usr/bin/time -f %M -o peak "$PLAIN/kbundle" "$@"
		[ "$(cat peak)" -lt 65536 ] || fail "$(cat peak) KiB: $*"
	}
	head -c 1M /dev/urandom >large
	truncate -s 150M large
	small pack "$FIXTURES/bag" --attach large -s "$KEY" -o packed
	small pack "$FIXTURES/bag" --attach large -s "$KEY" -o packed --compress zstd
	small verify packed -p "$PUB"
	small unpack packed/*.tar -o unpacked
	cmp large unpacked/data/artifacts/large
	TERM=xterm python3 "$TOOLS/terminal.py" -- kbundle verify packed/*.tar -p "$PUB" >screen
	has screen $'0.13 GiB read\r\e[Kpacked/'
	exits 0 kbundle verify packed -p "$PUB"
	lacks err GiB
}

test_a_hundred_thousand_members_are_within_the_limits() {
	cp -r "$FIXTURES/bag" .
	python3 - <<-'END'
		import hashlib, pathlib, tarfile
		with open("bag/manifest-sha256.txt", "a") as manifest, open("many.tar", "wb") as tar:
		    for i in range(100000):
		        manifest.write(f"{hashlib.sha256().hexdigest()}  data/artifacts/{i}\n")
		        tar.write(tarfile.TarInfo(f"bag/data/artifacts/{i}").tobuf(tarfile.USTAR_FORMAT))
		sizes = [path.stat().st_size for path in pathlib.Path("bag/data").rglob("*") if path.is_file()]
		open("bag/bag-info.txt", "w").write(f"Payload-Oxum: {sum(sizes)}.{len(sizes) + 100000}\nKbundle-Format: 1\n")
	END
	sign bag
	tar -cf - bag >>many.tar
	exits 0 capped 100 verify -p "$PUB" many.tar
	has out '1000'
}

run_tests
