#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

LONG="src/$(printf 'a long folder name %.0s' 1 2 3 4 5 6)/é ü.h"

git() {
	command git -c protocol.file.allow=always "$@"
}

# A repository with everything in it, and what a plain clone of it holds once its links are followed.
fixtures() {
	mkdir -p inner outer/include origin/{lib,other,"${LONG%/*}"}
	echo inner >inner/deep.h
	commit inner
	echo outer >outer/include/a.h
	ln -s ../nested/deep.h outer/include/deep.h
	commit outer
	git -C outer submodule -q add "$PWD/inner" nested
	commit outer
	lines_repo origin 1 2 3
	git -C origin config uploadpack.allowFilter true
	git -C origin submodule -q add "$PWD/outer" third
	echo accented >"origin/$LONG"
	printf 'one\ntwo\n' >origin/lib/real.h
	printf '#!/bin/sh\n' >origin/lib/tool
	chmod +x origin/lib/tool
	echo unused >origin/other/file
	ln -s ../lib/real.h origin/src/file.h
	ln -s file.h origin/src/again.h
	ln -s ../lib origin/src/folder
	ln -s ../third/include origin/src/third
	ln -s nothing origin/src/dangling
	sed -i 's|^sed |./src/folder/tool \&\& sed |' origin/bench.sh
	commit origin
	commit origin
	git clone -q --recursive origin plain
	mkdir expected
	rm plain/src/dangling
	cp -rL plain/{bench.sh,kbundle.json,src} expected
}

clone() {
	git clone -q --recursive "$@" "file://$FIXTURES/origin" repo
}

# usage: gives_the_plain_bytes FOLDER
gives_the_plain_bytes() {
	kbundle unpack "$(bundle "$1")" -o bag
	diff -r "$FIXTURES/expected" bag/data/sources/main
	[ -x bag/data/sources/main/bench.sh ]
	exits 0 kbundle verify -p "$PUB" bag
	has out "git proof       ok       10 files in commit $(git -C "$FIXTURES/origin" rev-parse HEAD)"
	rm -r bag
}

test_a_plain_clone_with_submodules_links_and_odd_names() {
	clone
	gives_the_plain_bytes repo
	described bundles/*.tar '.pins[0].links | keys == ["src/again.h", "src/file.h", "src/folder", "src/third", "third/include/deep.h"]'
	exits 6 kbundle rerun -p "$PUB" bundles
	follows_schemas bundles/*.tar
	exits 6 kbundle rerun -p "$PUB" "$(bundle repo --by-reference)" --repo repo
}

test_a_shallow_clone() {
	clone --depth 1 --shallow-submodules
	gives_the_plain_bytes repo
}

test_a_sparse_clone_with_a_sparse_index() {
	clone
	git -C repo sparse-checkout set --sparse-index other
	[ ! -e repo/src ]
	gives_the_plain_bytes repo
	git -C repo sparse-checkout disable
	rm repo/src/times.txt
	refuses 2 'src/times.txt (deleted)' bundle repo --device cpu
}

test_a_partial_clone() {
	clone --filter=blob:none --sparse
	git -C repo sparse-checkout set other
	git -C repo submodule -q update --init --recursive
	refuses 2 'this partial clone has not fetched it; add its folder with git sparse-checkout add' bundle repo --device cpu
	git -C repo sparse-checkout add src lib
	gives_the_plain_bytes repo
}

test_a_linked_worktree_with_a_detached_HEAD() {
	clone
	git -C repo worktree add -q --detach ../linked
	git -C repo checkout -q -b elsewhere HEAD~2
	git -C linked submodule -q update --init --recursive
	gives_the_plain_bytes linked
}

test_a_checkout_as_on_Windows() {
	clone -c core.autocrlf=true -c core.symlinks=false -c core.fileMode=false
	chmod -x repo/bench.sh
	has repo/bench.sh $'\r'
	[ ! -L repo/src/folder ]
	gives_the_plain_bytes repo
}

# usage: lie FOLDER JQ_EXPRESSION TEXT
lie() {
	rm -rf lie
	cp -r "$1" lie
	edit lie/data/bundle.json "$2"
	resign lie
	exits 1 kbundle verify -p "$PUB" lie
	has err "$3"
}

test_a_link_must_be_the_commits_and_stay_inside() {
	clone
	untar "$(bundle repo)" bag
	lie bag '.pins[0].links["src/file.h"] = "../lib/tool"' 'src/file.h is not a link to ../lib/tool'
	lie bag '.pins[0].links["bench.sh"] = "lib/real.h"' 'bench.sh is not a link'
	lie bag 'del(.pins[0].links["src/again.h"])' 'is not a regular file in commit'
	ln -sf ../other/file repo/src/file.h
	refuses 2 'src/file.h (changed)' bundle repo --device cpu
	b=$(bundle repo --allow-dirty)
	described "$b" '.pins[0].unproven == ["src/again.h", "src/file.h"]'
	equal "$(member "$b" data/sources/main/src/again.h)" unused
	for target in ../../outside "$KEY" folder/../x; do
		ln -sfn "$target" repo/src/file.h
		commit repo
		refuses 2 "is a link to $target, which is not a plain path within the repository; commit what it" bundle repo --device cpu
	done
	for target in .. . again.h; do
		ln -sfn $target repo/src/file.h
		commit repo
		refuses 2 'leads back to itself' bundle repo --device cpu
	done
}

test_Git_LFS_gives_the_real_file_proven_through_its_pointer() {
	needs git-lfs
	git lfs install --skip-repo >/dev/null
	lines_repo origin 1 2 3
	git -C origin lfs track '*.bin' >/dev/null
	seq 100000 >origin/src/data.bin
	git lfs pointer --file origin/bench.sh >origin/src/pointer.txt 2>/dev/null
	sed -i 's|^sed |grep -q 99999 src/data.bin \&\& sed |' origin/bench.sh
	commit origin
	git -C origin cat-file blob HEAD:src/data.bin >pointer
	has pointer 'oid sha256:'
	untar "$(bundle origin)" bag
	diff -r origin/src bag/data/sources/main/src
	exits 0 kbundle verify -p "$PUB" bag
	has out 'git proof       ok       5 files'
	exits 6 kbundle rerun -p "$PUB" "$(bundle origin --by-reference)" --repo origin
	lie bag 'del(.pins[0].lfs)' 'data.bin: differs from the file in commit'
	echo 1 >>bag/data/sources/main/src/data.bin
	lie bag . 'data.bin: differs from the file in commit'

	GIT_LFS_SKIP_SMUDGE=1 git clone -q "file://$PWD/origin" repo
	refuses 2 'src/data.bin: is in Git LFS, and this clone has only its pointer; run git lfs pull' bundle repo --device cpu
	git -C repo lfs fetch --include '*.bin'
	member "$(bundle repo)" data/sources/main/src/data.bin | cmp - origin/src/data.bin
	echo 1 >>origin/src/data.bin
	refuses 2 'src/data.bin (changed)' bundle origin --device cpu
}

test_several_repositories_and_generated_files() {
	mkdir -p beside far/away
	echo 2 >beside/two
	echo 3 >far/away/three
	commit beside
	commit far/away
	lines_repo repo 1
	printf '%s\n' gen/ vendor/ >repo/.gitignore
	mkdir -p repo/gen repo/vendor/lib
	echo 1 >repo/gen/one
	echo 4 >repo/vendor/lib/four
	commit repo/vendor/lib
	# shellcheck disable=SC2016 # for the benchmark's shell
	echo 'cat gen/one ../beside/two "$KBUNDLE_SOURCES/far/three" vendor/lib/four' >repo/bench.sh
	change repo ".command.run = [\"sh\", \"bench.sh\"] | .generated = [\"gen/\"] | .repositories = [
		{name: \"near\", path: \"../beside\", sources: [\"two\"]}, {name: \"lib\", path: \"vendor/lib\", sources: [\".\"]},
		{name: \"far\", path: \"$PWD/far/away\", sources: [\"t*\"]}]"
	b=$(bundle repo)
	member "$b" data/samples.json >samples
	holds samples '.launches[0].ns == [1000, 2000, 3000, 4000]'
	described "$b" ".pins[0].unproven == [\"gen/one\"] and .pins[1].commit == \"$(git -C beside rev-parse HEAD)\""
	exits 0 kbundle verify -p "$PUB" "$b"
	has out '6 files in the commits of 4 repositories; 1 more declared unproven'
	follows_schemas "$b"
	untar "$b" bag
	lie bag '.recipe.places += [{path: "beside/x/y", repository: "far"}]' 'lies within'
	lie bag '.recipe.places[0].path = "../x"' 'not a plain relative path'
	mv beside moved
	exits 6 kbundle rerun -p "$PUB" "$b"
	refuses 2 'repositories: ../beside:' bundle repo --device cpu
	mv moved beside
	echo 5 >beside/two
	refuses 2 'repositories: ../beside: not as committed: two (changed)' bundle repo --device cpu
	change repo '.generated = ["none/"]'
	refuses 2 'generated: none/: matches no file' bundle repo --device cpu
	change repo '.repositories[0].name = "main"'
	refuses 2 '"main" is taken' bundle repo --device cpu
}

test_a_commit_on_no_remote_branch_gets_a_warning() {
	clone
	git -C repo checkout -q HEAD~1
	exits 0 bundle repo
	lacks err 'no remote branch'
	touch repo/new
	commit repo
	exits 0 bundle repo
	has err "commit $(git -C repo rev-parse --short=12 HEAD) of main is on no remote branch; push it"
}

test_a_SHA_256_repository_is_named() {
	git init -q --object-format=sha256 repo
	lines_repo repo 1
	refuses 2 'is in a SHA-256 repository; commit the sources to a SHA-1 one' bundle repo
}

test_another_users_repository_says_how_to_trust_it() {
	[ "$(id -u)" = 0 ] || skip 'only root can give a folder away'
	lines_repo repo 1
	chown -R 12345 repo
	refuses 2 "git config --global --add safe.directory with exactly this path, as * is not enough: $PWD/repo" bundle repo
	refuses 2 "another user's repository" bundle repo --allow-dirty
	git config --global --add safe.directory "$PWD/repo"
	exits 0 bundle repo
}

test_a_decomposed_name_is_packed_composed_and_proven_and_the_code_finds_it_as_it_was() {
	local composed=$'d\xc3\xa9j\xc3\xa0/caf\xc3\xa9.txt' decomposed=$'de\xcc\x81ja\xcc\x80/cafe\xcc\x81.txt'
	lines_repo mac 1 1 1
	file "mac/$decomposed" 7000
	file mac/bench.sh '#!/bin/sh' "cat $decomposed"
	change mac ".sources += [\"$composed\"] | .command += {unit: \"ns\", build: [\"touch\", \"built\"]}"
	b=$(bundle mac)
	equal "$(member "$b" "data/sources/main/$composed")" 7000
	described "$b" '.requires == ["decomposed-names"] and .pins[0].unproven == [] and (.code | length) == 1'
	exits 0 kbundle rerun -p "$PUB" "$b"
	second_opinion "$b"
	follows_schemas "$b"

	# No other file of the commit can be passed off under that name.
	untar "$b" bag
	cp bag/data/sources/main/kbundle.json "bag/data/sources/main/$composed"
	edit bag/data/bundle.json '.pins[0].spellings[] = "kbundle.json"'
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has err 'is not another spelling of that name'
	file "mac/$composed" 8
	commit mac
	exits 2 bundle mac
	has err "${composed##*/}"
}

run_tests
