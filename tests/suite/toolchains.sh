#!/usr/bin/env bash
# Compilers, and a recent git, as they are really installed.
# shellcheck disable=SC2016 # for the inner shell
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/conda.sh
. "$TOP/tests/conda.sh"

fixtures() {
	needs sandbox nvcc
}

# usage: cuda_repo NVCC_FLAG...
cuda_repo() {
	file repo/k.cu '__global__ void k(float *x) { x[threadIdx.x] = 1; }' 'int main() { k<<<1, 1>>>(0); }'
	jq -n '{name: "k", sources: ["k.cu"], command: {run: ["./k"], build: (["nvcc", "k.cu", "-o", "k"] + $ARGS.positional)}}' \
		--args -- "$@" >repo/kbundle.json
	commit repo
}

c_repo() {
	file repo/t.c '#include <stdio.h>' 'int main(void) { return puts("5000") < 0; }'
	file repo/kbundle.json '{"name": "t", "sources": ["."], "protocol": {"launches": 3}, "command": {"build": ["cc", "-g", "t.c", "-o", "t"], "run": ["./t"]}}'
	commit repo
}

# usage: builds_and_rebuilds [OPTION...]
builds_and_rebuilds() {
	b=$(bundle repo "$@")
	described "$b" '.code | length > 0'
	exits 0 kbundle rebuild -p "$PUB" "$b"
}

test_a_bundle_of_conda_s_nvcc_12_is_identical_in_a_fresh_environment_elsewhere() {
	needs_conda
	conda_env "$HOME/my-env" cuda-nvcc=12.4 cuda-cudart-dev
	cuda_repo -arch=native -lineinfo -g -cudart shared
	# As conda's activation sets them.
	b=$(PATH=$HOME/my-env/bin:$PATH CC=$(echo "$HOME"/my-env/bin/*-linux-gnu-cc) CXX=$(echo "$HOME"/my-env/bin/*-linux-gnu-c++) bundle repo --build-only)
	described "$b" '.toolchain | (.nvcc | startswith("12.4.")) and (.cc | test("conda-forge")) and .toolkitInstall != "e3b0c44298fc"'
	lacks "$b" my-env
	rm -rf "$HOME/my-env"
	exits 2 kbundle rebuild -p "$PUB" "$b"
	has err 'nvcc 12.4.' 'kbundle env BUNDLE -o DIR --create'
	exits 0 kbundle env "$b" -p "$PUB" -o elsewhere/deeper --create
	lacks out differs
	exits 0 without "$("$TOOLS/toolkit")" -- kbundle rebuild -p "$PUB" "$b" --env elsewhere/deeper
	has out identical
}

test_the_reviewers_page_goes_from_a_machine_with_no_compiler_to_a_verdict() {
	needs_conda
	c_repo
	change repo '.matrix.implementations = {ours: {}, base: {}}'
	bundle repo >/dev/null
	echo '{"label": "Table 2", "implementation": "ours", "baseline": "base", "atLeast": 1}' >claims.json
	mv "$(kbundle collect bundles --claims claims.json -o collected)" artifact.tar
	sed -n '/^## Without the author/,$ { /^```sh$/,/^```$/p }' "$TOP/doc/reviewers.md" | grep -v '^```' >guide.sh
	lacking=("$("$TOOLS/toolkit")" /usr/bin/{cc,c++,clang,as,ld} /usr/lib/gcc /usr/include --)
	exits 2 without "${lacking[@]}" kbundle rerun artifact.tar --id "$(id_of artifact.tar)"
	cat out err >said
	has said 'kbundle env BUNDLE -o DIR --create'
	id=$(id_of artifact.tar) exits 0 without "${lacking[@]}" bash -e guide.sh
	has out "conda-forge's" 'Table 2: paper 1.00x, here 1.00x' holds
	has err "difference from the author's, such as cc: "
	[ -s review.html ]
}

test_pip_s_nvcc_links_without_lib64() {
	needs uv
	uv pip install --quiet --python "$VENV" --target "$HOME/site" 'nvidia-cuda-'{nvcc,runtime,crt,cccl}'==13.0.*' 'nvidia-nvvm==13.0.*'
	cuda_repo -cudart shared
	PATH=$HOME/site/nvidia/cu13/bin:$PATH builds_and_rebuilds --build-only
	lacks "$b" "$HOME"
	mv "$HOME/site" "$HOME/elsewhere"
	PATH=$HOME/elsewhere/nvidia/cu13/bin:$PATH exits 0 without "$("$TOOLS/toolkit")" -- kbundle rebuild -p "$PUB" "$b"
}

# Debian's package is not in its main archive, so this is its layout, around the system's toolkit.
test_Debian_s_nvcc_finds_its_profile_in_etc() {
	toolkit=$("$TOOLS/toolkit")
	cp -a /etc etc
	cp "$toolkit/bin/nvcc.profile" etc
	mkdir bin
	cp -a "$toolkit"/bin/{nvcc,ptxas,fatbinary,nvlink,cudafe++,crt} bin
	ln -s /etc/nvcc.profile bin
	cuda_repo
	debian=(bwrap --dev-bind / / --bind etc /etc --bind bin "$toolkit/bin" kbundle)
	b=$("${debian[@]}" run repo --build-only -s "$KEY")
	exits 0 "${debian[@]}" rebuild -p "$PUB" "$b"
}

# The SDK is on no package index, so this is its layout too.
test_the_HPC_SDK_s_nvcc_finds_its_toolkit_and_math_libraries() {
	toolkit=$("$TOOLS/toolkit") sdk=$HOME/hpc_sdk/Linux_x86_64/25.9
	mkdir -p "$sdk"/{compilers/bin,cuda/13.0/bin,math_libs/13.0/{include,lib64}}
	cp -a "$toolkit"/bin/{nvcc,nvcc.profile,ptxas,fatbinary,nvlink,cudafe++,crt} "$sdk/cuda/13.0/bin"
	ln -s "$toolkit"/{include,lib64,nvvm,targets} "$sdk/cuda/13.0"
	ln -s 13.0/bin "$sdk/cuda/bin"
	file "$sdk/compilers/bin/nvcc" '#!/bin/sh' 'exec "$(dirname "$0")/../../cuda/13.0/bin/nvcc" "$@"'
	chmod +x "$sdk/compilers/bin/nvcc"
	file "$sdk/math_libs/13.0/include/blas.h" 'extern "C" int blas(void);'
	cc -shared -x c - -o "$sdk/math_libs/13.0/lib64/libsdkblas.so" <<<'int blas(void) { return 0; }'
	cuda_repo -lsdkblas
	printf '#include <blas.h>\nint x = blas();\n' >>repo/k.cu
	commit repo
	PATH=$sdk/compilers/bin:$PATH builds_and_rebuilds --build-only
}

test_links_to_ccache_are_passed_over() {
	needs ccache
	cuda_repo
	plain=$(bundle repo --build-only)
	mkdir "$HOME/links"
	for name in nvcc cc gcc c++ g++; do
		ln -s "$(command -v ccache)" "$HOME/links/$name"
	done
	PATH=$HOME/links:$PATH CC='ccache gcc' builds_and_rebuilds --build-only
	equal "$(member "$b" data/bundle.json | jq -c '[.code, .toolchain]')" "$(member "$plain" data/bundle.json | jq -c '[.code, .toolchain]')"
}

test_a_compiler_from_CC_or_a_module_is_the_one_that_builds() {
	needs clang
	c_repo
	CC=clang builds_and_rebuilds
	described "$b" '.toolchain.cc | test("clang")'
	exits 2 kbundle rebuild -p "$PUB" "$b"
	has err 'for the same build it needs cc'

	# A module has gcc but no cc.
	module=$HOME/modules/gcc/99
	file "$module/bin/gcc" '#!/bin/sh' '[ "$1" != --version ] || exec echo "gcc (GCC) 99.1.0"' 'exec /usr/bin/gcc -DMODULE "$@"'
	chmod +x "$module/bin/gcc"
	printf '#ifndef MODULE\n#error\n#endif\n' >>repo/t.c
	commit repo
	PATH=$module/bin:$PATH builds_and_rebuilds
	described "$b" '.toolchain.cc == "gcc (GCC) 99.1.0"'
}

test_CMake_s_logs_are_no_machine_code() {
	needs cmake
	c_repo
	file repo/CMakeLists.txt 'cmake_minimum_required(VERSION 3.10)' 'project(t C)' 'add_executable(t t.c)'
	change repo '.command += {build: ["sh", "-c", "cmake -B b && cmake --build b"], run: ["b/t"]}'
	builds_and_rebuilds
	described "$b" '.code | map(.path) | index("sources/main/b/t") != null and all(test("[.]log$") | not)'
	# An earlier kbundle listed them.
	untar "$b" bag
	log=sources/main/b/CMakeFiles/CMakeOutput.log
	file bag/data/build/code/$log 'A date.'
	edit bag/data/bundle.json ".code += [{path: \"$log\", sha256: \"$(sha256sum <bag/data/build/code/$log | cut -c 1-64)\"}]"
	resign bag
	exits 0 kbundle rebuild -p "$PUB" bag
}

test_architectures_are_read_from_the_built_code() {
	cuda_repo -gencode=arch=compute_80,code=sm_80 -gencode 'arch=compute_90a,code=[sm_90a,compute_90a]' -gencode arch=compute_100f,code=sm_100f
	b=$(bundle repo --build-only --arch sm_90)
	described "$b" '(.architectures | sort) == ["compute_90a", "sm_100f", "sm_80", "sm_90a"]'
	# Its kernels are all in libraries, so it runs on any GPU.
	file repo/k.cu 'int main() {}'
	commit repo
	described "$(bundle repo --build-only)" '.architectures == null'
	cuda_repo -arch=compute_80 -code=sm_80
	b=$(bundle repo --build-only --arch sm_90)
	exits 0 kbundle verify -p "$PUB" "$b"
	has out 'only built, for sm_80;'
	follows_schemas "$b"
	untar "$b" bag
	edit bag/data/bundle.json '.architectures = ["sm_90"]'
	resign bag
	exits 1 kbundle rebuild -p "$PUB" bag
	has err 'not for the architectures that the bundle states'
}

test_a_relative_worktree_is_read_and_a_reftable_gets_the_command_that_converts_it() {
	[ -x "$TOP/build/conda/bin/git" ] || skip_anywhere 'it needs the newer git of ./bootstrap check-all'
	PATH=$TOP/build/conda/bin:$PATH
	lines_repo plain 1
	git -C plain worktree add -q --relative-paths ../linked
	described "$(bundle linked)" ".pins[0] | .commit == \"$(git -C plain rev-parse HEAD)\" and .unproven == []"
	git clone -q --ref-format=reftable plain table
	refuses 2 'run git refs migrate --ref-format=files there' bundle table
	git -C table refs migrate --ref-format=files
	exits 0 bundle table
}

run_tests
