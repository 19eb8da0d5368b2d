#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

fixtures() {
	bench_repo bench
	imported "bench/$TIMINGS" --only level1/12 --by-reference --protocol kernelbench-2025-07 >path
}

test_a_reference_is_stated_until_a_clone_proves_it() {
	b=$(cat "$FIXTURES/path")
	untar "$b" unpacked
	equal "$(cd unpacked/data && echo *)" 'README.txt bundle.json record.json'
	exits 0 kbundle verify -p "$PUB" "$b"
	has out 'git proof       none     the pin is stated but not proven' 'give a clone with --repo'
	lines_repo other 1
	exits 0 kbundle verify -p "$PUB" "$b" --repo other --repo "$FIXTURES/bench"
	has out "git proof       ok       1 file in commit $(git -C "$FIXTURES/bench" rev-parse timed), 1 of them supplied"
	exits 2 kbundle verify -p "$PUB" "$b" --repo other
	has err 'no clone given has commit' 'https://example.org/bench.git'
	exits 3 kbundle verify "$b" --repo "$FIXTURES/bench"
	follows_schemas "$b"
}

test_a_rerun_takes_the_timed_source_from_a_clone_and_keeps_it_out_of_the_attestation() {
	needs_torch
	b=$(cat "$FIXTURES/path")
	exits 7 retimed "$b"
	refuses 2 'pinned by reference; give a clone of https://example.org/bench.git' retimed "$b" --any-hardware
	exits 7 retimed "$b" --any-hardware --repo "$FIXTURES/bench" "${QUICK[@]}" -o again
	described again/*.tar '.tensors.inputs[0].shape == [12, 12]'
	untar again/*.tar unpacked
	lacks unpacked 'def forward'
	exits 0 kbundle verify unpacked --id "$(id_of again/*.tar)" --repo "$FIXTURES/bench"
}

# usage: lie JQ_EXPRESSION TEXT [OPTION...]
lie() {
	untar "$(cat "$FIXTURES/path")" lie
	edit lie/data/bundle.json "$1"
	resign lie
	exits 1 kbundle verify -p "$PUB" lie "${@:3}"
	has err "$2"
}

test_false_references_fail() {
	local repo=(--repo "$FIXTURES/bench")
	lie ".pins[0].commit = \"$(git -C "$FIXTURES/bench" rev-parse HEAD)\"" 'the reference differs from the file' "${repo[@]}"
	lie '.executable = ["sources/" + .recipe.torch.problem]' 'the reference differs from the file' "${repo[@]}"
	lie '.pins[0].references += [.pins[0].references[0] | .path = "results"]' 'is not a regular file in commit' "${repo[@]}"
	lie '.pins[0].references += [.pins[0].references[0] | .path = "../../x"]' 'not a plain relative path'
	lie '.pins += [.pins[0] | .name = ".."]' 'not a plain relative path'
	lie '.pins[0].references += .pins[0].references' 'is referred to twice'
	lie 'del(.pins[0].commit)' 'a reference needs a commit'
	lie '.pins[0].references[0].sha256 = "0" * 64' "is not the workload's definition"
	lie '.pins[0].references = []' 'the proof lacks commit'
}

test_any_run_can_refer_to_its_sources_also_in_a_submodule() {
	lines_repo inner 5 6 7
	mkdir outer
	commit outer
	git -C outer -c protocol.file.allow=always submodule add -q "$PWD/inner" inner
	jq '.sources = ["inner/bench.sh", "inner/src"] | .command.run = ["sh", "-c", "cd inner; cat bench.sh >&2; ./bench.sh"]' \
		inner/kbundle.json >outer/kbundle.json
	commit outer
	b=$(bundle outer --by-reference)
	untar "$b" unpacked
	equal "$(cd unpacked/data && echo *)" 'README.txt bundle.json record.json samples.json'
	exits 0 kbundle show "$b"
	has out 'reported (measured run)' '3 left out and pinned by reference'
	tree() {
		member "$1" data/record.json | jq .implementation.spec.projectRevision.treeDigest
	}
	equal "$(tree "$b")" "$(tree "$(bundle outer)")"
	rm outer/inner/bench.sh
	exits 6 kbundle rerun -p "$PUB" "$b" --repo outer --json
	holds out '.ratio == 1'
	refuses 2 'choose one' bundle outer --by-reference --anonymous
}

run_tests
