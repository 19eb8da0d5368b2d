#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

# As deep as distcheck's own build, which then finds every object in the cache.
BUILT=$FIXTURES/clone/build/sub
! command -v ccache >/dev/null || export CC='ccache gcc'

fixtures() {
	[ -e "$TOP/.git" ] || skip_anywhere 'this is no git checkout'
	unset MAKEFLAGS
	# What is not committed yet is tried too.
	mkdir origin
	git -C "$TOP" ls-files -z --cached --others --exclude-standard | tar -C "$TOP" --null -T - --ignore-failed-read -cf - |
		tar -C origin -xf -
	commit origin
	git clone -q "file://$PWD/origin" clone
	cd clone
	autoreconf --install
	mkdir -p "$BUILT"
	cd "$BUILT"
	../../configure --quiet --prefix="$FIXTURES/prefix" CFLAGS=-O0
	make -s -j 2 install dist-bin
}

# usage: bare COMMAND...
# Run it in a root that has glibc's libraries, this folder and nothing else.
bare() {
	local binds=() library
	while read -r library; do
		binds+=(--ro-bind "$library" "$library")
	done < <(ldd "$PLAIN/kbundle" | grep -oE '/[^ ]*/(ld-[^ /]*|lib(c|m|dl|rt|pthread|resolv)\.so[^ ]*)')
	bwrap --unshare-all --clearenv --setenv LD_LIBRARY_PATH /here/machine "${binds[@]}" --bind . /here --chdir /here \
		--proc /proc --dev /dev --tmpfs /tmp "$@"
}

test_a_clone_installs_a_copy_that_runs_the_demos_job() {
	exits 0 make -s -C "$BUILT" installcheck
	has out 'the installed copy works'
	has "$FIXTURES/prefix/share/kbundle/apparmor/kbundle" "profile kbundle \"$FIXTURES/prefix/bin/kbundle\""
}

test_the_source_tarball_passes_distcheck() {
	exits 0 env -u CI -u ONLY -u PLAIN SUITES='cli published' make -s -j 2 -C "$BUILT" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
	has out 'the installed copy works' ' 0 failed' 'ready for distribution'
}

test_the_download_works_in_an_empty_root_and_loads_the_driver() {
	needs sandbox
	[ "$(cat "$BUILT"/kbundle-*-linux-*.tar.gz | wc -c)" -lt 25000000 ]
	mkdir 'moved here'
	tar -xzf "$BUILT"/kbundle-*-linux-*.tar.gz -C 'moved here' --strip-components=1
	cp -r "$TOP/bundles/tiling" .
	exits 0 bare 'moved here/kbundle' verify tiling -p tiling/minisign.pub
	exits 0 bare 'moved here/kbundle' report tiling -o page.html
	exits 0 bare 'moved here/lib/bwrap' --version
	if command -v micromamba >/dev/null; then
		exits 0 'moved here/lib/micromamba' --version
		equal "$(ldd 'moved here/lib/micromamba' | grep -cvE 'vdso|ld-linux|lib(c|m|dl|rt|pthread|resolv|util)\.so')" 0
		ls 'moved here'/licences/micromamba-*/*
	fi
	machine "$SXM"
	ldd machine/libcuda.so.1 | awk '$1 ~ /^lib(stdc|gcc_s)/ { print $3 }' | xargs -r cp -t machine
	exits 2 bare 'moved here/kbundle' doctor
	has out 'NVIDIA H100 80GB HBM3'
	has err 'cannot ask the compilers'
	# Everything else, but no bubblewrap.
	lines_repo repo 1 1 1
	exits 0 bwrap --dev-bind / / --ro-bind /dev/null "$(command -v bwrap)" 'moved here/kbundle' rerun -p "$PUB" "$(bundle repo)"
}

test_bash_completes_commands_and_options() {
	# shellcheck source=packaging/completion/kbundle
	. "$FIXTURES/prefix/share/bash-completion/completions/kbundle"
	offered() {
		COMP_WORDS=(kbundle "$@") COMP_CWORD=$#
		_kbundle kbundle "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
		echo "${COMPREPLY[*]}"
	}
	equal "$(offered re)" 'rebuild rerun reproduce report'
	equal "$(offered rerun x --s)" '--samples --slurm --sbatch --secret-key'
	equal "$(offered cite --format b)" 'bibtex biblatex'
	equal "$(offered verify some)" ''
}

run_tests
