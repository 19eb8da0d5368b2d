#!/usr/bin/env bash
# shellcheck disable=SC2317 # functions are passed by name
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_the_published_bundles_verify_and_are_real() {
	exits 0 kbundle verify -p "$TOP/bundles/minisign.pub" "$TOP"/bundles/*.tar
	exits 0 kbundle verify -p "$TOP/bundles/kernelbench/minisign.pub" "$TOP/bundles/kernelbench"
	equal "$(grep -c 'stated but not proven' out)" 20
	exits 0 kbundle verify -p "$TOP/bundles/tiling/minisign.pub" "$TOP/bundles/tiling"
	has out 'Table 1: paper 7.39x, here 7.70x (7.23 to 8.20), holds'
	exits 0 kbundle show --json "$TOP/bundles"
	jq -r .id out >ids
	while read -r id; do
		has <(cat "$TOP"/bundles/{,*/}README.md) "$id"
	done <ids
	exits 0 kbundle show --json "$TOP"/bundles/*.tar
	holds out '.evidence == "reproducible" and .correctness == "passed"'
	has out '"name": "softmax"' '"name": "relu-attention"'
	exits 0 kbundle show "$TOP/bundles"
	lacks out simulated
	lacks out unproven
}

test_no_published_bundle_is_lost() {
	kbundle show --json "$TOP/bundles" | jq -r .id | sort >found
	cat "$TOP"/bundles/{,*/}README.md | grep -oE 'sha256:[0-9a-f]{64}' | sort -u | comm -23 - found >lost
	equal "$(cat lost)" ''
}

test_the_second_verifier_agrees_on_every_published_bundle() {
	local file
	[ "$(wc -l <"$TOP/doc/verify.py")" -lt 150 ]
	for file in "$TOP"/bundles/{,*/}*.tar; do
		exits 0 second_opinion "$file"
		kbundle unpack "$file" --members -o members >/dev/null 2>&1 || { mkdir members && cp "$file" members; }
		kbundle verify --json members 2>/dev/null >checks || [ $? = 3 ]
		has out "and $(jq -s '[.[].checks[] | select(.name == "git proof").detail | scan("^[0-9]+") | tonumber] | add + 0' checks) sources"
		rm -r members
	done
	exits 1 python3 "$TOP/doc/verify.py" "$TOP"/bundles/softmax-* "$(id_of "$TOP"/bundles/relu-*)"
}

test_the_second_verifier_says_what_it_lacks() {
	local python
	python=$(python3 -c 'import sys; print(sys.executable)')
	b=$(echo "$TOP"/bundles/softmax-*.tar)
	refuses 2 "'minisign': No such file or directory; install it" env PATH=/absent "$python" "$TOP/doc/verify.py" "$b" "$(id_of "$b")"
	refuses 2 "'absent.tar': No such file" python3 "$TOP/doc/verify.py" absent.tar "$(id_of "$b")"
	zstd -q "$b" -o packed.zst
	refuses 2 'zstd -d' python3 "$TOP/doc/verify.py" packed.zst "$(id_of "$b")"
	for program in gzip xz; do
		$program -c "$b" >whole
		head -c 3000 whole >short
		{ cat short && echo damage && tail -c +3008 whole; } >flipped
		for file in short flipped; do
			exits '1|2' python3 "$TOP/doc/verify.py" $file "$(id_of "$b")"
			equal "$(wc -l <err)" 1
		done
	done
	exits 0 python3 "$TOP/doc/verify.py" "$b" "$(id_of "$b" | cut -c 8-39 | tr a-f A-F)"
	exits 2 python3 "$TOP/doc/verify.py" "$b" "$(id_of "$b" | cut -c -38)"
	exits 2 python3 "$TOP/doc/verify.py" "$b"
	has err usage:
}

test_the_second_verifier_reads_a_bundle_that_was_put_back_into_a_tar_file() {
	needs minisign
	untar "$TOP"/bundles/softmax-* bag
	tar -czf named.tgz ./bag
	tar -cJf dot.txz -C bag .
	for file in named.tgz dot.txz; do
		exits 0 python3 "$TOP/doc/verify.py" $file "$(id_of "$TOP"/bundles/softmax-*)"
	done
}

test_the_second_verifier_fails_what_kbundle_fails() {
	# usage: both_fail TEXT COMMAND...
	both_fail() {
		untar "$TOP"/bundles/softmax-* bag
		(cd bag && "${@:2}")
		tar -cf bad.tar bag
		exits 1 kbundle verify bad.tar
		exits 1 second_opinion bad.tar
		has err "$1"
	}
	alter() {
		echo >>data/sources/main/kernels/softmax/softmax.c
	}
	forge() {
		"$@"
		resign .
	}
	both_fail 'was altered' alter
	both_fail 'missing or extra' touch data/extra
	both_fail 'signature does not hold' sed -i '3s/kbundle/kbundlE/' tagmanifest-sha256.txt.minisig
	both_fail "is not the commit's" forge alter
	both_fail "is not the commit's" forge edit data/bundle.json '.executable = ["sources/main/kernels/softmax/softmax.c"]'
	both_fail 'missing or malformed' forge rm -r data/git
}

run_tests
