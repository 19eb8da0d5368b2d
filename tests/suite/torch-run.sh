#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

fixtures() {
	needs_torch
}

test_a_problem_runs_with_no_spec_and_reruns() {
	bench_repo bench
	b=$(timed bench/KernelBench/level1/1_Linear.py --launches 3 --samples 4)
	[[ $b = */1_linear-eager-*.tar ]]
	exits 0 kbundle verify -p "$PUB" "$b"
	has out "2 files in commit $(git -C bench rev-parse HEAD)" 'output unchecked' '12 samples in 3 launches'
	member "$b" data/sources/main/LICENSE | cmp - bench/LICENSE
	described "$b" '.workload == {name: "level1/1_Linear", axes: {}, dtype: "fp32",
		definition: "sha256:'"$(sha256sum <"$PROBLEMS/linear.py" | cut -c 1-64)"'"}
		and (.protocol | .atol == 1e-4 and .rtol == 1e-4 and .tf32 == "cudnn" and .timer == "monotonic_clock")
		and (.tensors.inputs | map([.dtype, .shape])) == [["fp32", [8, 8]], ["fp64", []], ["int64", [8]]]
		and (.tensors.outputs | map(.shape)) == [[8, 8], [8]]
		and (.software.pytorch | startswith("2.")) and any(.packages[]; .name == "torch" and .imported != null)'
	digest=$("$PYTHON" -c 'import hashlib, struct, torch
torch.manual_seed(42)
print(hashlib.sha256(struct.pack("<64f", *torch.rand(8, 8).flatten().tolist())).hexdigest())')
	described "$b" ".inputDigests.input_1 == \"sha256:$digest\" and .inputDigests.weights != null"
	exits 0 kbundle show "$b"
	has out 'level1/1_Linear, eager' 'input_1 fp32 8 x 8' 'pytorch 2.' 'reproducible'

	exits 7 retimed "$b" --launches 1 --samples 2 -o again --json
	holds out '.verdict == "not-comparable" and (.differences | map(.field)) == ["protocol.launches", "protocol.samples"]'
	described again/*.tar '.changed == ["launches", "samples"] and .protocol.samples == 2'
	exits 0 kbundle show again/*.tar
	has out 'launches, samples, by the options of the rerun'
	follows_schemas "$b" again/*.tar

	untar again/*.tar hidden
	edit hidden/data/bundle.json '.changed = ["samples"]'
	resign hidden
	exits 1 kbundle verify -p "$PUB" hidden
	has err '"changed" does not list'
	untar "$b" other
	edit other/data/bundle.json '.recipe.torch.problem = "main/LICENSE"'
	resign other
	exits 1 kbundle verify -p "$PUB" other
	has err "is not the workload's definition"
}

test_a_type_casts_floats_and_leaves_integers() {
	problem_repo repo
	# A state that is no parameter, and a tensor made in forward, must follow too.
	sed -i 's/^        self.linear = .*/&\n        self.state = torch.rand(size, size)/
		s/x\[rows\]/x[rows] @ self.state @ torch.ones(SIZE, SIZE)/' repo/linear.py
	commit repo
	for type in fp16 bf16; do
		b=$(timed repo/linear.py --dtype $type "${QUICK[@]}")
		described "$b" "[.tensors[][].dtype] == [\"$type\", \"fp64\", \"int64\", \"$type\", \"int64\"]
			and .protocol.atol == 0.01 and .name == \"linear-eager-$type\""
	done
	exits 7 kbundle compare bundles/*.tar
	has out 'workload.dtype'
}

test_an_environment_under_the_home_folder_works_and_shows_nothing_else() {
	needs sandbox
	mkdir "$HOME/real"
	ln -s real "$HOME/link"
	# PyTorch alone must do, so NumPy cannot be imported here.
	environment "$HOME/link/project" 'import sys; sys.modules["numpy"] = None'
	echo secret >"$HOME/link/project/key"
	packages=$(packages_of "$HOME/link/project")
	mkdir "$packages/other_name-1.2.3.dist-info"
	printf 'Name: other-name\nVersion: 1.2.3\n' >"$packages/other_name-1.2.3.dist-info/METADATA"
	echo 'helper.py,,' >"$packages/other_name-1.2.3.dist-info/RECORD"
	echo 'print(__file__)' >"$packages/helper.py"
	problem_repo repo
	cat >>repo/add.py <<-END
		import os, helper
		assert not os.path.exists("$HOME/link/project/key") and not os.path.exists("$HOME/.gitconfig")
	END
	commit repo
	b=$(bundle repo/add.py --python "$HOME/link/project" "${QUICK[@]}")
	described "$b" 'any(.packages[]; . == {name: "other-name", version: "1.2.3", imported: ["helper"]})'
	untar "$b" unpacked
	has unpacked/data/logs/launch-1.log /kbpy/lib/
	rm -r unpacked/data/sources
	lacks unpacked "$HOME"

	exits 2 retimed "$b" -o again
	has err 'Python has no module helper here; the bundle used other-name 1.2.3'
	is_empty again
	"$PYTHON" -m venv --without-pip bare
	exits 2 kbundle rerun -p "$PUB" "$b" --python bare/bin/python3
	has err "no module torch here; the bundle used torch $(jq -r .software.pytorch described.json);"
}

test_a_prefix_with_its_own_interpreter_and_packages_on_PYTHONPATH_work() {
	needs sandbox
	prefix=$HOME/conda/envs/work
	"$PYTHON" -m venv --without-pip --copies "$prefix"
	mkdir "$prefix/conda-meta" "$prefix/share" work
	echo 7 >"$prefix/share/size"
	echo 'raise SystemExit("unlisted code ran")' >work/unlisted.py
	problem_repo repo
	cat >>repo/add.py <<-'END'
		import importlib.util, sys
		SIZE = int(open(sys.prefix + "/share/size").read())
		assert importlib.util.find_spec("unlisted") is None
	END
	commit repo
	PYTHONPATH=$PWD/work:$("$PYTHON" -c 'import sys; print(*(p for p in sys.path if p.endswith("-packages")), sep=":")')
	b=$(PYTHONPATH=$PYTHONPATH PATH=$prefix/bin:$PATH bundle repo/add.py "${QUICK[@]}")
	described "$b" '.tensors.inputs[0].shape == [7, 7]'
}

test_a_model_cache_is_shown_only_when_it_is_given() {
	mkdir -p "$HOME/cache/hub"
	echo 5 >"$HOME/cache/hub/size"
	echo secret >"$HOME/cache/token"
	problem_repo repo
	printf 'import os\nSIZE = int(open(os.environ["HF_HUB_CACHE"] + "/size").read())\n' >>repo/add.py
	commit repo
	b=$(timed repo/add.py --hub-cache "$HOME/cache/hub" "${QUICK[@]}")
	described "$b" '.tensors.inputs[0].shape == [5, 5]'
	exits 2 timed repo/add.py --hub-cache "$HOME/cache"
	has err 'holds more than models'
	HF_HUB_CACHE=$HOME/cache/hub exits 1 timed repo/add.py
	has err "KeyError: 'HF_HUB_CACHE'" 'packed as invalid_reference'
}

test_a_problem_saved_on_Windows_runs_the_same_and_cannot_replace_the_harness() {
	problem_repo repo
	sed 's/$/\r/' repo/linear.py | iconv -t UTF-16 >'repo/wide é [1].py'
	mkdir repo/kbundle_torch
	echo 'raise SystemExit("the sources took over")' | tee repo/kbundle_torch/__init__.py repo/json.py >repo/torch.py
	commit repo
	a=$(timed repo/linear.py "${QUICK[@]}")
	b=$(timed 'repo/wide é [1].py' --include repo "${QUICK[@]}")
	equal "$(member "$a" data/bundle.json | jq .inputDigests)" "$(member "$b" data/bundle.json | jq .inputDigests)"
}

test_inputs_that_ignore_the_seed_are_a_failure() {
	problem_repo repo
	sed -i 's/^import torch/import os, torch/; s/^    return \[torch.rand/    torch.manual_seed(int(os.urandom(4).hex(), 16))\n&/' \
		repo/add.py
	commit repo
	exits 1 timed repo/add.py "${QUICK[@]}"
	has err 'get_inputs() gave another input_1 for the same seed'
}

test_wrong_options_are_named_and_nothing_is_packed() {
	problem_repo repo
	lines_repo lines 1 2 3
	refuses 2 'dtype: expected one of fp32, fp16, bf16, fp8_e4m3, fp8_e5m2, found "fp8"' timed repo/add.py --dtype fp8
	refuses 2 'launches: expected a whole number from 1 to 10000, found 0' timed repo/add.py --launches 0
	refuses 2 'atol: expected a number from 0 to 1000000000, found "0,1"' timed repo/add.py --atol 0,1
	refuses 2 'seed: expected a whole number' timed repo/add.py --seed -1
	refuses 2 '--protocol nope: expected kernelbench-2025-07' timed repo/add.py --protocol nope
	refuses 2 'a check needs a candidate or torch.compile' timed repo/add.py --check
	refuses 2 'repo/missing.py: no such file' timed repo/missing.py
	refuses 2 'missing.py: no such file' timed repo/add.py --device cpu --candidate missing.py
	refuses 2 'is outside the repositories' timed repo/add.py --device cpu --include lines/bench.sh
	refuses 2 '--only and --repo are for a folder' timed repo/add.py --only 1
	refuses 2 '--dtype is for the torch runner only' timed lines --dtype fp16
	refuses 2 '--candidate is for the torch runner only' timed lines --candidate repo/add.py
	refuses 2 '"tf32" is for the torch runner only' timed lines --tf32 all
	echo '{"warmups": 1}' >protocol.json
	refuses 2 'protocol.json: unknown key "warmups"; did you mean "warmup"?' timed repo/add.py --protocol protocol.json
	exits 2 bundle repo/add.py --python ./nowhere
	has err 'cannot start ./nowhere' '--python'
	exits 2 bundle repo/add.py --python true
	has err 'is no Python 3 interpreter'
	echo >>repo/add.py
	refuses 2 'add.py (changed)' timed repo/add.py --device cpu
	is_empty bundles
}

run_tests
