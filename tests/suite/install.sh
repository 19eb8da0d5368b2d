#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# As deep as distcheck's own build, which then finds every object in the cache.
BUILT=$FIXTURES/clone/build/sub
! command -v ccache >/dev/null || export CC='ccache gcc'

fixtures() {
	unset MAKEFLAGS
	snapshot origin
	git clone -q "file://$PWD/origin" clone
	cd clone
	autoreconf --install
	mkdir -p "$BUILT"
	cd "$BUILT"
	../../configure --quiet --prefix="$FIXTURES/prefix" CFLAGS=-O0
	make -s -j 2 install
}

test_a_clone_installs_a_copy_that_runs_the_demos_job() {
	exits 0 make -s -C "$BUILT" installcheck
	has out 'the installed copy works'
	has "$FIXTURES/prefix/share/kbundle/apparmor/kbundle" "profile kbundle \"$FIXTURES/prefix/bin/kbundle\""
}

test_the_source_tarball_passes_distcheck() {
	needs thorough
	exits 0 env -u CI -u ONLY -u PLAIN SUITES='cli published' make -s -j 2 -C "$BUILT" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
	has out 'the installed copy works' ' 0 failed' 'ready for distribution'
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
	equal "$(offered rerun x --s)" '--ssh-signature --ssh-keys --samples --slurm --sbatch --secret-key'
	equal "$(offered cite --format b)" 'bibtex biblatex'
	equal "$(offered verify some)" ''
}

run_tests
