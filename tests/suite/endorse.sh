#!/usr/bin/env bash
# SSH signatures and time stamps, against the real ssh-keygen and openssl.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

unset SSH_AUTH_SOCK SSH_ASKPASS DISPLAY
TAGS=$FIXTURES/tags
AUTHOR=$FIXTURES/author
TSA=$FIXTURES/tsa

fixtures() {
	needs ssh-keygen openssl
	lines_repo repo 10 10 10
	mv "$(bundle repo)" b.tar
	mv "$(bundle repo --seed 2)" other.tar
	member b.tar tagmanifest-sha256.txt >tags
	ssh-keygen -q -N '' -t ed25519 -f author
	ssh-keygen -q -N '' -t ed25519 -f stranger
	kbundle endorse b.tar --ssh author --timestamp-request
	"$TOOLS/authority" tsa 20200101000000Z 20990101000000Z
	openssl ts -reply -config tsa/config -queryfile b.tsq -out b.tsr
}

# usage: named SIGNATURE KEYS [OPTION...]
named() {
	kbundle verify "$FIXTURES/b.tar" --ssh-signature "$1" --ssh-keys "$2" "${@:3}"
}

# usage: dated RESPONSE PEM [OPTION...]
dated() {
	kbundle verify "$FIXTURES/b.tar" --timestamp "$1" --timestamp-ca "$2" "${@:3}"
}

# usage: stock_verify SIGNATURE ALLOWED_SIGNERS
stock_verify() {
	ssh-keygen -Y verify -n kbundle -I me@example.org -s "$1" -f "$2" <"$TAGS"
}

test_ssh_keygen_accepts_our_signatures_and_we_accept_its() {
	cp "$FIXTURES/b.tar" .
	for kind in ed25519:256 rsa:2048 ecdsa:256 ecdsa:384 ecdsa:521; do
		ssh-keygen -q -N '' -t "${kind%:*}" -b "${kind#*:}" -f "$kind"
		echo "me@example.org $(<"$kind.pub")" >allowed
		equal "$(kbundle endorse b.tar --ssh "$kind" -f)" b.sig
		stock_verify b.sig allowed
		for hash in sha256 sha512; do
			ssh-keygen -Y sign -n kbundle -O hashalg=$hash -f "$kind" <"$TAGS" >theirs
			exits 0 named theirs allowed
			has out "by me@example.org, $(ssh-keygen -lf "$kind.pub" | cut -d ' ' -f 2)" "verified: $(id_of b.tar)"
			exits 1 kbundle verify "$FIXTURES/other.tar" --ssh-signature theirs --ssh-keys allowed
			has err 'is not a signature of this bundle'
		done
	done
	cmp b.tar "$FIXTURES/b.tar"
}

test_signatures_of_security_keys_are_checked() {
	for kind in ed25519 ecdsa; do
		python3 "$TOOLS/token_signature.py" $kind "$TAGS"
		echo "me@example.org $(<token.pub)" >allowed
		stock_verify token.sig allowed
		exits 0 named token.sig token.pub
		exits 1 kbundle verify "$FIXTURES/other.tar" --ssh-signature token.sig --ssh-keys token.pub
	done
}

test_the_options_of_allowed_signers_count_as_they_do_for_ssh_keygen() {
	while read -r -u 3 wanted options; do
		echo "me@example.org $options $(<"$AUTHOR.pub")" >allowed
		exits "$wanted" named "$FIXTURES/b.sig" allowed
		exits $((wanted == 0 ? 0 : 255)) stock_verify "$FIXTURES/b.sig" allowed
	done 3<<-'END'
		0 namespaces="git,kbundle"
		0 NAMESPACES="k?und*",valid-after="20200101",valid-before="209901011200Z"
		1 namespaces="git"
		1 namespaces="*,!kbundle"
		1 namespaces="[k]bundle"
		1 valid-before="20200101"
		1 valid-after="20990101000000Z"
		1 cert-authority
		2 valid-before="2020"
		2 valid-before="20200101",valid-before="20990101"
		2 unheard-of="x"
	END
	for options in 'namespaces="git"' cert-authority; do
		echo "$options $(<"$AUTHOR.pub")" >allowed
		exits 1 named "$FIXTURES/b.sig" allowed
	done
	echo "@revoked * $(<"$AUTHOR.pub")" >allowed
	refuses 2 'line 1: @revoked' named "$FIXTURES/b.sig" allowed
}

test_keys_and_signatures_are_read_as_people_save_them() {
	cut -d ' ' -f 1,2 "$FIXTURES/stranger.pub" "$AUTHOR.pub" >me.keys
	exits 0 named "$FIXTURES/b.sig" me.keys
	has out 'by a key of me.keys' 'the SSH signature that you gave'
	jq -R '{key: .}' me.keys | jq -s . >keys.json
	exits 0 named "$FIXTURES/b.sig" keys.json
	printf '# Ours\n\n  "Jos\xc3\xa9 \e[31m"\t%s' "$(<"$AUTHOR.pub")" >allowed
	for encoding in UTF-8 UTF-16; do
		for name in allowed "$FIXTURES/b.sig" "$TSA/root.pem"; do
			sed 's/$/\r/' "$name" | iconv -t $encoding >"${name##*/}.saved"
		done
		exits 0 named b.sig.saved <(cat allowed.saved) --timestamp "$FIXTURES/b.tsr" --timestamp-ca root.pem.saved
		has out 'by José \x1b[31m'
	done
}

test_a_bad_signature_fails_even_with_the_right_id() {
	id=$(id_of "$FIXTURES/b.tar")
	exits 1 named "$FIXTURES/b.sig" "$FIXTURES/stranger.pub" --id "$id"
	has err 'is not among the keys that you gave'
	lacks out verified
	exits 1 named "$FIXTURES/b.sig" "$AUTHOR.pub" --id "$(id_of "$FIXTURES/other.tar")"
	ssh-keygen -Y sign -n git -f "$AUTHOR" <"$TAGS" >git.sig
	refuses 1 'namespace "git"' named git.sig "$AUTHOR.pub"
	refuses 1 'is not an SSH signature' named "$FIXTURES/b.tsr" "$AUTHOR.pub"
	head -n 3 "$FIXTURES/b.sig" >cut.sig
	exits 1 named cut.sig "$AUTHOR.pub" --json
	holds out '.exit == 1 and (.error | test("truncated"))'
	sed '1d; $d' "$FIXTURES/b.sig" | base64 -d >bare
	for at in $(seq 0 5 $(($(wc -c <bare) - 1))); do
		cp bare changed
		printf '\xfe' | dd of=changed bs=1 seek="$at" conv=notrunc status=none
		cmp -s bare changed && continue
		{ head -n 1 "$FIXTURES/b.sig" && base64 changed && tail -n 1 "$FIXTURES/b.sig"; } >changed.sig
		exits 1 named changed.sig "$AUTHOR.pub"
	done
}

test_the_reader_s_own_mistakes_blame_nobody() {
	refuses 2 'together with --ssh-keys' kbundle verify "$FIXTURES/b.tar" --ssh-signature "$FIXTURES/b.sig"
	refuses 2 'together with --timestamp-ca' kbundle verify "$FIXTURES/b.tar" --timestamp "$FIXTURES/b.tsr"
	refuses 2 'no such file' named absent "$AUTHOR.pub"
	refuses 2 'line 1: is not a whole SSH public key' named "$FIXTURES/b.sig" <(echo 'Not Found')
	refuses 2 'line 1: is not a whole SSH public key' named "$FIXTURES/b.sig" <(head -c 60 "$AUTHOR.pub")
	refuses 2 'holds no SSH public key' named "$FIXTURES/b.sig" /dev/null
	refuses 2 limit named "$FIXTURES/b.sig" /dev/zero
	openssl x509 -in "$TSA/root.pem" -outform DER -out root.der
	refuses 2 'holds no PEM certificate' dated "$FIXTURES/b.tsr" root.der
	refuses 2 'certificate 1 is damaged' dated "$FIXTURES/b.tsr" <(sed 3d "$TSA/root.pem")
	cp "$AUTHOR"{,.pub} .
	ssh-keygen -q -s "$FIXTURES/stranger" -I me -n me author.pub
	ssh-keygen -Y sign -n kbundle -f author-cert.pub <"$TAGS" >certified.sig
	exits 2 named certified.sig "$AUTHOR.pub"
	has err 'SSH certificate'
	exits 2 kbundle endorse "$FIXTURES/b.tar" --ssh author-cert.pub -o made
	is_empty made
}

test_a_signature_vouches_for_a_rerun_and_for_a_collection_s_members() {
	paper=$(kbundle collect "$FIXTURES/b.tar" -s "$KEY")
	trust=(--ssh-signature "$(kbundle endorse "$paper" --ssh "$AUTHOR")" --ssh-keys "$AUTHOR.pub")
	exits 3 kbundle rerun "$paper"
	exits 1 kbundle rerun "$FIXTURES/b.tar" "${trust[@]}"
	lacks err launch
	exits 0 kbundle rerun "$paper" "${trust[@]}" -o review
	exits 0 kbundle report "$paper" review "${trust[@]}" -o page.html
	has page.html '>verified<' reproduced
}

test_endorse_writes_beside_the_bundle_and_replaces_nothing() {
	gzip <"$FIXTURES/b.tar" >b.tar.gz
	equal "$(kbundle endorse b.tar.gz --ssh "$AUTHOR")" b.sig
	exits 2 kbundle endorse b.tar.gz --ssh "$FIXTURES/stranger"
	cmp b.sig "$FIXTURES/b.sig"
	untar b.tar.gz bag
	equal "$(cd bag && kbundle endorse . --ssh "$AUTHOR")" "$PWD/bag.sig"
	exits 2 kbundle endorse bag --ssh "$AUTHOR" -o bag/data
	exits 0 kbundle verify bag --ssh-signature bag.sig --ssh-keys "$AUTHOR.pub"
	echo more >>bag/data/README.txt
	exits 1 kbundle endorse bag --ssh "$AUTHOR" -o made
	exits 1 kbundle endorse b.tar.gz --ssh "$AUTHOR" --id "$(id_of "$FIXTURES/other.tar")" -o made
	exits 2 kbundle endorse b.tar.gz --ssh "$KEY" -o made
	has err 'did not sign'
	PATH=$BUILD exits 2 kbundle endorse b.tar.gz --ssh "$AUTHOR" -o made
	has err 'there is no ssh-keygen'
	is_empty made
}

test_a_passphrase_is_asked_for_and_an_agent_is_used() {
	cp "$FIXTURES/b.tar" .
	ssh-keygen -q -N 'a phrase' -t ed25519 -f locked
	python3 - <<-'END'
		import os, pty, sys
		pid, terminal = pty.fork()
		if pid == 0:
		    os.execvp("kbundle", "kbundle endorse b.tar --ssh locked".split())
		said = b""
		while b"passphrase" not in said:
		    said += os.read(terminal, 1000)
		os.write(terminal, b"a phrase\n")
		sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
	END
	exits 0 named b.sig locked.pub
	cp "$AUTHOR.pub" alone.pub
	# shellcheck disable=SC2016 # for the inner shell
	ssh-agent sh -c 'ssh-add "$1" && kbundle endorse b.tar --ssh alone.pub -f' - "$AUTHOR"
	exits 0 named b.sig alone.pub
}

test_the_printed_line_gets_a_time_stamp_that_openssl_accepts() {
	needs curl
	name="-it's a \$(b)"
	cp "$FIXTURES/b.tar" "./$name.tar"
	python3 - "$TSA/config" >port <<-'END' &
		import http.server, subprocess, sys
		class Authority(http.server.BaseHTTPRequestHandler):
		    def do_POST(self):
		        assert self.headers["Content-Type"] == "application/timestamp-query"
		        open("query", "wb").write(self.rfile.read(int(self.headers["Content-Length"])))
		        self.send_response(200)
		        self.end_headers()
		        self.wfile.write(subprocess.check_output(["openssl", "ts", "-reply", "-config", sys.argv[1], "-queryfile", "query"]))
		server = http.server.HTTPServer(("127.0.0.1", 0), Authority)
		print(server.server_port, flush=True)
		server.timeout = 60
		server.handle_request()
	END
	until [ -s port ]; do sleep 0.05 && kill -0 $!; done
	kbundle endorse --timestamp-request --url "http://127.0.0.1:$(<port)" -- "$name.tar" | no_proxy='*' sh
	wait
	openssl ts -verify -data "$TAGS" -in "./$name.tsr" -CAfile "$TSA/root.pem"
	exits 3 dated "./$name.tsr" "$TSA/root.pem"
	when=$(openssl ts -reply -in "./$name.tsr" -text | sed -n 's/^Time stamp: //p')
	has out "it existed at $(date -ud "$when" '+%F %T') UTC, says CN=Test stamper" 'nothing vouches'
	exits 0 dated "./$name.tsr" "$TSA/root.pem" -p "$PUB" --json
	holds out '.checks[-1] | .name == "time stamp" and .outcome == "ok"'
}

test_openssl_s_own_time_stamps_are_accepted() {
	openssl ts -query -data "$TAGS" -sha512 -cert -out query
	openssl ts -reply -config "$TSA/config" -queryfile query -token_out -out token
	exits 3 dated token "$TSA/root.pem"
	# Without -cert the response lacks its signer's certificate.
	openssl ts -query -data "$TAGS" -out query
	openssl ts -reply -config "$TSA/config" -queryfile query -out bare.tsr
	exits 2 dated bare.tsr "$TSA/root.pem"
	has err 'does not carry the certificate of its signer'
	exits 3 dated bare.tsr <(cat "$TSA"/{root,stamper}.pem)
	exits 3 dated bare.tsr "$TSA/stamper.pem"
}

test_a_time_stamp_is_judged_at_its_own_time() {
	needs faketime
	"$TOOLS/authority" old 20200101000000Z 20210101000000Z
	for year in 2019 2020 2021; do
		TZ=UTC faketime -f "$year-06-01 12:00:00" openssl ts -reply -config old/config -queryfile "$FIXTURES/b.tsq" -out $year.tsr
	done
	exits 1 openssl ts -verify -data "$TAGS" -in 2020.tsr -CAfile old/root.pem
	has err expired
	TZ=Asia/Tokyo exits 0 dated 2020.tsr old/root.pem -p "$PUB"
	has out 'it existed at 2020-06-01 12:00:00 UTC'
	exits 1 dated 2019.tsr old/root.pem
	has err 'not yet valid'
	exits 1 dated 2021.tsr old/root.pem
	has err expired
}

test_the_manual_s_lines_check_both_without_kbundle() {
	untar "$FIXTURES/b.tar" bag
	cut -d ' ' -f 1,2 "$AUTHOR.pub" >author.keys
	cp "$FIXTURES/b.sig" paper.sig
	cp "$FIXTURES/b.tsr" paper.tsr
	cp "$TSA/root.pem" .
	# shellcheck disable=SC2016 # not an expansion
	sed -n '/^```sh$/,/^```$/p' "$TOP/doc/endorsements.md" | grep -v '^```' >guide.sh
	exits 0 env -C bag sh -e ../guide.sh
	has out 'Good "kbundle" signature for author' 'Verification: OK'
}

test_a_bad_time_stamp_fails() {
	exits 1 kbundle verify "$FIXTURES/other.tar" -p "$PUB" --timestamp "$FIXTURES/b.tsr" --timestamp-ca "$TSA/root.pem"
	has err 'is not a time stamp of this bundle'
	"$TOOLS/authority" namesake 20200101000000Z 20990101000000Z
	exits 1 dated "$FIXTURES/b.tsr" namesake/root.pem -p "$PUB"
	has err 'is not from an authority that your certificates vouch for'
	year=$(openssl ts -reply -in "$FIXTURES/b.tsr" -text | sed -n 's/^Time stamp: .* \([0-9]*\) GMT/\1/p')
	LC_ALL=C sed "s/$year\([0-9]\{10\}[.Z]\)/2021\1/" "$FIXTURES/b.tsr" >earlier.tsr
	exits 1 dated earlier.tsr "$TSA/root.pem" -p "$PUB"
	has err 'signature does not hold'
	refuses 1 'is not an RFC 3161 time stamp' dated "$FIXTURES/b.tsq" "$TSA/root.pem"
	refuses 1 'is not an RFC 3161 time stamp' dated <(head -c 500 "$FIXTURES/b.tsr") "$TSA/root.pem"
	openssl ts -query -data "$TAGS" -md5 -out query
	openssl ts -reply -config "$TSA/config" -queryfile query -out refused.tsr
	refuses 1 "the authority's refusal" dated refused.tsr "$TSA/root.pem"
}

run_tests
