#!/usr/bin/env bash
# The real Triton compiles for an H100 here, which needs no GPU. Nothing is launched.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

fixtures() {
	needs_torch
	needs_module triton
	mkdir repo
	cat >repo/bench.py <<-'END'
		import os
		import triton
		import triton.language as tl
		from triton.backends.compiler import GPUTarget

		@triton.jit
		def total(out, a, BLOCK: tl.constexpr):
		    tl.device_assert(tl.load(a) > 0, MESSAGE) if BLOCK == 32 else None
		    tl.store(out, tl.sum(tl.load(a + tl.arange(0, BLOCK))))

		MESSAGE = tl.constexpr(os.environ.get("SECRET", ""))
		for block in os.environ["BLOCKS"].split(";")[int(os.environ["KBUNDLE_LAUNCH"])].split():
		    signature = {"out": "*fp32", "a": "*fp32", "BLOCK": "constexpr"}
		    source = triton.compiler.ASTSource(total, signature, {"BLOCK": int(block)})
		    triton.compile(source, GPUTarget("cuda", 90, 32), {"debug": block == "32"})
		print(5)
	END
	jq -n --arg python "$PYTHON" '{name: "sum", sources: ["bench.py"], protocol: {launches: 2},
		environment: {BLOCKS: "128;128 256"}, command: {run: [$python, "bench.py"]}}' >repo/kbundle.json
	commit repo
	with_python bundle repo >first
}

# usage: with_python COMMAND...
with_python() {
	local mounts
	mapfile -t mounts < <("$PYTHON" -c 'import sys; [print("--mount", p, sep="\n") for p in {sys.prefix, sys.base_prefix}]')
	"$@" "${mounts[@]}"
}

test_the_kernels_of_every_launch_are_kept_once_with_no_path_in_them() {
	b=$(cat "$FIXTURES/first")
	described "$b" '.triton | length == 4 and all(.path | test("^total-[0-9a-f]{12}[.](cubin|ptx)$"))'
	follows_schemas "$b"
	untar "$b" bag
	for cubin in bag/data/build/triton/*.cubin; do
		has "$cubin" ELF .text.total
		has "${cubin%.cubin}.ptx" '.target sm_90' '.entry total'
	done
	lacks bag/data/build/triton .py
	lacks bag/data/build/triton .debug_info
	exits 0 kbundle show "$b"
	has out '2 cubins, compiled during the run'
	exits 2 kbundle rebuild -p "$PUB" "$b"
	has err 'Triton compiled its cubins for the calls of the run'
	echo >>"$cubin"
	resign bag
	exits 1 kbundle verify -p "$PUB" bag
	has err 'is not the machine code that bundle.json lists'
}

test_a_rerun_compiles_the_same_cubins_and_attests_their_digests() {
	exits 6 with_python kbundle rerun -p "$PUB" "$(cat "$FIXTURES/first")" -o again
	has out 'the same 2 cubins were compiled'
	described again/*.tar '.triton | length == 4'
	tar -tf again/*.tar >members
	lacks members build/triton
}

test_other_cubins_are_counted_and_one_that_names_the_home_folder_is_left_out() {
	cp -r "$FIXTURES/repo" .
	change repo ".protocol.launches = 1 | .environment = {BLOCKS: \"128 32\", SECRET: \"$HOME/notes\", TRITON_CACHE_DIR: \"mine\"}"
	exits 0 with_python bundle repo
	has err 'only the digests are kept of 1 Triton kernel with a path'
	b=$(cat out)
	equal "$(tar -tf "$b" | grep -c build/triton)" 2
	exits 6 kbundle compare "$(cat "$FIXTURES/first")" "$b" --json
	holds out '.triton == "different: of 2 cubins now, 1 is new; of 2 before, 1 was not compiled"'
}

test_the_guide_takes_the_example_to_a_collection_with_a_plot() {
	needs sandbox
	environment env "$(packages_of "$VENV")"
	example swiglu .
	rm -rf swiglu/.git
	commit .
	# shellcheck disable=SC2016 # Markdown's fences
	sed -n '/^```sh$/,/^```$/p' "$TOP/doc/python.md" | grep -v '^```' >guide.sh
	VIRTUAL_ENV=$PWD/env exits '0|3' bash -e guide.sh
	has err 'output passed' '6 timed' 'collected 6 bundles'
	has report.html '<svg' 'GB/s' '12 * n'
	described runs/*triton-n1024-* '.software | has("triton") and has("pytorch")'
	# The example's own spec is what the guide makes.
	equal "$(jq -S . swiglu/kbundle.json)" "$(jq -S . "$TOP/kernels/swiglu/kbundle.json")"
}

test_the_real_perf_report_is_recognised_and_read() {
	environment env "$(packages_of "$VENV")"
	file repo/add.py 'import triton.testing as t' \
		'@t.perf_report(t.Benchmark(x_names=["M", "N"], x_vals=[1024, 4096], line_arg="by", line_vals=[1, 2],' \
		'    line_names=["Triton", "Torch (native)"], ylabel="GB/s", plot_name="add", args={}))' \
		'def benchmark(M, N, by): return M * N / by / 1e3' 'benchmark.run(print_data=True)'
	commit repo
	exits 0 kbundle init repo
	equal "$(grep -c 'fill in' err)" 1
	has err 'fill in "bytes" in "workload"'
	change repo '.workload.bytes = "M * N"'
	exits 0 bundle repo --python env --launches 1
	mapfile -t made <out
	equal ${#made[@]} 4
	described "${made[3]}" '.implementation == "Torch (native)" and .workload.axes == {M: 4096, N: 4096}'
	equal "$(member "${made[3]}" data/samples.json | jq -c '.launches[0].ns')" '[2000]'
}

run_tests
