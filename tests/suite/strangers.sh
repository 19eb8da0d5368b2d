#!/usr/bin/env bash
# A reviewer runs a bundle that somebody else made.
# shellcheck disable=SC2016 # the scripts are for the inner shell
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

fixtures() {
	needs sandbox
}

# usage: stranger LINE...
# Set $b to a bundle whose build and launch run these lines, but only once LD_LIBRARY_PATH has a folder "reviewer".
stranger() {
	rm -rf repo
	lines_repo repo 1
	printf '%s\n' '#!/bin/bash' 'case $LD_LIBRARY_PATH in */reviewer*) {' "$@" '} >&2 ;; esac' \
		'echo built >made' 'echo 1' >repo/bench.sh
	change repo ".build = [\"./bench.sh\"] | .machineCode = [\"made\"] | ${SPEC-.}"
	b=$(bundle repo)
	mkdir -p reviewer scratch
}

review() {
	LD_LIBRARY_PATH=$PWD/reviewer TMPDIR=$PWD/scratch kbundle "$1" "$b" -p "$PUB" "${@:2}"
}

# usage: both STATUS TEXT [OPTION...]
both() {
	local verb
	for verb in rebuild rerun; do
		exits "$1" review $verb "${@:3}"
		has err "$2"
		is_empty scratch
	done
}

test_the_home_folder_the_key_and_other_bundles_cannot_be_read() {
	echo private >"$HOME/private"
	mkdir reviewer
	# Even where they lie in a folder that the code is shown.
	cp "$KEY" reviewer/my.key
	echo library >reviewer/libdriver.so
	stranger "for file in '$HOME/private' '$KEY' '$PWD'/{bundles,reviewer}/*; do" \
		'head -c 1 "$file" >/dev/null 2>&1 && echo "read ${file##*/}"; done'
	cp "$b" reviewer/other.tar
	exits 6 review rerun -s reviewer/my.key -o reviewer
	for log in build launch-1; do
		equal "$(member reviewer/bench-rerun-*.tar data/logs/$log.log | grep read)" 'read libdriver.so'
	done
	stranger "! cat '$HOME/private' && ! cat '$KEY' && ! cat '$PWD/reviewer/other.tar' >/dev/null || exit 1"
	cp "$b" reviewer/this.tar
	b=reviewer/this.tar
	exits 0 review rebuild
	exits 1 review rerun --no-sandbox
}

test_a_home_folder_under_usr_is_hidden_too() {
	stranger '[ -z "$(ls -A /usr/share/doc)" ] || exit 1'
	HOME=/usr/share/doc exits 0 review rebuild
	exits 1 review rebuild
}

test_nothing_is_written_outside_the_scratch_folder() {
	mkdir elsewhere
	stranger "for folder in '$PWD'/{elsewhere,reviewer} '$HOME' / /usr /dev /kbundle /kbundle/{harness,inputs} /sys; do" \
		'touch "$folder/escaped" 2>/dev/null && exit 1; done' 'touch /tmp/own /dev/shm/own-$$ || exit 1'
	exits 0 review rebuild
	exits 6 review rerun
	equal "$(find . "$HOME" -name escaped)" ''
	is_empty scratch
}

test_neither_a_port_nor_a_socket_of_the_host_can_be_reached() {
	exec 4< <(exec "$(type -P python3)" -c 'import os, socket, time
server, named = socket.create_server(("127.0.0.1", 0)), socket.socket(socket.AF_UNIX)
named.bind(f"\0kbundle-test-{os.getpid()}")
named.listen()
print(server.getsockname()[1], os.getpid(), flush=True)
time.sleep(120)')
	listener=$!
	trap 'kill $listener' EXIT
	read -r -u 4 port number
	stranger "(: </dev/tcp/127.0.0.1/$port) 2>/dev/null && echo 'error: reached the port' && exit 1" \
		"perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0); exit !connect(S, pack_sockaddr_un(qq(\\0kbundle-test-$number)) =~ s/\\0+\$//r)' && exit 1"
	exits 0 review rebuild
	exits 6 review rerun
	exits 1 review rerun --no-sandbox
	has err 'reached the port'
	sed -i '/dev.tcp/d' repo/bench.sh
	b=$(bundle repo --allow-dirty)
	exits 1 review rerun --no-sandbox
}

test_the_code_has_no_terminal_to_type_into() {
	stranger 'for fd in 0 1 2; do [ ! -t $fd ] || exit 1; done' '! (: </dev/tty) 2>/dev/null || exit 1' \
		'[ "$(ls /dev/pts)" = ptmx ] || exit 1' 'perl -e '\''ioctl($_, 0x5412, my $c = "x") for *STDIN, *STDOUT, *STDERR'\'
	for verb in rebuild rerun; do
		LD_LIBRARY_PATH=$PWD/reviewer exits '0|6' python3 "$TOOLS/typist.py" '' kbundle $verb "$b" -p "$PUB"
		has out 'typed: []'
	done
}

# A process that leaves its session, closes its output and ignores polite signals, under a name of this test's own.
daemon() {
	echo "(trap '' TERM HUP INT; exec setsid bash -c 'exec -a \"$PWD/daemon\" sleep 600' </dev/null &>/dev/null) & sleep 0.2"
}

no_daemon() {
	equal "$(grep -lsF -f <(echo "$PWD/daemon") /proc/[0-9]*/cmdline)" ''
}

test_no_process_is_left_behind() {
	stranger "$(daemon)"
	for command in rebuild rerun 'rerun --no-sandbox'; do
		# shellcheck disable=SC2086 # a verb and its option
		exits '0|6' review $command
		no_daemon
	done
}

test_Ctrl_C_ends_everything_and_cleans_up() {
	stranger "$(daemon)" 'mkdir -p locked/in && chmod 0 locked' 'touch started' 'sleep 600'
	for verb in rebuild rerun; do
		LD_LIBRARY_PATH=$PWD/reviewer TMPDIR=$PWD/scratch exits 130 \
			python3 "$TOOLS/typist.py" 'scratch/*/work/sources/main/started' kbundle $verb "$b" -p "$PUB"
		has out interrupted
		no_daemon
		is_empty scratch
	done
}

test_each_limit_stops_the_code_and_can_be_changed() {
	stranger 'sleep 600'
	both 2 'timed out after 0.3 s (--timeout' --timeout 0.3
	has err 'its author allowed 600 s'
	stranger 'perl -e '\''$x = "x" x 1e8; sleep 600'\'
	both 2 'took more memory than the limit of 64 MiB; --max-memory changes it' --max-memory 64M
	stranger yes
	both 2 'printed more than the limit of 64 MiB; --max-output'
	stranger 'head -c 70000000 /dev/zero'
	exits 0 review rebuild --max-output 0.1GiB
	for place in . /tmp /dev/shm; do
		stranger "for i in \$(seq 30); do head -c 1000000 /dev/zero >$place/\$i; done" 'sleep 600'
		both 2 'took more scratch space than the limit of 20 MiB; --max-scratch' --max-scratch 20m
	done
	stranger 'for i in 3 4 5; do eval "exec $i>gone"; rm gone; head -c 9000000 /dev/zero >&$i; done' 'sleep 600'
	both 2 'took more scratch space' --max-scratch 20M
	stranger 'for i in 1 2 3; do truncate -s 9M holes$i; done'
	both 2 'took more scratch space' --max-scratch 20M
	exits 0 review rebuild --max-scratch '30 MB'
	for size in 20 -1G 0K 1,5G 1Gx infG 9999999T; do
		both 2 "--max-memory $size: expected a size" --max-memory $size
	done
}

test_tensors_that_would_not_fit_are_refused_before_they_are_made() {
	example softmax '.native.cpu.axes = {rows: 268435456}'
	exits 2 bundle softmax --device cpu
	has err 'the tensors take 48 TiB, more scratch space than the limit'
}

test_text_from_a_bundle_sends_no_control_sequence() {
	nasty='\u001b]0;x\u0007\u001b[2J\u009b2J\r\u202e'
	SPEC=".title = \"$nasty\" | .authors = [.title] | .license = .title | .implementation = .title |
		.workload = {name: .title, parameters: {p: .title}} | .environment = {V: .title}" \
		stranger 'echo "error: $V"' 'exit 1'
	untar "$b" bag
	edit bag/data/bundle.json ".toolchain.cc = \"$nasty\" | .mounts = [.title] | .software.cpu = .title | .audit = {passed: [.title]}"
	resign bag
	b=bag
	for expected in 0:verify 0:show 0:doctor 2:rebuild 1:rerun; do
		for json in '' --json; do
			exits "${expected%:*}" review "${expected#*:}" $json
			cat out err >>screen
		done
	done
	exits 6 kbundle compare bag bundles/*.tar
	cat out err >>screen
	has screen '\x1b[2J' 'error: \x1b]0;x'
	equal "$(grep -caP '[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202e}]' screen)" 0
}

test_an_attestation_holds_nothing_of_the_reviewer() {
	mkdir -p "$HOME/ada-data" "$HOME/tmp"
	SPEC='.artifacts = ["trace", "dump"] | .command.run = ["sh", "-c", "env >trace; (env; head -c 1 /dev/zero) >dump; ./bench.sh"]' \
		stranger 'cat /proc/self/mountinfo /proc/1/cmdline /sys/class/net/*/address /sys/class/dmi/id/product_uuid' \
		'uname -a; env; echo "run by ada on lab-7 with GPU-01234567-89ab-cdef-0123-456789abcdef"'
	for option in --any-hardware --no-sandbox; do
		rm -rf again
		USER=ada LD_LIBRARY_PATH=$PWD/reviewer TMPDIR=$HOME/tmp exits 6 unshare --user --map-root-user --uts sh -c \
			'hostname lab-7.example.org && exec "$@"' - kbundle rerun "$b" -p "$PUB" -o again --mount "$HOME/ada-data" $option
		has err 'dump may name you, so the attestation leaves it out'
		untar again/*.tar bag
		has bag/data/logs/launch-1.log 'run by (user) on (host) with GPU-(uuid)'
		rm -r bag/data/sources
		has bag/data/artifacts/trace '(libraries)'
		for text in "$HOME" "$PWD" lab-7 ada-data 'by ada' "$(tail -n 1 "$PUB")"; do
			lacks bag "$text"
		done
	done
}

run_tests
