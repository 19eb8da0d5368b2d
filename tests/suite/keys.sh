#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

fixtures() {
	lines_repo repo 1 2 3
	kbundle run repo --stage staged
}

test_minisign_signs_with_our_key_and_we_with_its() {
	needs minisign
	echo text >file
	minisign -Sm file -s "$KEY"
	minisign -Vm file -p "$PUB"
	equal "$(stat -c %a "$KEY")" 600
	minisign -G -W -s theirs.key -p theirs.pub
	b=$(kbundle pack "$FIXTURES/staged" -s theirs.key)
	exits 0 kbundle verify "$b" -p theirs.pub
	exits 0 kbundle verify "$b" -P "$(tail -n 1 theirs.pub)"
	has out "$(grep -oE '[0-9A-F]+$' theirs.pub | head -n 1)"
}

# rsign is in no package archive here, so its two forms are made after its source.
test_rsign_s_keys_without_a_password_need_none() {
	for form in plain empty; do
		python3 - "$KEY" $form >$form.key <<-'END'
			import base64, hashlib, struct, sys
			secret, salt = base64.b64decode(open(sys.argv[1]).read().split("\n")[1])[54:126], bytes(range(32))
			secret += hashlib.blake2b(b"Ed" + secret, digest_size=32).digest()
			mask = hashlib.scrypt(b"", salt=salt, n=2**15, r=8, p=1, maxmem=2**26, dklen=104) if sys.argv[2] == "empty" else bytes(104)
			key = b"EdScB2" + salt + struct.pack("<QQ", 2**20, 2**25) + bytes(a ^ b for a, b in zip(secret, mask))
			print("untrusted comment: rsign encrypted secret key", base64.b64encode(key).decode(), sep="\n")
		END
		exits 0 kbundle verify "$(kbundle pack "$FIXTURES/staged" -s $form.key -o $form)" -p "$PUB"
	done
}

test_minisign_opens_our_encrypted_key() {
	needs minisign
	exits 0 python3 "$TOOLS/terminal.py" 'pässword 1' 'pässword 1' -- kbundle keygen -s a.key -p a.pub
	lacks out 'pässword 1'
	echo text >file
	echo 'pässword 1' | minisign -Sm file -s a.key
	minisign -Vm file -p a.pub
}

test_we_open_an_encrypted_key_of_minisign() {
	needs minisign
	printf 'secret\nsecret\n' | minisign -G -s a.key -p a.pub
	printf '\xef\xbb\xbfsecret\r\n' >password
	b=$(kbundle pack "$FIXTURES/staged" -s a.key --password-file password)
	exits 0 kbundle verify "$b" -p a.pub
	echo wrong >password
	refuses 2 'a.key: wrong password' kbundle pack "$FIXTURES/staged" -s a.key --password-file password -o none
	# Standard input stays open and silent here, so waiting on it would hang.
	mkfifo silent
	refuses 2 '--password-file' timeout 60 kbundle run "$FIXTURES/repo" -s a.key -o none <>silent
	is_empty none
}

test_keygen_needs_a_password_or_W() {
	refuses 2 'no terminal' kbundle keygen -s a.key -p a.pub
	echo >password
	refuses 2 'use -W' kbundle keygen -s a.key -p a.pub --password-file password
	exits 2 python3 "$TOOLS/terminal.py" one two -- kbundle keygen -s a.key -p a.pub
	has out 'differ'
	equal "$(ls -A)" "$(printf '%s\n' err out password)"
}

test_keygen_replaces_a_key_only_with_f() {
	cp "$KEY" a.key
	refuses 2 'a.key: exists already' kbundle keygen -W -s a.key -p a.pub
	cmp a.key "$KEY"
	[ ! -e a.pub ]
	exits 0 kbundle keygen -W -f -s a.key -p a.pub
	exits 1 cmp a.key "$KEY"
}

test_the_default_key_signs_and_else_a_single_use_one() {
	export HOME=$PWD/home
	exits 0 kbundle pack "$FIXTURES/staged"
	has err 'single-use key'
	b=$(cat out)
	exits 0 kbundle verify "$b" --id "$(id_of "$b")"
	kbundle keygen -W
	[ -f home/.minisign/minisign.key ]
	exits 0 kbundle verify -p minisign.pub "$(kbundle pack "$FIXTURES/staged")"
	export MINISIGN_CONFIG_DIR=$PWD/elsewhere
	kbundle keygen -W -p other.pub
	exits 0 kbundle verify -p other.pub "$(kbundle pack "$FIXTURES/staged")"
}

test_key_files_work_as_people_save_them() {
	b=$(kbundle pack "$FIXTURES/staged" -s "$KEY")
	sed 's/$/\r/' "$KEY" | iconv -t UTF-16 >saved.key
	equal "$(kbundle pack "$FIXTURES/staged" -s saved.key)" "$b"
	tail -n 1 "$PUB" | tr -d '\n' >bare.pub
	exits 0 kbundle verify "$b" -p bare.pub
}

test_the_wrong_kind_of_key_is_named() {
	refuses 2 'is a public key' kbundle pack "$FIXTURES/staged" -s "$PUB"
	refuses 2 'is a secret key' kbundle verify x -p "$KEY"
	refuses 2 'not a minisign public key' kbundle verify x -P RWQ
	sed -E '2s/^(.{90})A/\1B/; t; 2s/^(.{90})./\1A/' "$KEY" >damaged.key
	refuses 2 'the key is damaged' kbundle pack "$FIXTURES/staged" -s damaged.key
}

test_another_key_with_the_same_key_id_does_not_pass() {
	b=$(kbundle pack "$FIXTURES/staged" -s "$KEY")
	kbundle keygen -W -s other.key -p other.pub
	tail -n 1 "$PUB" | base64 -d >ours
	tail -n 1 other.pub | base64 -d >theirs
	exits 1 kbundle verify "$b" -P "$({ head -c 10 ours && tail -c 32 theirs; } | base64 -w 0)"
	has err 'not by the expected'
}

test_a_byte_above_127_is_no_base64() {
	local key=RWQAAAAAAAAAAP///////////////////////////////////////////
	exits 1 kbundle verify "$TOP"/bundles/softmax-* -P "${key:0:56}"
	exits 2 kbundle verify "$TOP"/bundles/softmax-* -P "${key:0:55}"$'\xaf'
}

run_tests
