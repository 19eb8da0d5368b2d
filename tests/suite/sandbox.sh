#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# usage: script LINE...
# A repository in ./repo whose one launch runs these lines.
script() {
	lines_repo repo 1
	printf '%s\n' '#!/bin/sh' "$@" >repo/bench.sh
	commit repo
}

# usage: packed_as STATUS TEXT
packed_as() {
	exits 1 bundle repo
	has err "$2"
	untar "$(cat out)" bag
	holds bag/data/record.json ".run.spec.status == \"$1\" and .run.spec.timing == null"
	[ ! -e bag/data/samples.json ]
	exits 0 kbundle verify -p "$PUB" bag
	has out "the run ended in $1"
}

test_the_code_sees_only_its_sources() {
	needs sandbox
	echo private >"$HOME/private"
	script "cat '$HOME/private' '$KEY' '$PWD/repo/unlisted' >&2" "touch '$PWD/escaped' /usr/escaped" \
		'env >&2' 'uname -n >&2' 'echo changed >src/times.txt' 'echo 1'
	echo unlisted-content >repo/unlisted
	commit repo
	untar "$(TOKEN=hidden-token bundle repo)" bag
	equal "$(grep -c 'No such file' bag/data/logs/launch-1.log)" 4
	has bag/data/logs/launch-1.log 'Read-only file system' KBUNDLE_LAUNCH=0 KBUNDLE_SEED=42
	equal "$(tail -n 1 bag/data/logs/launch-1.log)" kbundle
	lacks bag hidden-token
	[ ! -e escaped ]
	equal "$(cat bag/data/sources/main/src/times.txt)" 1
	holds bag/data/bundle.json '.sandbox'
}

# usage: readable FILE...
# Print those of the files that a launch can read, which also builds with cc.
readable() {
	script 'cc --version >&2' "for file in $(printf "'%s' " "$@"); do" \
		"head -c 1 \"\$file\" >/dev/null 2>&1 && echo \"read \${file##*/}\" >&2; done" 'echo 1'
	member "$(bundle repo)" data/logs/launch-1.log >log
	sed -n 's/^read //p' log | xargs
}

# usage: fill FOLDER PATH...
fill() {
	local path
	for path in "${@:2}"; do
		mkdir -p "$1/$(dirname "$path")"
		echo content >"$1/$path"
	done
}

test_a_compiler_shows_only_its_own_parts_of_a_prefix() {
	local prefix others=(.env share/keyrings/login state/history bin/backup lib/notes lib/app/token lib/python3.11/site-packages/own.py)
	needs sandbox
	for prefix in "$HOME/.local" "$PWD/a [project]"; do
		fill "$prefix" "${others[@]}" include/own.h lib/libown.so.1.2 lib/gcc/13/specs bin/x86_64-linux-gnu-ld
		ln -s libown.so.1.2 "$prefix/lib/libown.so.1"
		[[ $prefix = *.local ]] || git init -q "$prefix"
		printf '%s\n' '#!/bin/sh' 'echo the cc of the prefix' >"$prefix/bin/cc"
		chmod +x "$prefix/bin/cc"
		equal "$(PATH=$prefix/bin:$PATH readable "${others[@]/#/$prefix/}" "$prefix"/{include/own.h,lib/libown.so.1,lib/gcc/13/specs,bin/x86*})" \
			'own.h libown.so.1 specs x86_64-linux-gnu-ld'
		has log 'the cc of the prefix'
	done
	# An installation's programs and libraries are all its own.
	prefix=$HOME/conda
	fill "$prefix" conda-meta/history .condarc envs/other/secret bin/{nvcc,tool} lib/data targets/x/header.h
	chmod +x "$prefix/bin/nvcc"
	equal "$(PATH=$prefix/bin:$PATH readable "$prefix"/{conda-meta/history,.condarc,envs/other/secret,bin/tool,lib/data,targets/x/header.h})" \
		'tool data header.h'
}

test_a_personal_folder_on_LD_LIBRARY_PATH_shows_only_its_libraries() {
	needs sandbox
	git init -q project
	for folder in "$HOME/libraries" "$PWD/project/build"; do
		fill "$folder" .env notes.txt results/data libown.so plugins/plugin.so
		equal "$(LD_LIBRARY_PATH=$folder readable "$folder"/{.env,notes.txt,results/data,libown.so,plugins/plugin.so})" \
			'libown.so plugin.so'
	done
}

test_memory_that_no_process_shows_is_counted_once() {
	needs sandbox
	script
	cat >repo/src/hold.c <<-'END'
		#define _GNU_SOURCE
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		#include <sys/mman.h>
		#include <sys/msg.h>
		#include <sys/shm.h>
		#include <unistd.h>
		enum { MIB = 1 << 20 };
		static struct { long type; char text[8192]; } message = {1};
		/* usage: hold KIND MIB SECONDS; a kind in capitals stays mapped. */
		int main(int argc, char **argv) {
			for (int i = 0; i < atoi(argv[2]); i++) {
				char kind = argv[1][0], *at = NULL;
				int id;
				if (kind == 's' || kind == 'S')
					at = shmat(id = shmget(IPC_PRIVATE, MIB, 0600), NULL, 0);
				if ((kind == 'f' || kind == 'F') && ftruncate(id = memfd_create("held", 0), MIB) == 0)
					at = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, id, 0);
				for (int j = 0; kind == 'q' && j < 128; j++)
					msgsnd(id = j % 2 ? id : msgget(IPC_PRIVATE, 0600), &message, sizeof message.text, 0);
				if (at != NULL)
					memset(at, 1, MIB);
				if (kind == 's' || kind == 'f')
					munmap(at, MIB);
			}
			sleep(atoi(argv[3]));
			puts("1");
		}
	END
	cc repo/src/hold.c -o repo/src/hold
	for command in 'src/hold segments 80 600' 'src/hold segments 80 0; sleep 600' 'src/hold files 80 600' \
		'src/hold queues 80 600' 'unshare --user --ipc src/hold segments 80 600'; do
		change repo ".command.run = [\"sh\", \"-c\", \"$command\"] | .timeout = 60"
		exits 2 bundle repo --max-memory 64M
		has err 'took more memory than the limit of 64 MiB'
	done
	# In a namespace of the test's own, where the segments end with it.
	change repo '.command.run = ["src/hold", "segments", "80", "600"]'
	exits 2 unshare --user --map-root-user --ipc kbundle run repo -o none --no-sandbox --max-memory 64M
	has err 'took more memory'
	change repo '.command.run = ["sh", "-c", "src/hold Segments 24 3 & src/hold Files 24 3; wait"]'
	exits 0 bundle repo --max-memory 64M
}

test_the_code_has_no_network() {
	needs sandbox
	exec 4< <(exec "$(type -P python3)" -c 'import socket, time
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
time.sleep(120)')
	listener=$!
	trap 'kill $listener' EXIT
	read -r -u 4 port
	script "bash -c ': </dev/tcp/127.0.0.1/$port' && echo 1"
	exits 0 bundle repo --no-sandbox
	packed_as runtime_error 'Connection refused'
}

test_without_the_sandbox_the_bundle_says_so_and_names_no_local_path() {
	mkdir -p "$HOME/scratch"
	script 'pwd >&2' 'env >&2' 'echo 1'
	untar "$(TMPDIR=$HOME/scratch LD_LIBRARY_PATH=$HOME/scratch bundle repo --no-sandbox)" bag
	holds bag/data/bundle.json '.sandbox == false'
	has bag/data/logs/launch-1.log /kbundle/sources/main
	lacks bag "$HOME"
	is_empty "$HOME/scratch"
}

test_a_sandbox_that_cannot_start_is_not_a_failed_run() {
	needs sandbox
	script 'echo 1'
	PATH=$BUILD:/nowhere exits 2 kbundle run repo -o none
	has err 'install bubblewrap' '--no-sandbox'
	# The real bubblewrap, where it may make no namespaces, as in most containers.
	exits 2 unshare --user --map-root-user sh -c \
		'echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --bounding-set -all kbundle run repo -o none'
	has err 'bubblewrap cannot start' '--no-sandbox'
	is_empty none
}

test_failures_are_packed_with_their_status_and_no_timing() {
	script 'echo 1' 'echo last words >&2' 'exit 3'
	packed_as runtime_error 'launch 1: exit status 3: last words'
	has bag/data/logs/launch-1.log 'last words'
	script "kill -SEGV \$\$"
	packed_as runtime_error 'signal 11'
	script "[ \$KBUNDLE_LAUNCH = 0 ] && echo 1"
	change repo '.protocol.launches = 2'
	packed_as runtime_error 'launch 2'
	change repo '.command.build = ["no-such-make"]'
	packed_as compile_error 'no-such-make'
	script 'sleep 600'
	change repo '.timeout = 0.5'
	packed_as timeout 'timed out after 0.5 s'
}

test_lines_are_numbers_and_anything_else_is_quoted() {
	script "printf '1.5\r\n\n  2e3 \n0.0014'"
	member "$(bundle repo)" data/samples.json >samples
	holds samples '.launches == [{ns: [1500, 2000000, 1]}]'
	script 'echo 1' 'echo 2,5'
	packed_as runtime_error 'line 2 of standard output: "2,5" is not a number'
	for line in nan inf 0x10 '1 ms' -1 0; do
		script "echo '$line'"
		packed_as runtime_error "\"$line\" is no"
	done
	script true
	packed_as runtime_error 'no samples'
}

test_artifacts_are_packed_but_links_are_not_followed() {
	script 'mkdir -p results && echo traced >results/trace.csv' 'echo 1'
	change repo '.artifacts = ["results/trace.csv"] | .command.check = ["grep", "traced", "results/trace.csv"]'
	untar "$(bundle repo)" bag
	equal "$(cat bag/data/artifacts/results/trace.csv)" traced
	holds bag/data/bundle.json '.correctness.result == "passed"'
	script "ln -s '$SCRATCH' results" 'echo 1'
	change repo '.artifacts = ["results/author.key"]'
	packed_as incomplete_evidence 'is a link'
	lacks bag "$(tail -n 1 "$KEY")"
}

test_an_interrupt_ends_the_run_and_leaves_nothing() {
	local status=0
	mkdir scratch
	script 'mkfifo held' 'exec 3<>held' 'touch started' 'sleep 600'
	TMPDIR=$PWD/scratch "$BUILD/kbundle" run repo -o none "${SANDBOX[@]}" &
	runner=$!
	until [ -e "$(echo scratch/*/work/sources/main/started)" ]; do
		kill -0 $runner
		sleep 0.05
	done
	exec 4<"$(echo scratch/*/work/sources/main/held)"
	kill -TERM $runner
	wait $runner || status=$?
	equal $status 143
	# The pipe reaches its end only when no process of the run holds it any more.
	timeout 60 cat <&4
	is_empty scratch
	is_empty none
}

test_doctor_gives_the_remedy_for_what_forbids_the_sandbox() {
	needs sandbox
	file bin/bwrap '#!/bin/sh' 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1'
	chmod +x bin/bwrap
	# usage: on_machine_with FILE TEXT
	on_machine_with() {
		local binds=() folder
		for folder in /*; do
			[[ $folder =~ ^/(proc|run|dev)$ ]] || binds+=(--bind "$folder" "$folder")
		done
		echo "$2" >text
		exits 0 bwrap "${binds[@]}" --dev /dev --proc /proc --tmpfs /proc/sys --ro-bind text "$1" --setenv PATH "$PWD/bin:$PATH" kbundle doctor
	}
	on_machine_with /proc/sys/kernel/apparmor_restrict_unprivileged_userns 1
	has out 'Permission denied' "profile kbundle \"$(realpath "$BUILD/kbundle")\" flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/kbundle"
	on_machine_with /.dockerenv ''
	has out '--security-opt seccomp=unconfined'
	on_machine_with /run/.containerenv ''
	has out 'Podman' 'unmask=ALL'
	on_machine_with /proc/sys/user/max_user_namespaces 0
	has out 'sudo sysctl -w user.max_user_namespaces=15000'
	on_machine_with /proc/sys/kernel/apparmor_restrict_unprivileged_userns 0
	lacks out AppArmor
}

run_tests
