#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

sources() {
	tar -tf "$1" | sed -n 's|^[^/]*/data/sources/main/||p' | paste -sd ' '
}

test_the_proof_holds_the_objects_that_git_prints() {
	local object
	lines_repo repo/deep/er 1
	rm -rf repo/deep/er/.git
	mkdir repo/unrelated
	echo x >repo/unrelated/file
	commit repo
	untar "$(bundle repo/deep/er)" bag
	git -C repo rev-parse HEAD HEAD: HEAD:deep HEAD:deep/er HEAD:deep/er/src | sort >expected
	equal "$(cd bag/data/git && echo *)" "$(xargs <expected)"
	while read -r object; do
		git -C repo cat-file "$(git -C repo cat-file -t "$object")" "$object" | cmp - "bag/data/git/$object"
	done <expected
	holds bag/data/bundle.json '.executable == ["sources/main/deep/er/bench.sh"] and .recipe.folder == "deep/er"'
}

test_sources_are_files_folders_and_globs() {
	lines_repo 'repo/[a]' 1
	rm -rf 'repo/[a]/.git'
	mkdir -p repo/include/x/y
	touch repo/include/{top.h,x/y/deep.h,x/no.txt} 'repo/[a]/'{one.c,two.c,three.txt,src/.DS_Store}
	echo '*.o' >repo/.gitignore
	edit 'repo/[a]/kbundle.json' '.sources += ["*.c", "../include/**/*.h", "./bench.sh"]'
	commit repo
	touch 'repo/[a]/src/built.o' repo/unlisted
	equal "$(sources "$(bundle 'repo/[a]')")" \
		'[a]/bench.sh [a]/kbundle.json [a]/one.c [a]/src/times.txt [a]/two.c include/top.h include/x/y/deep.h'
}

test_a_pattern_that_finds_nothing_or_leaves_is_refused() {
	lines_repo repo 1
	change repo '.sources += ["*.cu"]'
	refuses 2 '*.cu: matches no file' bundle repo --device cpu
	change repo '.sources = ["../outside"]'
	refuses 2 '../outside: leaves the repository' bundle repo --device cpu
	change repo '.sources = ["src"]'
	ln -s /etc/hostname repo/src/link
	commit repo
	refuses 2 'src/link: is a link to /etc/hostname' bundle repo --device cpu
	mv repo/src/link link
	touch 'repo/src/50%.txt'
	commit repo
	refuses 2 'src/50%.txt: the name holds a percent sign' bundle repo --device cpu
	mv 'repo/src/50%.txt' repo/src/TIMES.txt
	commit repo
	refuses 2 'differ only by case' bundle repo --device cpu
}

test_changed_and_untracked_files_are_refused_by_name() {
	lines_repo repo 1
	echo old >repo/src/gone
	commit repo
	echo 7 >repo/src/times.txt
	echo new >repo/src/new.h
	rm repo/src/gone
	refuses 2 'src/gone (deleted), src/new.h (untracked), src/times.txt (changed)' bundle repo --device cpu
	git -C repo add -A
	refuses 2 '--allow-dirty' bundle repo --device cpu
	is_empty bundles
	b=$(bundle repo --allow-dirty)
	untar "$b" bag
	holds bag/data/bundle.json '.pins[0].unproven == ["src/new.h", "src/times.txt"]'
	holds bag/data/samples.json '.launches[0].ns == [7000]'
	exits 0 kbundle verify -p "$PUB" "$b"
	grep -q '^  git proof  *partial .* 2 more declared unproven' out
}

test_without_a_commit_nothing_is_proven() {
	lines_repo repo 1
	rm -rf repo/.git
	refuses 2 'git init' bundle repo
	exits 0 kbundle verify -p "$PUB" "$(bundle repo --allow-dirty)"
	has out '3 files, all declared unproven'
	git init -q repo
	refuses 2 'no commit yet' bundle repo
}

test_a_submodule_is_proven_through_its_parent() {
	mkdir -p library/include
	echo '#pragma once' >library/include/a.h
	commit library
	lines_repo repo 1
	git -C repo -c protocol.file.allow=always submodule -q add ../library third
	change repo '.sources += ["third/include"]'
	untar "$(bundle repo)" bag
	exits 0 kbundle verify -p "$PUB" bag
	has out '4 files in commit'
	git clone -q repo fresh
	refuses 2 'git submodule update' bundle fresh --device cpu
	echo '// changed' >>bag/data/sources/main/third/include/a.h
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has err 'a.h: differs from the file in commit'
}

test_a_remote_is_stored_without_secrets_or_local_paths() {
	local url stored
	lines_repo repo 1
	git -C repo remote add origin placeholder
	while read -r url stored; do
		git -C repo remote set-url origin "$url"
		member "$(bundle repo)" data/bundle.json >meta
		holds meta ".pins[0].url == $stored"
	done <<-END
		https://me:s3cr@t@example.org/a/b.git?token=x "https://example.org/a/b.git"
		https://me:s3/cret@example.org/a/b.git null
		https://example.org/a/b.git?token=s3@cret null
		me@example.org:a/b.git "example.org:a/b.git"
		$PWD/elsewhere null
		file://$PWD/elsewhere null
	END
}

test_anonymous_leaves_out_the_proof_the_authors_and_the_remotes() {
	lines_repo library 1
	lines_repo repo 1
	git -C repo remote add origin https://example.org/a/b.git
	git -C repo -c protocol.file.allow=always submodule -q add "$PWD/library" third
	change repo '.authors = ["Writer, Some"] | .seed = 9007199254740993 | .sources = ["."]'
	sed -i 's/9007199254740992/9007199254740993/' repo/kbundle.json
	commit repo
	exits 0 bundle repo --anonymous
	lacks err 'not anonymous'
	untar "$(cat out)" bag
	exits 0 kbundle verify -p "$PUB" bag
	for text in Writer Author example.org "$PWD" "$(git -C repo rev-parse HEAD)" "$(git -C library rev-parse HEAD)"; do
		lacks bag "$text"
	done
	has bag/data/sources/main/kbundle.json 9007199254740993

	echo 'By Some Writer.' >repo/a.txt
	echo 'Ask author@example.org.' >repo/b.txt
	echo 'See https://example.org/a/b.' >repo/c.txt
	commit repo
	exits 0 bundle repo --anonymous
	has err 'not anonymous: data/sources/main/a.txt holds "Some Writer"' 'b.txt holds "author@example.org"' \
		'c.txt holds "example.org/a/b"'
}

run_tests
