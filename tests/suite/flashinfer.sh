#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

DEFINITION=data/definitions/gather/gather_h8.json
TRACES=data/traces/someone/gather/gather_h8.jsonl
BLOB=data/blob/rows.safetensors

# usage: solution NAME SOURCE [JQ_EXPRESSION]
# Add a solution, and a trace in which it passed.
solution() {
	jq -n --arg name "$1" --arg source "$2" '{name: $name, definition: "gather_h8", author: "someone",
		spec: {language: "python", target_hardware: ["B200"], entry_point: "main.py::run"},
		sources: [{path: "main.py", content: $source}]} | '"${3-.}" >"data/solutions/gather/$1.json"
	tr -d '\n' >>$TRACES <<-END
		{"definition": "gather_h8", "workload": {"axes": {"n": 5, "picked": 3}, "inputs": {"x": {"type": "random"},
		"rows": {"type": "safetensors", "path": "./blob/rows.safetensors", "tensor_key": "rows"},
		"scale": {"type": "scalar", "value": 2.0}}, "uuid": "0a1b2c3d-0000"}, "solution": "$1", "evaluation": {"status": "PASSED",
		"environment": {"hardware": "NVIDIA H100 80GB HBM3", "libs": {"torch": "2.8.0+cu128", "triton": "3.4.0", "cuda": "12.8"}},
		"timestamp": "2025-10-16T01:02:03.456789", "log": "/home/someone/x.py", "correctness": {"max_relative_error": "Infinity",
		"max_absolute_error": 0.25, "extra": null}, "performance": {"latency_ms": 0.0123456, "reference_latency_ms": 0.1, "speedup_factor": 8.1}}}
	END
	echo >>$TRACES
}

# Rows 4, 0 and 2 of x, scaled, and their sums. The reference insists on what it is given.
dataset() {
	local header='{"pad":{"dtype":"I8","shape":[1],"data_offsets":[0,1]},"rows":{"dtype":"I32","shape":[3],"data_offsets":[1,13]}}'
	mkdir -p data/{{definitions,solutions,traces/someone}/gather,blob}
	printf "\\x$(printf %x ${#header})\\0\\0\\0\\0\\0\\0\\0%s\\7\\4\\0\\0\\0\\0\\0\\0\\0\\2\\0\\0\\0" "$header" >$BLOB
	jq -n --arg reference 'import torch
def run(x, rows, scale):
    """Quotes, a \\ and μ."""
    assert rows.tolist() == [4, 0, 2] and type(scale) is float and x.dtype == torch.bfloat16
    y = x[rows] * scale
    return y, torch.zeros(len(rows)) + y.sum(1)' '{name: "gather_h8", op_type: "gather",
		axes: {n: {type: "var"}, picked: {type: "var"}, h: {type: "const", value: 8}},
		inputs: {x: {shape: ["n", "h"], dtype: "bfloat16"}, rows: {shape: ["picked"], dtype: "int32"}, scale: {shape: null, dtype: "float32"}},
		outputs: {y: {shape: ["picked", "h"], dtype: "bfloat16"}, sums: {shape: ["picked"], dtype: "float32"}}, reference: $reference}' >$DEFINITION
	echo 'Terms of the tests.' >data/LICENSE
	solution plain 'def run(x, rows, scale):
    y = x[rows] * scale
    return y, y.sum(1).float()'
}

test_a_trace_keeps_its_figures_and_sources_and_invents_nothing() {
	dataset
	commit data
	exits 0 imported $TRACES
	equal "$(cat err)" ''
	b=$(cat out)
	exits 0 kbundle verify -p "$PUB" "$b"
	has out "4 files in commit $(git -C data rev-parse HEAD); 4 more declared unproven"
	exits 0 kbundle show --json "$b"
	holds out '.evidence == "reported" and .correctness == "passed" and .overrides == "" and .device == "NVIDIA H100 80GB HBM3"
		and .timing == {launches: null, samples: null, medianNs: null, meanNs: 12346, stdNs: null, minimumNs: null, maximumNs: null}'
	described "$b" '.workload.name == "gather_h8" and .workload.axes == {n: 5, picked: 3} and .workload.dtype == "bf16"
		and .implementation == "plain" and .requires == ["named-import"]
		and .software == {pytorch: "2.8.0+cu128", cudaRuntime: "12.8"} and (.inferred | keys) == ["date", "protocol", "sources", "workload"]'
	untar "$b" bag
	holds bag/data/record.json '.run.spec | .observedAt == "2025-10-16T01:02:03Z" and .sourceNative.metrics.speedup_factor == 8.1
		and .correctness == {comparator: "flashinfer_bench_eval", maximumAbsoluteError: 0.25}'
	jq -j '.sources[0].content' data/solutions/gather/plain.json | cmp - bag/data/sources/main/rerun/flashinfer_solution/main.py
	cmp $BLOB bag/data/sources/main/blob/rows.safetensors
	lacks bag /home/someone
	follows_schemas "$b"

	mkdir saved
	jq . $TRACES | sed 's/"value": 2$/&.0/; s/$/\r/' | iconv -t UTF-16 >saved/indented.JSON
	{ printf '\xef\xbb\xbf[' && cat $TRACES && echo ']'; } >saved/list
	equal "$(imported data data/traces/someone | uniq) $(imported saved/* --repo data | uniq)" "$b $b"
	echo >>$DEFINITION
	described "$(imported data)" '.pins[0].unproven | index("definitions/gather/gather_h8.json") != null'
}

test_solutions_share_a_workload_unless_its_inputs_differ() {
	dataset
	solution other 'def run(x, rows, scale): ...'
	imported data >/dev/null
	exits 0 kbundle list --json bundles
	equal "$(jq -r .implementation out | sort | xargs), $(jq .group out | uniq | wc -l)" 'other plain, 1'
	exits 0 kbundle export bundles --where implementation=other
	equal "$(cut -d, -f3 out | xargs)" 'implementation other'
	echo '{"label": "T", "implementation": "other", "baseline": "plain", "atLeast": 1}' >claims.json
	exits 0 kbundle collect bundles --claims claims.json -s "$KEY" -o collected
	b=$(imported data --only gather_h8/plain)
	equal "$(imported data --only 0a1b2c3d | wc -l)" 2
	sed -i 's/\x04/\x03/' $BLOB
	exits 7 kbundle compare "$b" "$(imported data --only plain)"
	has out 'workload.definition'
}

test_env_is_advised_only_for_a_package_that_the_trace_names() {
	needs_torch
	dataset
	solution kernel 'import absent_module' '.spec.language = "triton"'
	described "$(imported data --only plain)" '.packages == null'
	b=$(imported data --only kernel)
	follows_schemas "$b"
	exits 0 kbundle env "$b" -p "$PUB" -o wanted
	has wanted/requirements.txt triton==3.4.0
	exits 2 retimed "$b" --any-hardware
	has err 'no module absent_module'
	lacks err 'kbundle env'
}

test_stored_inputs_are_proven_through_LFS_and_links_are_followed() {
	needs git-lfs
	dataset
	git init -q data
	git -C data lfs install --local
	git -C data lfs track '*.safetensors'
	commit data
	described "$(imported data)" '.pins[0].lfs == ["blob/rows.safetensors"] and .recipe != null'
	git -C data show HEAD:blob/rows.safetensors >pointer
	cp -rs "$PWD/data" linked
	rm -rf linked/.git
	described "$(imported linked)" '.pins[0].commit == null and .recipe != null'
	cp pointer $BLOB
	exits 0 imported data
	has err 'is only a Git LFS pointer; run git lfs pull'
}

test_what_cannot_be_rerun_is_imported_and_says_why() {
	dataset
	mv data whole
	# usage: unfit REASON COMMAND...
	unfit() {
		rm -rf data
		cp -r whole data
		"${@:2}"
		exits 0 imported data
		has err "plain cannot be rerun: " "$1"
		b=$(cat out)
		refuses 2 "$1" kbundle rerun "$b" -p "$PUB" --any-hardware
	}
	unfit 'input rows: blob/rows.safetensors: is absent' rm $BLOB
	exits 0 kbundle show "$b"
	has out 'no rerun     input rows' '12.35 us, mean'
	member "$b" data/sources/main/rerun/flashinfer_solution/main.py >/dev/null
	follows_schemas "$b"
	unfit 'rows: is cut short' truncate -s -1 $BLOB
	unfit 'is not a safetensors file' ln -sf "$KEY" $BLOB
	unfit 'has another type or shape' sed -i 's/"picked": 3/"picked": 2/' $TRACES
	unfit 'rows.safetensors: lies outside the dataset' sed -i 's|\./blob|/home/someone|' $TRACES
	unfit 'gives the axis n' sed -i 's/"n": 5, //' $TRACES
	unfit 'the distribution of its samples' edit $DEFINITION '.op_type = "sampling"'
	unfit 'the share of the elements' sed -i 's/"extra": null/"extra": {"matched_ratio": 0.97}/' $TRACES
	unfit 'the type float4_e2m1' edit $DEFINITION '.inputs.x.dtype = "float4_e2m1"'
	unfit 'the definition gather_h8 was not found' rm $DEFINITION
	file=data/solutions/gather/plain.json
	unfit 'its language is cuda' edit $file '.spec.language = "cuda"'
	unfit 'which a bundle cannot hold' edit $file '.sources[0].path = "../problem.py"'
	unfit 'is not FILE.py::FUNCTION' edit $file '.spec.entry_point = "other.py::run"'
	unfit 'plain.json: line 1: not valid JSON' truncate -s 1 $file
	unfit 'are the solution plain; remove one' sh -c "jq '.author = \"another\"' $file >data/solutions/plain.json"
	lacks bundles /home/someone
}

test_failures_are_kept_and_one_bad_line_does_not_stop_the_rest() {
	dataset
	{
		jq -c '.evaluation |= (.status = "INCORRECT_NUMERICAL" | .performance = null)' $TRACES | sed 's/0.25/NaN/'
		cut -c 1-20 $TRACES
		jq -c '.solution = null | .evaluation = null' $TRACES
		jq -c '.evaluation.status = "GOOD"' $TRACES
		jq -c '.evaluation.performance = null' $TRACES
		jq -c '.evaluation |= (.status = "TIMEOUT" | .performance = null | .correctness = null)' $TRACES
	} >data/traces/mixed.jsonl
	exits 2 imported data/traces/mixed.jsonl
	has err 'line 2: not valid JSON' 'line 4: evaluation.status' 'line 5: has passed, but' 'skipped 1 workload' '2 imported, 3 refused'
	equal "$(xargs "$BUILD/kbundle" show --json <out | jq -c '[.status, .correctness, .timeNs]' | xargs)" \
		'[incorrect_numerical,failed,null] [timeout,unchecked,null]'
	kbundle report bundles -o report.html
	lacks report.html 'no stored output'
	sed -n 3p data/traces/mixed.jsonl >workloads.jsonl
	refuses 2 'holds only workloads' imported workloads.jsonl
	refuses 2 'is a definition or a solution' imported $DEFINITION
	refuses 2 'leave out --dtype' imported data --dtype fp16
	refuses 2 '--by-reference cannot' imported data --by-reference
	refuses 2 '--only picks none of its 1 results' imported $TRACES --only other
}

test_a_rerun_checks_a_Triton_or_Python_solution() {
	needs_torch
	needs_module triton
	dataset
	# Triton's interpreter lacks bf16.
	sed -i 's/bfloat16/float16/g' $DEFINITION
	solution kernel 'import triton, triton.language as tl
from ..sums import total
@triton.jit
def gather(x, rows, y, H: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, H)
    tl.store(y + row * H + columns, tl.load(x + tl.load(rows + row) * H + columns))
def fill(x, rows, scale, y, sums):
    gather[(len(rows),)](x.mul_(scale), rows, y, 8)
    sums.copy_(total(y))' '.spec += {language: "triton", entry_point: "in/deep.py::fill", destination_passing_style: true}
		| .sources[0].path = "in/deep.py" | .sources += [{path: "sums.py", content: "def total(y): return y.sum(1)"}]'
	solution wrong 'def run(x, rows, scale): return x[rows], x[rows].sum(1).float()'
	environment interpreting 'import os; os.environ["TRITON_INTERPRET"] = "1"'
	PYTHON=$PWD/interpreting exits 7 retimed "$(imported data --only kernel)" --any-hardware "${QUICK[@]}" -o again
	described again/*.tar '.correctness.result == "passed" and (.tensors.inputs[:2] | map(.shape)) == [[5, 8], [3]]'
	exits 0 kbundle verify again/*.tar --id "$(id_of again/*.tar)"
	exits 1 retimed "$(imported data --only wrong)" --any-hardware "${QUICK[@]}"
	has out 'output_1: wrong output'
}

test_a_kernel_is_not_blamed_for_what_Tritons_interpreter_cannot_do() {
	needs_torch
	needs_module triton
	dataset
	local head='import torch, triton, triton.language as tl' kernel='@triton.jit
def gather(x, rows, y, H: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, H)
    one = tl.load(x + tl.load(rows + row) * H + columns)
    tl.store(y + row * H + columns, one + one)
def run(x, rows, scale):
    y = x.new_empty(len(rows), 8)
    gather[(len(rows),)](x, rows, y, 8)
    return y, y.sum(1).float()'
	solution doubles "$head"$'\n'"$kernel"
	exits 2 retimed "$(imported data --only doubles)" --any-hardware "${QUICK[@]}" -o again
	has err 'interpreter gets bf16 and fp8 wrong'
	is_empty again
	solution tuned "$head"$'\n@triton.autotune([triton.Config({}, num_warps=n) for n in (1, 2)], [])\n'"$kernel"
	kbundle unpack "$(imported data --only tuned)" -o trace
	exits 2 timed trace/data/sources/main --allow-dirty
	has err 'Triton needs a GPU'
	# In fp16 the interpreter can be trusted.
	sed -i 's/bfloat16/float16/g' $DEFINITION
	solution triples "$head"$'\n'"${kernel/one + one/one + one + one}"
	exits 1 retimed "$(imported data --only triples)" --any-hardware "${QUICK[@]}"
}

test_an_unpacked_trace_is_a_spec_and_its_solution_is_called_as_it_expects() {
	needs_torch
	dataset
	kbundle unpack "$(imported data)" -o trace
	described "$(timed trace/data/sources/main --allow-dirty --build-only)" '.workload.name == "gather_h8"
		and .implementation == "plain"'
	cd trace/data/sources/main/rerun
	"$PYTHON" - <<-'END'
		from problem import Model, Solution, get_inputs, torch

		inputs = get_inputs()
		y, sums = Model()(*inputs)
		for run, takes_outputs in (
		    (lambda *given, **named: (y, sums) if len(given) == 3 else None, None),
		    (lambda *, scale, rows, x: {"sums": sums, "y": x[rows] * scale}, None),
		    (lambda x, rows, scale, a, b: (a.copy_(y), b.copy_(sums)) and None, None),
		    (lambda *given: (given[3].copy_(y), given[4].copy_(sums)) and None, True),
		):
		    torch.testing.assert_close(Solution(run, takes_outputs)(*inputs), [y, sums])
	END
}

run_tests
