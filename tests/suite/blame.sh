#!/usr/bin/env bash
# Whose fault it is when a rerun fails: the bundle's, which is exit 1, or this machine's, which is exit 2.
# shellcheck disable=SC2016 # the scripts are for the inner shell
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

fixtures() {
	needs sandbox /usr/bin/python3
}

# usage: file PATH LINE...
file() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${@:2}" >"$1"
	chmod +x "$1"
}

# usage: library NAME [FLAG...]
library() {
	mkdir -p tools/lib
	cc -shared -fPIC -x c - -o "tools/lib/lib$1.so" "${@:2}" <<<"int $1(void) { return 1; }"
}

# usage: authored JQ_EXPRESSION
# Set $b to a bundle of ./repo, whose author has the programs, libraries and modules of ./tools.
authored() {
	mkdir -p tools/{bin,lib,python} repo
	jq -n --arg tools "$PWD/tools" '{name: "bench", sources: ["src/"], protocol: {launches: 1},
		environment: {PATH: "\($tools)/bin", LD_LIBRARY_PATH: "\($tools)/lib", PYTHONPATH: "\($tools)/python"}}' >repo/kbundle.json
	change repo "$1"
	exits "${AUTHORS_EXIT-0}" bundle repo --mount "$PWD/tools" --device cpu
	b=$(cat out)
}

review() {
	rm -rf again
	kbundle rerun "$b" -p "$PUB" --mount "$PWD/tools" -o again "$@"
}

examine() {
	kbundle doctor "$b" --mount "$PWD/tools" "$@"
}

# usage: forge JQ_EXPRESSION
forge() {
	[ "$b" = bag ] || untar "$b" bag
	edit bag/data/bundle.json "$1"
	resign bag
	b=bag
}

# What the first release would have written.
without_record() {
	forge 'del(.needs, .packages)'
}

# usage: excused TEXT...
excused() {
	exits 2 review "${OPTIONS[@]}"
	has err "$@"
	is_empty again
}

# usage: blamed [TEXT...]
blamed() {
	exits 1 review "${OPTIONS[@]}"
	has out FAILED "$@"
	described again/*.tar '.status != "passed"'
}

OPTIONS=()

test_a_Python_package_that_the_launch_or_the_check_imports() {
	file tools/python/fastmath/__init__.py 'ONE = 1'
	file tools/python/fast_math-2.1.dist-info/RECORD 'fastmath/__init__.py,,'
	file tools/python/oracle.py ''
	file tools/python/charts.py ''
	file repo/src/bench.py 'import json, local' 'print(local.ONE)'
	file repo/src/local.py 'from fastmath import ONE'
	file repo/src/check.sh '#!/bin/sh' 'python3 src/compare.py'
	file repo/src/compare.py 'import oracle'
	file repo/src/plot.py 'import charts'
	authored '.command = {run: ["python3", "src/bench.py"], check: ["src/check.sh"]}'
	described "$b" '.needs.python == "python3" and .packages == [{name: "fast_math", version: "2.1", imported: ["fastmath"]},
		{name: "oracle", version: "unknown", imported: ["oracle"]}]'
	follows_schemas "$b"
	rm tools/python/charts.py
	exits 0 examine
	has out 'ready to rerun' 'fastmath, oracle'
	exits 6 review
	described again/*.tar '.needs.cpuFeatures == null and .needs.memoryBytes == null'

	rm tools/python/oracle.py
	excused 'check: exit status 1' 'Python has no module oracle in the sandbox'
	rm -r tools/python/fast*
	excused 'launch 1' 'no module fastmath in the sandbox; the bundle used fast_math 2.1'
	exits 2 examine --json
	holds out '[.findings[] | select(.state == "missing").needed] == ["fastmath", "oracle"]'

	without_record
	excused 'no module fastmath'
	exits 0 examine
	has out 'the bundle does not record what its code starts, loads or imports' 'not all could be checked'
	lacks out 'ready to rerun'
}

test_a_package_that_is_found_at_run_time_or_is_broken_or_whose_absence_is_caught() {
	file tools/elsewhere/hidden.py ''
	file tools/python/outer.py 'import inner'
	file tools/python/inner.py ''
	file tools/python/polite.py ''
	file repo/src/bench.py '#!/usr/bin/env python3' "import sys; sys.path.append('$PWD/tools/elsewhere')" 'try: import polite' \
		'except ImportError: sys.exit("please install polite.")' 'import outer, hidden' 'print(1)'
	authored '.command.run = ["src/bench.py"]'
	exits 0 examine
	has out 'only a rerun can tell where its scripts find hidden'
	rm tools/elsewhere/hidden.py
	excused 'no module hidden'
	rm tools/python/inner.py
	excused "No module named 'inner'" 'Python cannot import outer'
	rm tools/python/polite.py
	excused 'no module polite'
}

test_a_library_that_is_linked_or_loaded_or_that_a_helper_needs() {
	library linked
	library loaded
	library helped
	mkdir tools/bin
	cc -x c - -o tools/bin/helper -L tools/lib -lhelped <<<'int helped(void); int main(void) { return !helped(); }'
	file repo/src/own.c 'int own(void) { return 0; }'
	file repo/src/bench.c '#include <dlfcn.h>' '#include <stdio.h>' 'int linked(void), own(void);' \
		'int main(void) { if (!dlopen("libloaded.so", RTLD_NOW)) return fputs(dlerror(), stderr), 1;' \
		'printf("%d\n", linked() + own()); }'
	file repo/src/build.sh 'echo "int linked;" | cc -shared -x c - -o /tmp/liblinked.so' 'cc -shared src/own.c -o libown.so' \
		'cc src/bench.c -o bench -L /tmp -L . -llinked -lown -ldl -Wl,-rpath,\$ORIGIN'
	authored '.command = {build: ["sh", "src/build.sh"], run: ["./bench"], check: ["sh", "-c", "helper || exit 1"]}'
	exits 0 examine
	lacks out libown
	rm tools/lib/libhelped.so
	excused 'the library libhelped.so is not in the sandbox, so helper cannot start'
	rm tools/lib/libloaded.so
	excused 'the library libloaded.so is not in the sandbox'
	rm tools/lib/liblinked.so
	excused 'the library liblinked.so is not in the sandbox, so bench cannot start'
	exits 2 examine --json
	holds out '[.findings[] | select(.state == "missing").needed] == ["liblinked.so", "libloaded.so"]'
	without_record
	excused liblinked.so
	exits 2 examine
	has out 'needs liblinked.so; here: none' 'not ready'
}

test_a_helper_an_interpreter_or_a_granted_folder() {
	file tools/bin/judge '#!/bin/sh' 'echo same'
	file tools/data/time 1
	cp /bin/sh tools/bin/oddsh
	file repo/src/bench '#!/usr/bin/env oddsh' "cat $PWD/tools/data/time"
	authored '.command = {run: ["src/bench"], check: ["sh", "-c", "judge | grep same"]}'
	rm tools/bin/judge
	excused 'check: exit status 1' 'the program judge is not in the sandbox'
	rm tools/bin/oddsh
	excused 'the interpreter oddsh is not in the sandbox'
	exits 2 examine --json
	holds out '[.findings[] | select(.state == "missing").needed] == ["judge", "oddsh"]'
	authored ".command.run = [\"cat\", \"$PWD/tools/data/time\"]"
	exits 2 kbundle rerun "$b" -p "$PUB"
	has err 'its author granted a folder called tools; grant yours with --mount'
}

test_a_pipeline_that_hides_the_exit_status() {
	file tools/python/timer.py ''
	file repo/src/bench.py 'import timer' 'print(1)'
	authored '.command.run = ["sh", "-c", "python3 src/bench.py | tail -n 1"]'
	rm tools/python/timer.py
	excused 'no samples' 'no module timer'
}

test_a_module_that_make_a_variable_or_a_here_document_leads_to() {
	for run in '["make", "-sC", "src"]' '["sh", "src/variable.sh"]' '["sh", "src/here.sh"]' '["sh", "src/silent.sh"]'; do
		file tools/python/fastmath.py 'ONE = 1'
		file repo/src/bench.py 'import fastmath' 'print(fastmath.ONE)'
		file repo/src/Makefile 'PY ?= python3' 'all: ; $(PY) bench.py'
		file repo/src/variable.sh 'PY=${PYTHON:-python3}' '"$PY" src/bench.py'
		file repo/src/here.sh 'python3 - <<END' 'import fastmath' 'print(1)' END
		file repo/src/silent.sh 'python3 src/bench.py 2>/dev/null | cat'
		authored ".command.run = $run"
		rm -r tools/python/*
		excused 'Python has no module fastmath'
		exits 2 examine
		has out fastmath 'not ready'
	done
}

test_a_module_whose_name_is_put_together_at_run_time() {
	file tools/python/fastmath.py 'ONE = 1'
	file repo/src/bench.py 'import importlib, sys' 'print(importlib.import_module("fast" + sys.argv[1]).ONE)'
	authored '.command.run = ["python3", "src/bench.py", "math"]'
	rm -r tools/python/*
	excused 'Python has no module fastmath'
}

test_a_module_that_a_build_imports() {
	file tools/python/generator.py ''
	authored '.command = {build: ["python3", "-c", "import generator; open(\"made\", \"w\")"], run: ["echo", "1"]} | .sources = ["kbundle.json"]'
	rm tools/python/generator.py
	excused 'no module generator'
	exits 2 kbundle rebuild "$b" -p "$PUB" --mount "$PWD/tools"
	has err 'no module generator'
}

# Set $b to a bundle whose check runs tools/check, so that a test can make it fail for the reviewer alone.
with_foreign_check() {
	file tools/check ''
	file tools/bin/judge ''
	file tools/python/present.py ''
	file repo/src/bench.py 'import present' 'print(1)'
	authored ".command = {run: [\"python3\", \"src/bench.py\"], check: [\"sh\", \"-c\", \". $PWD/tools/check; exit; judge\"]}"
}

test_words_alone_excuse_nothing() {
	with_foreign_check
	while read -r status words; do
		file tools/check 'echo "Traceback (most recent call last):"' "echo \"$words\"" "exit $status"
		blamed 'output     failed'
	done <<-'END'
		1 ModuleNotFoundError: No module named 'present'
		1 please install present
		127 sh: 1: judge: not found
		1 sh: 1: never-used: not found
		127 judge: error while loading shared libraries: libc.so.6: cannot open shared object file
		1 cat: expected.txt: No such file or directory
		1 No space left on device; MemoryError; CUDA out of memory; no kernel image; driver version is insufficient
		132 Illegal instruction
		137 Killed
	END
	file tools/check 'echo "sh: 1: judge: not found"'
	rm tools/bin/judge
	exits 6 review
	without_record
	file tools/check "echo \"ModuleNotFoundError: No module named 'never_used'\"" 'exit 1'
	blamed
}

test_what_cannot_be_told_stays_a_failure_with_the_differences() {
	with_foreign_check
	forge '.toolchain.ld = "GNU ld 1.0"'
	rm tools/bin/judge
	file tools/check 'echo 3 values are wrong' 'exit 1'
	blamed 'program.judge: stored present, new absent' 'toolchain.ld: stored GNU ld 1.0'
	exits 1 review --json
	holds out '[.differences[].field] | contains(["program.judge", "toolchain.ld"])'
	b=$(kbundle collect bag -s "$KEY" -o collected)
	exits 1 review
	has out 'program.judge: stored present, new absent'
	exits 1 review --json
	holds out '[.members[].differences[].field] | contains(["program.judge"])'
}

test_only_what_the_author_got_past_is_excused() {
	file tools/bin/helper 'echo 1'
	file repo/src/bench.sh '#!/bin/sh' 'helper || exit' 'exit 3'
	AUTHORS_EXIT=1 authored '.command.run = ["src/bench.sh"]'
	crashed=$b
	AUTHORS_EXIT=1 authored '.command = {run: ["sh", "-c", "helper"], check: ["false"]}'
	rm tools/bin/helper
	excused 'the program helper'
	b=$crashed blamed 'program.helper'
}

test_a_collection_signs_only_for_the_members_that_could_run() {
	file tools/bin/helper 'echo 1'
	file repo/src/unused ''
	authored '.command.run = ["sh", "-c", "helper"]'
	# The same sources and build, so that only their needs tell the two apart.
	rm -r bundles
	change repo '.matrix.implementations = {plain: {command: {run: ["echo", "1"]}}, wanting: {command}}'
	bundle repo --mount "$PWD/tools"
	b=$(kbundle collect bundles -s "$KEY" -o collected)
	rm tools/bin/helper
	exits 2 review
	has out 'the program helper is not in the sandbox' '1 could not be run'
	described again/*.tar '.members | length == 1'
	exits 2 examine
}

test_a_lesser_CPU_or_less_memory() {
	with_foreign_check
	file tools/check 'kill -ILL $$'
	forge '.software.cpu = "another"'
	blamed
	forge '.needs.cpuFeatures += ["avx1024"]'
	excused "this CPU lacks the author's avx1024; rerun it on one like the another"
	file tools/check 'python3 -c "bytes(1 << 50)"'
	blamed MemoryError
	forge '.needs.memoryBytes = 1125899906842624'
	excused "the author's had 1048576 GiB"
	without_record
	file tools/check 'kill -ILL $$'
	excused 'this CPU lacks an instruction'
}

test_a_full_disk() {
	with_foreign_check
	mkdir small
	for check in 'head -c 9M /dev/zero >/tmp/big || { rm /tmp/big; exit 1; }' 'head -c 9M /dev/zero >big 2>&-; exit 1'; do
		file tools/check "$check"
		TMPDIR=$PWD/small exits 2 unshare --user --map-root-user --mount sh -c 'mount -t tmpfs -o size=4M none small && exec "$@"' - \
			kbundle rerun "$b" -p "$PUB" --mount "$PWD/tools" -o again --max-scratch 1G
		has err 'the disk under TMPDIR is full'
		is_empty again
	done
}

run_tests
