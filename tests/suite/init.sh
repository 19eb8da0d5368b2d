#!/usr/bin/env bash
# Proposing a spec. The repositories are small stand-ins for the layouts that kernel repositories have.
# shellcheck disable=SC2016 # for make, CMake and jq
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

unset VIRTUAL_ENV CONDA_PREFIX PYTHONPATH

# usage: initialised FOLDER [OPTION...]
# From init to a bundle that passed, with no edit in between.
initialised() {
	exits 0 kbundle init "$1"
	equal "$(cat out)" "$1/kbundle.json"
	commit "$1"
	described "$(bundle "$@" --launches 1 --samples 1 --warmup 0)" '.status == "passed"'
}

test_init_writes_a_working_spec_for_what_it_finds() {
	needs cmake
	mkdir -p make/src cmake one script kernel empty
	echo 'int puts(const char *); int main(void) { return puts("1.5") < 0; }' | tee make/src/main.c cmake/main.c >one/main.c
	printf 'CC := cc\nNAME ?= timer\nOUT = $(NAME)_x\n.PHONY: all\n' >make/Makefile
	printf 'all: $(OUT)\n$(OUT): src/main.c\n\t$(CC) -o $@ $<\n' >>make/Makefile
	make -s -C make
	echo 'secret' >make/my.key
	kbundle init make
	holds make/kbundle.json '.sources == ["Makefile", "src/"] and .command.run == ["./timer_x"]'
	refuses 2 'exists already' kbundle init make
	rm make/kbundle.json
	initialised make

	printf 'cmake_minimum_required(VERSION 3.10)\nproject(timer C)\nadd_executable(${PROJECT_NAME} main.c)\n' >cmake/CMakeLists.txt
	initialised cmake
	exits "0${SANDBOX:+|2}" kbundle rebuild -p "$PUB" bundles/cmake-*
	initialised one
	echo 'echo 2' >script/bench.sh
	initialised script
	echo '#include <kbundle_kernel.h>
int kb_launch(kb_call *c) { return !memcpy(c->outputs[0].data, c->inputs[1].data, 4 * c->outputs[0].count); }' >kernel/copy.c
	sed s/kb_launch/kb_reference/ kernel/copy.c >kernel/right.c
	initialised kernel
	refuses 2 'holds no Makefile' kbundle init empty

	mkdir torch
	cp "$TOP"/kernels/rmsnorm/*.py torch
	kbundle init torch
	holds torch/kbundle.json '.torch == {problem: "rmsnorm.py", candidate: "candidate.py"}'
}

# usage: timed_as FOLDER NAME...
# Run what init wrote, and demand these cases.
timed_as() {
	rm -rf bundles
	commit "$(git -C "$1" rev-parse --show-toplevel)"
	exits 0 bundle "$1" --launches 1 --python "$VENV"
	equal "$(xargs -n 1 basename <out | sed 's/-[0-9a-f]*\.tar$//' | xargs)" "${*:2}"
}

test_a_CMake_project_that_prints_sentences_needs_only_its_argument() {
	needs cmake
	file gemm/CMakeLists.txt 'cmake_minimum_required(VERSION 3.10)' 'project(Practice C)' '# See README.md' \
		'include_directories(${PROJECT_SOURCE_DIR}/src)' 'aux_source_directory(${PROJECT_SOURCE_DIR}/src SRC)' \
		'add_executable(hello hello.c)' 'add_executable(gemm gemm.c ${SRC})'
	file gemm/Makefile 'build:' $'\tcd build && cmake .. && $(MAKE)'
	file gemm/hello.c 'int main(void) { this does not compile }'
	file gemm/src/run.c '#include "kernels/one.h"' 'double run(int n) { return n * SCALE; }'
	file gemm/src/run.h 'double run(int n);'
	file gemm/src/kernels/one.h '#define SCALE 1e-6'
	file gemm/gemm.c '#include <stdio.h>' '#include <run.h>' 'int main(int argc, char **argv) {' \
		'if (argc != 2) { fprintf(stderr, "Select a kernel (0 - 3)\n"); return 1; }' 'printf("Running kernel %s.\n", argv[1]);' \
		'for (int n = 128; n <= 256; n *= 2) { if (!run(n)) puts("Failed to pass the verification");' \
		'printf("Elapsed time: (%9.6f) s, speed: (%7.1f) GFLOPS. size: "' '"(%d).\n", run(n), 1e3 / n, n); } }'
	file gemm/plot.py 'print("plot")'
	file gemm/README.md 'Words.'
	file gemm/LICENSE 'Terms.'
	commit gemm
	exits 0 kbundle init gemm
	equal "$(grep -c 'fill in' err)" 1
	has err 'the arguments of gemm.c, at the end of "run"; without them it says: Select a kernel (0 - 3)'
	holds gemm/kbundle.json '.sources == ["CMakeLists.txt", "LICENSE", "gemm.c", "hello.c", "src/"] and .command.failed == "Failed to pass"'
	edit gemm/kbundle.json '.command.run += ["1"]'
	timed_as gemm gemm-size128 gemm-size256
	exits "0${SANDBOX:+|2}" kbundle rebuild -p "$PUB" "$(head -n 1 out)"
}

test_a_CMake_project_is_built_from_its_top_with_its_library_and_the_variable_that_it_demands() {
	needs cmake
	file repo/CMakeLists.txt 'cmake_minimum_required(VERSION 3.10)' 'project(Whole C)' 'add_subdirectory(src)'
	file repo/src/CMakeLists.txt 'project(Part C)' 'if(NOT DEFINED TILE)' '  message(FATAL_ERROR "Give a tile")' 'endif()' \
		'include_directories(${CMAKE_SOURCE_DIR}/include)' 'add_compile_definitions(TILE=${TILE})' \
		'add_library(' '  kernels' '  SHARED kernels.c)' 'add_library(spare SHARED kernels.c)' \
		'add_executable(timer timer.c)' 'target_link_libraries(timer kernels)'
	file repo/include/kernels.h 'int tile(void);'
	file repo/src/kernels.c 'int tile(void) { return TILE; }'
	file repo/src/timer.c '#include <stdio.h>' '#include <kernels.h>' 'int main(void) { printf("tile %d: %.3f us\n", tile(), 1.5); }'
	commit repo
	exits 0 kbundle init repo
	equal "$(grep 'fill in' err)" "kbundle: warning: fill in CMake's variable TILE, in place of FILL_IN in \"build\""
	sed -i s/FILL_IN/16/ repo/kbundle.json
	timed_as repo repo-tile16
	described "$(cat out)" '(.code | map(.path)) == ["sources/main/build/src/libkernels.so", "sources/main/build/src/timer"]'
}

test_a_target_whose_name_a_CMake_module_computes_is_asked_for() {
	file repo/CMakeLists.txt 'project(P C)' 'set(EXE stream)' 'include(model.cmake)' 'add_executable(${EXE} main.c)'
	file repo/main.c 'int main(void) { printf("%.3f ms\n", 1.5); }'
	file repo/model.cmake 'set(OTHER ${MODEL}-stream)'
	kbundle init repo
	holds repo/kbundle.json '.command.run == ["./build/stream"]'
	sed -i s/OTHER/EXE/ repo/model.cmake
	exits 0 kbundle init repo --force
	has err 'fill in the program that CMakeLists.txt makes, in place of PROGRAM'
}

test_one_of_many_programs_of_a_Makefile_is_chosen_with_only_its_sources() {
	file repo/dev/Makefile 'ALL = adam softmax' '%: %.c' $'\tcc -I../third/include $< -o $@' 'all: $(ALL)' 'adam: adam.c' 'softmax: softmax.c'
	file repo/dev/common.h '#include <stdio.h>' '#include <lib/two.h>' '#include "../shared/one.h"' \
		'static void check(int wrong) { if (wrong) printf("Mismatch of %s\n", "out"); }'
	file repo/shared/one.h '#define ONE 1'
	file repo/shared/other.h ''
	file library/include/lib/two.h '#define TWO 2'
	file library/docs/manual.md 'Long.'
	commit library
	for name in adam softmax; do
		file repo/dev/$name.c '#include "common.h"' 'int main(void) { check(0); printf("All results match. Starting.\n\n");' \
			'for (int b = 32; b <= 64; b *= TWO) printf("block_size %4d | time %.4f ms | per token %.2f µs\n", b, b / 100., 1. * ONE); }'
	done
	commit repo
	git -C repo -c protocol.file.allow=always submodule -q add "$PWD/library" third
	commit repo
	exits 0 kbundle init repo/dev
	has err 'of 2 programs, adam.c looks most like' 'such as softmax.c, run init again with --benchmark FILE --force'
	refuses 2 'replace it with --force' kbundle init repo/dev --benchmark softmax.c
	refuses 2 'is not a file of this repository' kbundle init repo/dev --benchmark none.c --force
	refuses 2 'expected the source of' kbundle init repo/dev --benchmark Makefile --force
	exits 0 kbundle init repo/dev --benchmark repo/dev/softmax.c --force
	lacks err 'fill in'
	holds repo/dev/kbundle.json '.sources == ["Makefile", "common.h", "softmax.c", "../shared/one.h", "../third/include/"] and
		(.command | .build == ["make", "softmax"] and .passed == "All results match" and .failed == "Mismatch of")'
	timed_as repo/dev softmax-block_size32 softmax-block_size64
	has err 'output passed'
}

test_the_program_is_what_the_Makefile_writes_and_a_heading_names_its_kernels() {
	file repo/Makefile 'OUT = out' 'TO = -o $(OUT)/$@' 'matmul: matmul.c' $'\tmkdir -p $(OUT)' $'\tcc $^ $(TO)'
	file repo/matmul.c '#include <stdio.h>' 'int main(void) { for (int k = 0; k < 2; k++) { printf("KERNEL %d\n", k);' \
		'if (k < 0) printf("Load: %f, points: %d\n", 1., k); printf("Elapsed: %f ms, size: %d\n", .5 + k / 10., 64); } }'
	commit repo
	kbundle init repo
	timed_as repo repo-0-size64 repo-1-size64
	change repo '.command.run = ["./matmul"]'
	exits 2 bundle repo --build-only --device cpu
	has err 'after the build there is no program ./matmul; it made ./out/matmul'
	file repo/Makefile 'all: matmul.c' $'\tcc -o Gemm matmul.c'
	kbundle init repo --force
	holds repo/kbundle.json '.command.run == ["./Gemm"]'
	change repo '.command.run = ["Gemm"]'
	exits 2 bundle repo
	has err 'Gemm is not on PATH; write ./Gemm'
}

test_a_committed_program_is_built_again_and_is_no_source() {
	file repo/Makefile 'bench: bench.o' $'\tcc -o bench bench.o'
	file repo/bench.c 'int puts(const char *); int main(void) { return puts("1.5") < 0; }'
	make -s -C repo
	commit repo
	kbundle init repo
	holds repo/kbundle.json '.sources == ["Makefile", "bench.c"]'
	timed_as repo repo
	described "$(cat out)" '(.code | length) == 2'
}

test_what_a_program_prints_of_its_device_is_no_part_of_a_case() {
	file repo/bench.c '#include <stdio.h>' 'int main(void) { printf("Device %d: %s\n", 0, "H100");' \
		'printf("time gpu %.4f ms\n", .5); printf("time cpu %.4f ms\n", .6); }'
	commit repo
	kbundle init repo
	timed_as repo repo-gpu repo-cpu
}

test_output_that_init_cannot_foresee_is_asked_for_and_a_script_does_not_outrank_the_program() {
	file repo/run.sh 'benchmark_all() { ./bench; }'
	file repo/src/main.c '#include "log.h"' 'int main(void) { for (int n = 8; n < 32; n *= 2) SAY(n, .5); }'
	file repo/src/log.h '#include <stdio.h>' '#define FORM "size %d: %.3f ms\n"' '#define SAY(...) printf(FORM, __VA_ARGS__)'
	commit repo
	exits 0 kbundle init repo
	has err 'src/main.c looks most like' 'fill in the format' 'kbundle init --sample FILE'
	commit repo
	exits 1 bundle repo
	has err 'let kbundle init --sample FILE propose'
	member "$(cat out)" data/logs/launch-1-stdout.txt >sample
	kbundle init repo --sample sample
	timed_as repo repo-size8 repo-size16
}

test_a_program_without_a_build_file_is_compiled_with_the_code_of_its_headers() {
	file repo/bench.cc '#include <iostream>' '#include "work.h"' \
		'int main() { for (int n : {8, 16}) for (auto name : {"a", "b"})' \
		'std::cout << name << " n=" << n << ": " << std::fixed << elapsed(n) << " us" << std::endl; }'
	file repo/work.h 'double elapsed(int n);'
	file repo/work.cpp 'double elapsed(int n) { return n; }'
	commit repo
	kbundle init repo
	timed_as repo repo-a-n8 repo-b-n8 repo-a-n16 repo-b-n16
}

test_a_package_whose_script_writes_a_table_is_built_and_read() {
	file repo/pyproject.toml '[project]' 'name = "fast"' 'version = "1"' 'readme = "README.md"' '[tool.pytest.ini_options]' 'testpaths = ["test"]'
	file repo/README.md 'Words.'
	file repo/src/fast/__init__.py 'MS = 0.00125'
	file repo/test/__init__.py ''
	file repo/test/shapes.py 'SIZES = [8, 16]'
	file repo/test/test_fast.py 'print("tested")'
	file repo/benchmark/data/all.csv 'kernel_name,kernel_provider,metric,metric_unit,x_value,y_value_50,y_value_20,gpu_name' \
		'add,old,speed,ms,1,0.5,0.4,A' 'add,old,memory,MB,1,7.5,7.4,B'
	file repo/benchmark/scripts/utils.py 'import csv, os' 'def run_benchmarks(rows, name="all.csv"):' \
		'    os.makedirs("benchmark/data", exist_ok=True)' '    with open(os.path.join("benchmark/data", name), "w") as file:' \
		'        csv.writer(file).writerows(["kernel_name kernel_provider metric metric_unit x_value y_value_50".split(), *rows])'
	file repo/benchmark/scripts/unused.py ''
	file repo/benchmark/scripts/benchmark_add.py 'from fast import MS' 'from utils import (' '    run_benchmarks,' ')' 'from test import shapes' \
		'run_benchmarks([["add", "ours", "x", unit, n, MS] for n in shapes.SIZES for unit in ("ms", "MB")])'
	commit repo
	exits 0 kbundle init repo
	lacks err 'fill in'
	holds repo/kbundle.json '.packages == ["."] and .command.output == "benchmark/data/all.csv" and (.sources | sort) ==
		["README.md", "benchmark/scripts/benchmark_add.py", "benchmark/scripts/utils.py", "pyproject.toml", "src/", "test/__init__.py", "test/shapes.py"]'
	timed_as repo repo-ours-x_value8 repo-ours-x_value16
}

test_a_script_of_perf_report_is_preferred_and_may_leave_the_printing_to_a_helper() {
	file repo/bench_training.py 'import time' 'print(f"Took {time.time():.3f} ms")'
	file repo/bench_add.py 'from helper import show' '@perf_report(Benchmark(x_names=["n"], ylabel="ms"))' 'def add(n): pass' 'show(add)'
	file repo/helper.py 'def show(mark, print_data=True): mark.run(print_data=print_data)'
	exits 0 kbundle init repo
	lacks err 'fill in'
	holds repo/kbundle.json '.command | .run[1] == "./bench_add.py" and .format == "perf-report"'
	sed -i 's/show(add)/show(add, print_data=False)/' repo/bench_add.py
	exits 0 kbundle init repo --force
	has err 'fill in print_data=True'
	lacks err 'different units'
	sed -i '1a @perf_report(Benchmark(x_names=["n"], ylabel="GB/s"))' repo/bench_add.py
	exits 0 kbundle init repo --force
	has err "the script's plots have different units"
	holds repo/kbundle.json '.command.unit == "ms"'
}

test_a_package_without_a_benchmark_gets_a_timer() {
	file repo/setup.py 'from setuptools import setup' 'setup(name="fast", version="1", packages=["fast"], long_description=open("README.md").read())'
	file repo/README.md 'Words.'
	file repo/fast/__init__.py 'def add(a): return a + a'
	file repo/test/test_fast.py 'import fast' 'if __name__ == "__main__": assert fast.add(1) == 2'
	commit repo
	exits 0 kbundle init repo
	equal "$(grep -c 'fill in' err)" 1
	has err 'in place of FILL_IN'
	holds repo/kbundle.json '.sources == ["README.md", "setup.py", "fast/"]'
	edit repo/kbundle.json '.command.run[-2] += "; a = [0] * 1000" | .command.run[-1] = "fast.add(a)"'
	timed_as repo repo
}

test_the_real_pytest_benchmark_gives_a_case_for_each_test_and_parameter() {
	file repo/conftest.py 'import pytest' '@pytest.fixture' 'def rounds(): return 3'
	file repo/test_speed.py 'import pytest' '@pytest.mark.parametrize("n", [100, 200])' '@pytest.mark.parametrize("how", ["sorted", "sum"])' \
		'def test_all(benchmark, how, n, rounds): benchmark.pedantic(eval(how), (range(n),), rounds=rounds)'
	commit repo
	kbundle init repo
	edit repo/kbundle.json '.command.columns.implementation = "how"'
	timed_as repo repo-sorted-n100 repo-sorted-n200 repo-sum-n100 repo-sum-n200
	b=$(head -n 1 out)
	member "$b" data/logs/launch-1-results.json >results.json
	equal "$(member "$b" data/samples.json | jq -c '.launches[0].ns')" "$(jq -c '.benchmarks[0].stats.data | map(. * 1e9 | round)' results.json)"
	refuses 2 'is the JSON of pytest-benchmark' imported results.json
}

# usage: reads SUMMARY LINE...
# Given these lines as a sample, init must find these cases.
reads() {
	printf '%s\n' "${@:2}" >sample
	exits 0 kbundle init repo --sample sample --force
	sed -n 's/^kbundle: sample reads as //p; / of 1 case$/q; s/^kbundle:   \(.*\): .*/\1/p' err | sed -n '1h; 2,3H; ${g; s/\n/: /; s/\n/; /p; t; p}' >found
	equal "$(cat found)" "$1" || fail "$(cat repo/kbundle.json)"
}

# usage: takes CASES LINE...
# The same for all the cases with their figures.
takes() {
	printf '%s\n' "${@:2}" >sample
	exits 0 kbundle init repo --sample sample --force
	equal "$(sed -n 's/^kbundle:   //p' err | paste -sd ';' | sed 's/;/; /g')" "$1" || fail "$(cat repo/kbundle.json)"
}

test_the_figures_of_a_sample_are_listed() {
	file repo/bench.sh 'cat sample'
	takes '2 samples from 1.500 ms to 2.500 ms' 2.5 1.5
	takes 'N 8: 100.5 GB/s; N 16: 200.5 GB/s' 'N=8: 100.5 GB/s' 'N=16: 200.5 GB/s'
	takes 'B 4, N 8, dtype fp16: 1.500 TFLOP/s; B 4, N 16, dtype fp32: 2.500 TFLOP/s' dtype,B,N,TFLOPS fp16,4,8,1.5 fp32,4,16,2.5
	has err 'like "2 * N"'
	lacks err resolutionNs
	takes 'a, N 8: 1.500 us; b, N 8: it has no figure' 'IMPL,N,US' 'a,8,1.5' 'b,8,OOM'
}

test_every_message_of_a_failed_check_is_proposed() {
	while IFS=';' read -r -u 3 passed failed messages; do
		file repo/bench.py 'print(f"took {time:.3f} ms")' '# print("Check failed")' "print($messages)"
		exits 0 kbundle init repo --force
		equal "$(jq -r '.command | "\(.passed);\(.failed)"' repo/kbundle.json)" "$passed;$failed"
	done 3<<-'END'
		Test passed;Wrong result|Mismatch at;"Test passed", 'Wrong result', "\nMismatch at %d"
		Triton and Torch match;Triton and Torch differ;"✅ Triton and Torch match", "❌ Triton and Torch differ"
		PASSED;FAIL;"PASSED"
		Test PASSED;Test FAILED;"clock lock FAILED", "Test PASSED", "Test FAILED"
		null;null;"Checking that results match", "no mismatch in C"
		Results match;null;f"Results match reference: {ok}"
	END
	has err 'one match of "passed" stands for all cases'
	file repo/bench.py 'print("FAILED")'
	takes 'n 8: 1.500 ms; n 16: 2.500 ms' n,ms,status 8,1.5,PASS 16,2.5,FAIL
	holds repo/kbundle.json '.command | .passed == "PASS" and .failed == "FAIL|FAILED"'
	has err 'a run that prints "16,2.5,FAIL", as the sample does, will be packed as failed'
	takes '1.500 ms' 'took 1.5 ms' 'Results match: False'
	has err 'a run that prints "Results match: False"'
}

test_the_check_that_is_proposed_passes_the_sample_and_fails_its_opposite() {
	file repo/bench.sh 'cat printed'
	file repo/printed ''
	while IFS='|' read -r -u 3 good bad; do
		takes '1.500 us' 'took 1.5 us' "$good"
		lacks err 'packed as failed'
		cp sample repo/printed
		commit repo
		exits 0 bundle repo --launches 1
		echo "$bad" >>repo/printed
		commit repo
		exits 1 bundle repo --launches 1
		has err "own check failed: $bad"
	done 3<<-'END'
		Summary: 2 PASS, 0 FAIL|n=1 check: FAIL
		Tests passed: 8, Tests failed: 0|Tests failed: 3
		8 passed, 0 failed|5 passed, 3 failed
		Check failed: False|Check failed: True
		allclose: True|allclose: False
		"passed": true|"passed": false
	END
}

test_a_title_or_an_outer_heading_keeps_cases_apart() {
	file repo/bench.sh 'cat sample'
	takes 'N 8, dtype fp16: 1.500 ms; N 8, dtype fp32: 1.600 ms' '== dtype=fp16 ==' '   N   ms' '0  8  1.5' '' '== dtype=fp32 ==' '   N   ms' '0  8  1.6'
	takes 'ours, N 8: 1.500 ms; torch, N 8: 1.600 ms' 'Kernel: ours' N,ms 8,1.5 'Kernel: torch' N,ms 8,1.6
	takes 'a, N 8: 1.500 ms; b, N 8: 2.500 ms; a, N 16: 1.600 ms; b, N 16: 2.600 ms' \
		'N = 8' ---- impl,ms a,1.5 b,2.5 'N = 16' ---- impl,ms a,1.6 b,2.6
	takes 'N 8, title Forward pass: 1.500 ms; N 8, title Backward pass: 1.600 ms' '# Forward pass' N,ms 8,1.5 '# Backward pass' N,ms 8,1.6
	takes 'N 8: 2 samples from 1.500 ms to 1.600 ms' Results N,ms 8,1.5 '' N,ms 8,1.6
	takes 'N 8: 2 samples from 1.500 ms to 1.600 ms' 'Run: 1' N,ms 8,1.5 'Run: 2' N,ms 8,1.6
	has err 'line 6 repeats a case of an earlier table'
	takes 'N 8: 1.500 us' N,us 8,1.5 N,ms 8,1.6
	has err 'line 4 is in a table without the column "us"'
	takes 'N 8, dtype fp16: 1.100 ms; N 16, dtype fp16: 1.200 ms; N 8, dtype fp32: 1.300 ms; N 16, dtype fp32: 1.400 ms' \
		Starting dtype=fp16 'N = 8' 'took 1.1 ms' ok 'N = 16' 'took 1.2 ms' ok dtype=fp32 'N = 8' 'took 1.3 ms' ok 'N = 16' 'took 1.4 ms'
}

test_a_word_among_numbers_does_not_make_a_column_the_implementation() {
	file repo/bench.sh 'cat sample'
	takes 'a, n 8: 1.500 ms; b, n 8: 2.500 ms; a, n 16: 3.500 ms; b, n 16: it has no figure' \
		'n  a_ms  b_ms' '8  1.5  2.5' '16  3.5  out of memory' 'geomean  2.3  2.5'
	takes 'sum: 1.500 ms; mean: 2.500 ms' op,ms sum,1.5 mean,2.5
	takes '' n,a_ms,b_ms 8,1.5,2.5 16,1.6,2.6 32,1.7,slow
	has err 'line 4: "slow" is not a number'
}

test_a_pass_or_a_unit_of_size_is_no_implementation() {
	file repo/bench.sh 'cat sample'
	takes 'a, N 8, pass fwd: 1.500 ms; a, N 8, pass bwd: 2.500 ms; b, N 8, pass fwd: 1.600 ms; b, N 8, pass bwd: 2.600 ms' \
		'a N=8 fwd 1.5 ms bwd 2.5 ms' 'b N=8 fwd 1.6 ms bwd 2.6 ms'
	lacks err 'backward pass'
	takes 'a: 170.5 TFLOP/s; b: 120.5 TFLOP/s' 'a fwd: 170.5 TFLOPs/s, bwd: 140.5 TFLOPs/s' 'b fwd: 120.5 TFLOPs/s, bwd: 110.5 TFLOPs/s'
	has err 'passes over the figures of the backward pass'
	takes 'size 12, size_unit KB: 1.500 us; size 4, size_unit MB: 9.500 us' 'size 12 KB: 1.5 us' 'size 4 MB: 9.5 us'
}

test_no_row_or_column_is_lost_for_having_another_unit_of_time() {
	file repo/bench.sh 'cat sample'
	takes 'n 8: 900.5 us; n 16: 1.500 ms' 'n,value,unit' '8,9.5,GB/s' '8,900.5,us' '8,7.5,MB' '16,1.5,ms'
	takes 'ours: 900.5 us; torch: 1.500 ms' 'ours_us,torch_ms' '900.5,1.5'
	takes 'ours, N 8: 900.5 us; torch, N 8: 2.500 ms' 'N,ours,torch' '8,900.5 us,2.5 ± 0.1 ms'
	takes 'ours, N 8: 900.5 us; torch, N 8: 2.500 ms' 'N  ours      torch' '8  900.5 us  2.5 ms'
}

test_a_spread_is_never_taken_for_the_time() {
	file repo/bench.sh 'cat sample'
	for form in '@.5 ± 0.1 ms' '@.5+/-0.1 ms' '@.5 +- 0.1 ms' '@.5 (±6%) ms' '@.5 ms ± 90 us' 'best @.5 ms ± 0.1 ms' \
		'mean ± std: @.5 ± 0.1 ms' 'std: 0.1 ms, min: @.5 ms' '9.5 ± 0.1 GB/s, @.5 ms' \
		'@.5 (0.1) ms' 'mean/std = @.5/0.1 ms' 'min/avg/max = 0.1/@.5/9.5 ms' '0.1 ms std, @.5 ms min' \
		'@.5 ms, std 0.1 ms per call'; do
		takes 'n 8: 1.500 ms; n 16: 2.500 ms' "n=8: ${form/@/1}" "n=16: ${form/@/2}"
	done
	takes 'n 8: 900.0 us; n 16: 2.500 ms' 'n=8: 900 ± 7 us' 'n=16: 2.5 ± 0.1 ms'
	takes '1.500 ms' '1.5 ms ± 90 µs per loop (mean ± std. dev. of 7 runs, 100 loops each)'
	takes '1.500 ms' '1.5 ms ± 0.1 ms'
	takes 'ours: 1.500 ms; torch: 2.500 ms' 'ours 1.5 ± 0.1 ms, torch 2.5 ± 0.2 ms'
	takes '1.500 ms' 'mean,std_ms' '1.5,0.1'
	takes 'a: 1.500 us; b: 2.500 us' 'a_us,a_std_us,b_us,b_std_us' '1.5,0.1,2.5,0.2'
}

test_the_time_of_one_call_is_preferred_to_that_of_many() {
	file repo/bench.sh 'cat sample'
	for form in 'total @50 ms, per iteration: @.5 ms' '100 iterations took @50 ms (@.5 ms per iteration)' '@50 ms, @.5 ms/iter' \
		'@.5 ms per call, @50 ms in all' 'total_ms=@50.0 ms_per_call=@.5' 'time: @.5 ms, total time: @50 ms' \
		'min per call: 0.1 ms, mean per call: @.5 ms' '@50 ms, @.5 ms each' '@50 ms total, @.5 ms avg' \
		'@50 ms for 100 iterations, @.5 ms' 'warmup 9.5 ms, timed @.5 ms'; do
		takes 'n 8: 1.500 ms; n 16: 2.500 ms' "n=8: ${form//@/1}" "n=16: ${form//@/2}"
	done
	takes 'N 8: 1.500 ms; N 16: 2.500 ms' N=8 'Total time: 150 ms' 'Time per iteration: 1.5 ms' N=16 'Total time: 250 ms' 'Time per iteration: 2.5 ms'
	takes '1.500 ms' 'min time: 1.1 ms' 'time: 1.5 ms' 'Max: 1.9 ms'
	has err 'passes over 2 lines'
	lacks err 'seems to be a total'
	for line in 'Total: 150 ms' '150 ms for 100 iterations'; do
		takes '150.0 ms' "$line" '9.5 GB/s'
		has err 'the figure seems to be a total'
	done
	takes '1.500 us' 'time_ms,us/iter' '150.5,1.5'
	takes '1.500 ms' 'total_ms,per_iter_ms' '150.5,1.5'
}

test_the_format_is_proposed_from_a_sample() {
	file repo/bench.sh 'cat sample'
	reads '2 samples of 1 case' 1.5 2.5
	reads '3 samples of 3 cases: naive, size 64; cuBLAS SGEMM, size 64' 'GPU 0: 80 GB' 'naive:        size 64 took 1.5 ms' \
		'cuBLAS SGEMM: size 64 took 0.5 ms' 'naive:        size 128 took 12.25 ms'
	reads '2 samples of 2 cases: M 8, N 16; M 16, N 16' 'M=8 N=16 time_ms=1.5 err=1e-06' 'M=16 N=16 time_ms=2.5 err=2e-06'
	reads '4 samples of 4 cases: triton, N 8; torch, N 8' 'N=8: triton 1.5 us, torch 2.5 us' 'N=16: triton 3.5 us, torch 4.5 us'
	reads '4 samples of 4 cases: ours, Size 8; base, Size 8' '== Size 8 ==' checking 'ours: 1.5 ms' 'base: 2.5 ms' '' \
		'== Size 16 ==' checking 'ours: 3.5 ms' 'base: 4.5 ms'
	reads '2 samples of 2 cases: n 64, n2 32; n 128, n2 32' '64x32: min 1.0 ms, median 1.5 ms' '128x32: min 2.0 ms, median 2.5 ms'
	has repo/kbundle.json 'median *(?<time>'
	reads '2 samples of 1 case' '2026-01-02 10:00:01 iteration 1: 1.5 ms' '2026-01-02 10:00:02 iteration 2: 1.6 ms'
	reads '2 samples of 2 cases: n 8; n 4096' 'n 8: 900.5 us' 'n 4096: 1.25 ms'
	takes 'a: 1.500 ms; b: 2.500 ms' 'All sizes' 'a 1.5 ms' 'b 2.5 ms'
	takes 'n 8: 900.5 us; n 4096: 1.250 ms' 'n 8: 900.5 usec' 'n 4096: 1.25 msec'
	reads '2 samples of 2 cases: 1, n 8; 2, n 8' 'kernel 1, n 8: 1.5 ms' 'kernel 2, n 8: 1.0 ms'
	reads '2 samples of 2 cases: N 8; N 16' 'N=8: 100.5 GB/s' 'N=16: 200.5 GB/s'
	has err 'fill in "bytes" in "workload"' 'like "12 * N"'
	reads '2 samples of 2 cases: N 8; N 16' 'N,GB/sec,tokens/ms,rows_per_sec' '8,1.5,2.5,3.5' '16,1.6,2.6,3.6'
	holds repo/kbundle.json '.command.columns.rate == "GB/sec" and .command.unit == "GB/s"'
	reads '1 sample of 1 case' 'N,time/us' '8,1.5'
	holds repo/kbundle.json '.command.unit == "us"'
	reads '1 sample of 1 case' 'Elapsed: (0.0015) second, 9.5 GFLOPS'
	holds repo/kbundle.json '.command.unit == "s"'
	reads '2 samples of 2 cases: ours, N 8; torch, N 8' 'Starting' 'Kernel      N   Time (ms)   GFLOPS' '-----' 'ours        8   1.5   9.5' \
		'torch       8   2.5   7.5'
	reads '4 samples of 4 cases: ours, M 8; torch, M 8' '    M  ours_ms  torch_ms  speedup' '0   8    0.123       0.3      2.1' \
		'1  16    0.256       0.5      2.0'
	reads '2 samples of 2 cases: ours, Seq_len 8; torch, Seq_len 8' '| impl | Seq len | latency (us) |' '|---|---|---|' '| ours | 8 | 1.5 |' \
		'| torch | 8 | 2.5 |'
	reads '4 samples of 4 cases: Up, setting Pageable; Down, setting Pageable' 'Pageable transfers' '  Up bandwidth (GB/s): 2.5' \
		'  Down bandwidth (GB/s): 2.6' 'Pinned transfers' '  Up bandwidth (GB/s): 5.5' '  Down bandwidth (GB/s): 5.6'
	reads '2 samples of 2 cases: f32; f16' 'f32: [-1.80143, 0.38691], time:0.0059ms' 'f16: [1.80175, -0.38671], time:0.0055ms'
	reads '2 samples of 2 cases: batch 1; batch 2' 'batch=01: s=0.00041, TFLOP/s=2.012' 'batch=02: s=0.00042, TFLOP/s=4.012'
	holds repo/kbundle.json '.command.unit == "s"'
	reads '2 samples of 2 cases: s 0.5; s 0.9' 's=0.5: 2.5 GFLOPS' 's=0.9: 4.5 GFLOPS'
	reads '2 samples of 2 cases: n 8; n 16' 'n,score,ms' '8,0.12345,1.5' '16,0.23456,2.5'
	reads '2 samples of 2 cases: ours; clone' 'ours - Forward' '<Measurement at 0x7fb7a909acd0>' '  4.43 us' \
		'clone - Forward' '<Measurement at 0x7fb7a8cdc090>' '  2.95 us'
	reads '1 sample of 1 case' 'Peak bandwidth: 936.1 GB/s' 'Compute: 74.9 TFLOPS (theoretical)' 'Latency: 5.6 ms' \
		'Bandwidth: 35.8 GB/s' 'Speed: 24.4 TFLOPS'
	holds repo/kbundle.json '.command.unit == "ms"'
	reads '4 samples of 4 cases: f32, S 8; f16, S 8' S=8 'f32: 1.5 ms' ---- 'f16: 1.1 ms' S=16 'f32: 2.5 ms' ---- 'f16: 2.1 ms'
	reads '3 samples of 3 cases: ideal, batch 1; ideal, batch 2' start ideal '  batch=1: 1.5 ms' '  batch=2: 1.6 ms' '' 'Llama 7B' --- \
		'  batch=1: 1.7 ms'
	reads '2 samples of 2 cases: f32x4; naive' 'Testing f32x4 0.1234' '1.5 ms' 'Testing naive 0.5678' '1.6 ms'
	reads '2 samples of 1 case' 'tensor 0.1234' '1.5 ms' 'checksum 0.5678' '1.6 ms'
	reads '2 samples of 2 cases: n 8; n 16' 'Memory Size: 80, SMs: 132, n: 8, time: 1.5 ms' 'Memory Size: 80, SMs: 132, n: 16, time: 2.5 ms'
	reads '2 samples of 2 cases: n 8, op_mode forward; n 16, op_mode forward' 'op_mode,n,ms' 'forward,8,1.5' 'forward,16,2.5'
	reads '2 samples of 2 cases: n 8; n 16' 'n=8: 934.5 us' 'n=16: 1,234.5 us'
	lacks err 'passes over'
	reads '2 samples of 2 cases: n 1,024; n 1,048,576' 'n=1,024: 1.5 us' 'n=1,048,576: 2.5 us'
	reads '2 samples of 2 cases: m 8; m 16' 'm=8: 1.5 us' 'm=16: 2.5 us' 'k=4, n=8: 3.5 us' '9.5 GB/s'
	has err 'passes over 1 line with a figure, starting with "k=4, n=8: 3.5 us"'
	reads '2 samples of 2 cases: Kernel 1; cub' '<--| Kernel 1 |-->' 'Time taken: 1.5 ms' '<--| cub |-->' 'Time taken: 1.4 ms'
	reads '2 samples of 2 cases: a; b' '[log tester.h:104] a time: 1.5 ms' '[log tester.h:104] b time: 2.5 ms'
	reads '2 samples of 2 cases: copy; shared copy' 'grid: 32 32 1' '      Routine    Bandwidth (GB/s)' '         copy     152.34' '  shared copy     147.20'
	reads '2 samples of 2 cases: Offset 0; Offset 1' 'Offset, Time (ms)' '0, 1.5' '1, 1.6' 'Stride, Time (ms)' '1, 7.5' '2, 7.6'
	reads '1 sample of 2 cases: a, N 8; b, N 8' 'IMPL,N,MS' 'a,8,1.5' 'b,8,OOM'
	reads '2 samples of 1 case' 'took 1.5 ms' 'took 4.5 ms'
	has err '2 figures that differ by a factor of 3.0 or more are pooled'
	reads '4 samples of 4 cases: ours, n 8; torch, n 8' 'n,ours_ms,torch_ms,speedup' '8,1.5,3.0,2.0' '16,2.5,5.0,2.0'
	reads '3 samples of 2 cases: a, n 8; b, n 8' 'name;n;run;min_us;median_us' 'a;8;0;1.0;1.5' 'a;8;1;1.0;1.6' 'b;8;0;2.0;2.5'
	holds repo/kbundle.json '.command.columns.time == "median_us"'
	reads '4 samples of 2 cases: a, n 8; b, n 8' '{"gpu": "x", "results": [' '{"impl": "a", "shape": {"n": 8}, "times_ms": [1.5, 1.6]},' \
		'{"impl": "b", "shape": {"n": 8}, "times_ms": [2.5, 2.6]}]}'
	reads '2 samples of 2 cases: n 8; n 16' '{"n": 8, "time": 1.5}' '{"n": 16, "time": 2.5}'
	has err '"unit" is guessed to be ms'

	rm repo/kbundle.json
	# These times are of different sizes, so they are no samples of one case.
	echo '[{"name": "a", "x_values": [8, 16], "times_ms": [1.5, 2.5]}]' >sample
	refuses 2 'has no time with its unit' kbundle init repo --sample sample
	: >sample
	refuses 2 'sample: is empty' kbundle init repo --sample sample
	refuses 2 'nowhere' kbundle init repo --sample nowhere
	[ ! -e repo/kbundle.json ]
}

test_a_time_is_read_in_whichever_unit_the_program_picks() {
	file repo/bench.sh 'cat times'
	file repo/times ''
	commit repo
	reads '4 samples of 4 cases: relu, n 8; clone, n 8' \
		'op: n=8' relu 'Median: 1.06 us' 'op: n=8' clone 'Median: 1.18 us' 'op: n=16' relu 'Median: 2.06 us' 'op: n=16' clone 'Median: 2.18 us'
	sed 's/2.18 us/0.02 ms/' sample >repo/times
	timed_as repo repo-relu-n8 repo-clone-n8 repo-relu-n16 repo-clone-n16
	equal "$(member "$(tail -n 1 out)" data/samples.json | jq -c '.launches[0].ns')" '[20000]'
}

test_a_sample_changes_only_how_an_existing_spec_reads_and_may_be_saved_in_any_way() {
	lines_repo repo 1
	sed -i 's/"name"/"seed": 9007199254740993, &/' repo/kbundle.json
	cp repo/kbundle.json before.json
	printf 'größe 8: 1.500 µs\ngröße 16: 2.500 µs\n' >sample
	exits 0 kbundle init repo --sample sample
	has err '2 samples of 2 cases'
	holds repo/kbundle.json '.seed == "9007199254740993" and .title == "Fixed timings" and .command.run == ["./bench.sh"]'
	mv repo/kbundle.json plain.json
	for encoding in UTF-16 UTF-8; do
		cp before.json repo/kbundle.json
		sed 's/$/\r/' sample | iconv -t $encoding >saved
		kbundle init repo --sample saved
		cmp repo/kbundle.json plain.json
	done
	printf 'n,ms\n8,1.5\n' >sample
	exits 0 kbundle init repo --sample sample
	has err '"pattern" was ' '"unit" was us'
	holds repo/kbundle.json '.command == {run: ["./bench.sh"], unit: "ms", format: "csv", columns: {time: "ms", axes: ["n"]}}'
}

run_tests
