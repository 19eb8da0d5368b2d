#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# usage: c_repo [JQ_EXPRESSION]
c_repo() {
	mkdir -p repo
	echo '#include <stdio.h>
int main(void) { fputs(__DATE__ __TIME__ __TIMESTAMP__ __FILE__, stderr); return puts("5000") < 0; }' >repo/bench.c
	printf 'bench: bench.c\n\tcc -g -c bench.c && cc -o bench bench.o\n' >repo/Makefile
	echo '{"name": "c", "sources": ["Makefile", "bench.c"], "command": {"build": ["make"], "run": ["./bench"]}}' >repo/kbundle.json
	change repo "${1-.}"
}

# usage: forged BUNDLE JQ_EXPRESSION
# ./forged is that bundle, with its bundle.json changed and signed again.
forged() {
	untar "$1" forged
	edit forged/data/bundle.json "$2"
	# A file that is listed must be there.
	if jq -e 'any(.code[]; .path == "x")' forged/data/bundle.json >/dev/null; then
		: >forged/data/build/code/x
		edit forged/data/bundle.json "(.code[] | select(.path == \"x\").sha256) = \"$(sha256sum </dev/null | cut -c 1-64)\""
	fi
	resign forged
}

test_a_build_is_stored_and_comes_out_identical_elsewhere() {
	needs sandbox
	c_repo
	b=$(bundle repo)
	untar "$b" bag
	holds bag/data/bundle.json "(.code | map(.path)) == [\"sources/main/bench\", \"sources/main/bench.o\"]
		and .toolchain.cc == \"$(cc --version | head -n 1)\" and .software.compiler == .toolchain.cc
		and .software.libraries[\"libc.so.6\"] != null"
	has bag/data/build/code/sources/main/bench 'Jan  1 2000'
	has bag/data/build/commands.txt make
	follows_schemas "$b"
	mkdir -p elsewhere/scratch
	(cd elsewhere && umask 077 && TMPDIR=$PWD/scratch TZ=Asia/Tokyo exits 0 kbundle rebuild -p "$PUB" "$b" --json &&
		holds out '.build == "identical"')
	exits 3 kbundle rebuild "$b"
	exits 0 kbundle rerun -p "$PUB" "$b" --json -o again
	holds out '.build == "identical"'
	tar -tf again/* >members
	lacks members build/code
}

test_another_user_gets_the_same_build() {
	needs sandbox
	[ "$(id -u)" = 0 ] || skip 'only root can be another user'
	c_repo
	public=$(mktemp -d)
	trap 'rm -r "$public"' EXIT
	cp "$(bundle repo)" "$PUB" "$BUILD/kbundle" "$public"
	chmod -R a+rX "$public"
	(cd "$public" && HOME=/ setpriv --reuid 12345 --regid 12345 --clear-groups ./kbundle rebuild -p ./*.pub ./*.tar) >out
	has out identical
}

test_machine_code_that_is_not_from_the_sources_is_found_and_never_run() {
	needs sandbox
	c_repo
	untar "$(bundle repo)" bag
	printf '#!/bin/sh\necho 1\n' >bag/data/build/code/sources/main/bench
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has err 'is not the machine code that bundle.json lists'
	edit bag/data/bundle.json ".code[0].sha256 = \"$(sha256sum <bag/data/build/code/sources/main/bench | cut -c 1-64)\"
		| .code[1].path = \"gone\""
	mv bag/data/build/code/{sources/main/bench.o,gone}
	resign bag
	exits 1 kbundle rebuild -p "$PUB" bag
	has err 'sources/main/bench differs, gone was not built, sources/main/bench.o is new, though the toolchain is the same'
	has out DIFFERENT
	exits 0 kbundle rerun -p "$PUB" bag
	has out 'build      different: sources/main/bench differs' 'ratio      1.0000'
}

test_a_difference_under_another_toolchain_could_not_be_checked() {
	needs sandbox
	c_repo
	b=$(bundle repo)
	mkdir -p other/bin
	# shellcheck disable=SC2016 # for the script
	printf '#!/bin/sh\n[ "$1" != --version ] || exec echo "cc 1.0"\nexec /usr/bin/cc -O2 "$@"\n' >other/bin/cc
	chmod +x other/bin/cc
	PATH=$PWD/other/bin:$PATH exits 2 kbundle rebuild -p "$PUB" "$b" --json
	has err "bench differs" "for the same build it needs cc $(cc --version | head -n 1) (here cc 1.0)"
	holds out '.build == null'
	exits 2 kbundle rebuild -p "$PUB" "$b" --no-sandbox
	has err "the sandbox's fixed paths, which this build did not have"
	exits 2 kbundle rebuild -p "$PUB" "$(bundle repo --no-sandbox)"
	has err 'which the stored build did not have'
	# Where the bytes agree all the same, the toolchain does not matter.
	forged "$b" '.toolchain.ld = "another"'
	exits 0 kbundle rebuild -p "$PUB" forged

	sed -i 's/cc -g/cc -march=native/' repo/Makefile
	commit repo
	forged "$(bundle repo)" '.software.cpu = "another" | .code += [{path: "x", sha256: "0"}]'
	exits 2 kbundle rebuild -p "$PUB" forged
	has err "the author's CPU, because of march=native in sources/main/Makefile"
}

test_a_missing_or_other_library_is_this_machines_fault() {
	needs sandbox
	mkdir -p "$HOME/include"
	touch "$HOME/include/library.h"
	c_repo ".environment.CPATH = \"$HOME/include\""
	echo '#include <library.h>' >>repo/bench.c
	commit repo
	b=$(bundle repo --mount "$HOME/include")
	for verb in rebuild rerun; do
		exits 2 kbundle $verb -p "$PUB" "$b"
		has err 'library.h: No such file' 'seems to need a library or tool that is not here'
	done
	exits 0 kbundle rebuild -p "$PUB" "$b" --mount "$HOME/include"
	c_repo
	forged "$(bundle repo)" '.software.libraries["libc.so.6"] = "libc-2.1.so" | .code += [{path: "x", sha256: "0"}]'
	exits 2 kbundle rebuild -p "$PUB" forged
	has err 'it needs the library libc-2.1.so (here '
}

test_bundles_with_one_build_are_compiled_once_and_each_is_still_judged() {
	needs sandbox
	c_repo '.matrix = {axes: {n: [1, 2, 3]}} | .protocol.launches = 1'
	exits 0 bundle repo
	b=$(head -n 1 out)
	exits 0 kbundle rebuild -p "$PUB" bundles
	equal "$(grep -c ^identical out) $(grep -c 'building with' err)" '3 1'
	exits 3 kbundle rebuild bundles
	lacks out identical
	for change in '.architectures = ["sm_90"]' '.code += [{path: "x", sha256: "0"}]'; do
		forged "$b" "$change"
		exits 1 kbundle rebuild -p "$PUB" "$b" forged
		equal "$(grep -c ^identical out) $(grep -c ^DIFFERENT out)" '1 1'
	done
}

test_a_spec_can_name_fewer_files() {
	needs sandbox
	c_repo '.command.build = ["sh", "-c", "make && cp /proc/sys/kernel/random/uuid log"]'
	exits 1 kbundle rebuild -p "$PUB" "$(bundle repo)"
	has err 'sources/main/log differs'
	change repo '.machineCode = ["bench"] | .command.build[2] += " && touch 50%"'
	b=$(bundle repo)
	described "$b" '(.code | map(.path)) == ["sources/main/bench"]'
	exits 0 kbundle rebuild -p "$PUB" "$b"
	change repo '.machineCode = ["bench", "*.so"]'
	exits 2 bundle repo
	has err '*.so matches no file that the build created'
	change repo '.machineCode = ["Bench"]'
	exits 2 bundle repo
	has err 'Bench matches no file that the build created, which made bench;'
	change repo '.machineCode = ["bench"] | .command.build[2] += " && cc -shared -o libkernels.so.1 -x c /dev/null"'
	exits 0 bundle repo
	has err 'the build also made libkernels.so.1, which "machineCode" leaves out'
	change repo 'del(.machineCode)'
	exits 2 bundle repo
	has err 'percent sign' 'name the files to keep in "machineCode"'
}

test_a_run_that_replaces_its_program_fails_and_one_without_a_build_has_none() {
	c_repo '.command.run = ["sh", "-c", "cc -O2 -o bench bench.c && ./bench"] | .protocol.launches = 1'
	exits 1 bundle repo
	has err 'the run replaced sources/main/bench' policy_violation
	change repo 'del(.command.build)'
	exits 2 kbundle rebuild -p "$PUB" "$(bundle repo)"
	has err 'holds no machine code to compare with'
}

test_the_native_runner_has_a_build_step_too() {
	needs sandbox
	example softmax '.build = ["sh", "-c", "cp softmax.c made.c"] | .native.cpu.files = ["made.c"]
		| .native.cpu.axes.rows = 1 | .protocol.launches = 1'
	b=$(bundle softmax)
	described "$b" '(.code | map(.path)) == ["sources/main/made.c", "build/kernel.so"] and .correctness.result == "passed"'
	exits 0 kbundle rebuild -p "$PUB" "$b"
}

test_CUDA_is_built_and_rebuilt_with_no_GPU() {
	needs nvcc sandbox
	example softmax '.native.cuda.flags = ["-lineinfo"] | .native.cuda.files += ["hidden.cu"] | .sources += ["hidden.cu"]'
	cat >softmax/hidden.cu <<-'END'
		#include <cassert>
		namespace {
		__global__ void hidden(float *x) { assert(x); *x = 1; }
		struct Use { void (*kernel)(float *) = hidden; } use;
		}
	END
	commit softmax
	exits 0 bundle softmax --build-only --arch sm_80
	has err 'built 1 file of machine code; nothing was run'
	b=$(cat out)
	member "$b" data/build/code/build/kernel.so >kernel.so
	has kernel.so _GLOBAL__N_ sm_80
	exits 0 kbundle verify -p "$PUB" "$b"
	has out 'only built, for sm_80' 'there is no timing'
	exits 0 kbundle rebuild -p "$PUB" "$b"
	exits 7 kbundle rerun -p "$PUB" "$b"
	follows_schemas "$b"
	refuses 2 'expected an architecture such as sm_90' bundle softmax --build-only --arch 9.0
	refuses 2 '--arch goes with --build-only' bundle softmax --arch sm_90
}

test_a_parallel_make_with_nvcc_for_the_native_architecture_is_identical() {
	needs nvcc sandbox
	mkdir repo
	echo 'namespace { __global__ void k() {} struct S { void (*f)() = k; } s; }' >repo/a.cu
	echo '__global__ void k() {} int main() { k<<<1, 1>>>(); }' >repo/b.cu
	# The processes before nvcc vary in number, as their ids do under make -j.
	cat >repo/Makefile <<-END
		bench: a.o b.o
		>nvcc -arch native -cudart shared \$^ -o \$@
		%.o: %.cu
		>for i in \$\$(seq \$\$(od -An -N1 -tu1 /dev/urandom)); do /bin/true; done
		>$(command -v nvcc) -arch=native -lineinfo -c \$<
	END
	sed -i 's/^>/\t/' repo/Makefile
	commit repo
	kbundle init repo
	change repo '.command.build += ["-j2"]'
	exits 0 bundle repo --build-only
	has err 'this builds for sm_90'
	b=$(cat out)
	member "$b" data/build/code/sources/main/a.o >a.o
	has a.o sm_90
	exits 0 kbundle rebuild -p "$PUB" "$b"

	# shellcheck disable=SC2016 # for the inner shell
	change repo '.command = {run: ["true"], build: ["sh", "-c", "echo [$(__nvcc_device_query)] >arch"]}'
	b=$(bundle repo --build-only --arch sm_80)
	equal "$(member "$b" data/build/code/sources/main/arch)" '[80]'
	exits 0 kbundle rebuild -p "$PUB" "$b"
	# A bundle that does not say so was built with the toolkit's own, which found no GPU.
	forged "$b" "del(.toolchain.layout)"
	exits 1 kbundle rebuild -p "$PUB" forged
	has err 'arch differs'
}

run_tests
