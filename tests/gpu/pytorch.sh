# shellcheck shell=sh disable=SC2154 # check sets the variables
# The parts of check that need PyTorch.

problems=$top/tests/kernels/pytorch

# usage: against_other_timers BOUND PROBLEM SIZE
against_other_timers() {
	problem=$scratch/$2-$3.py
	sed "s/^SIZE = .*/SIZE = $3/" "$problems/$2.py" >"$problem"
	run "time $2 at $3" 0 "$out" "$problem" --launches 3 --method 1 || return
	"$kbundle" show --json "$(cat "$scratch/out")" >"$scratch/shown.json"
	in_time "other timers on $2" "$python" "$top/tests/gpu/timers.py" "$problem" "$scratch/shown.json" || return
	if [ "$status" = 0 ]; then
		pass "bound by $1: $(cat "$scratch/out")"
	else
		flunk "bound by $1: $(cat "$scratch/out") $(tail -n 1 "$scratch/err")"
	fi
}

# By an H100's peaks these should take about 0.6 ms, 2 ms and a few microseconds.
check_timers() {
	against_other_timers memory add "${KBUNDLE_SIZE:-12288}"
	against_other_timers arithmetic matmul "${KBUNDLE_SIZE:-4096}"
	against_other_timers 'launch latency' add 1
}

check_records() {
	records=${KBUNDLE_RECORDS:-${top%/*}/shared/data/records}
	clone=${KBUNDLE_KERNELBENCH:-${top%/*}/KernelBench}
	if [ ! -d "$records" ] || [ ! -d "$clone" ]; then
		skip 'records; name their folder in KBUNDLE_RECORDS, and a clone of KernelBench in KBUNDLE_KERNELBENCH'
		return
	fi
	# Those that can get a verdict on an H100 with HBM3 go first.
	set --
	for record in "$records"/*; do
		if grep -q H100_Modal "$record"; then set -- "$record" "$@"; else set -- "$@" "$record"; fi
	done
	# By reference, so that what is saved holds none of KernelBench's code.
	step "reproduce $# records" '0 4 5 6 7' reproduce "$@" --repo "$clone" --by-reference --any-hardware --device cuda \
		-o "$out/records" -f ${sandbox:+"$sandbox"} -s "$key" --python "$python"
	grep -E '^[a-zA-Z -]+ [0-9]+ s  ' "$scratch/out"
}

check_pytorch() {
	run 'torch.compile, checked against eager' 0 "$out" "$top/kernels/rmsnorm/rmsnorm.py" --compile --check --launches 3
	run "bf16 by KernelBench's protocol" 0 "$scratch" "$problems/linear.py" --dtype bf16 --protocol kernelbench-2025-12 \
		--launches 1
	run 'a Triton candidate' 0 "$scratch" "$problems/add.py" --candidate "$problems/add_triton.py" --launches 1
	run 'a candidate on repeated inputs' 0 "$scratch" "$problems/add.py" --candidate "$problems/add_triton.py" --method 1 \
		--launches 1
	run 'no launch latency' 0 "$scratch" "$problems/linear.py" --method 2 --launches 1
}

check_backward() {
	set -- "$problems/gate.py" --launches 1
	run 'the backward pass of a candidate' 0 "$out" "$@" --candidate "$problems/gate_fused.py" --pass backward
	run 'both passes, with no launch latency' 0 "$scratch" "$@" --candidate "$problems/gate_fused.py" \
		--pass forward-backward --method 2
	run 'a compiled backward pass in CUDA graphs' 0 "$scratch" "$problems/linear.py" --launches 1 --mode reduce-overhead \
		--check --pass backward
}

# usage: expect TITLE PATTERN
# The last step's output must have such a line.
expect() {
	if grep -qE "$2" "$scratch/out"; then pass "$1"; else flunk "$1"; fi
}

# usage: same_cubins NAME ARGUMENT...
same_cubins() {
	name=$1
	shift
	run "run $name" 0 "$out" "$@" --launches 1 || return
	bundle=$(cat "$scratch/out")
	id=$(sed -n 's/^kbundle: id //p' "$scratch/err")
	tar -tf "$bundle" >"$scratch/out"
	expect "the PTX of $name is kept" 'build/triton/.*[.]ptx$'
	step "rerun $name" 6 rerun "$bundle" --id "$id" ${sandbox:+"$sandbox"} --python "$python" || return
	expect "the rerun of $name compiles the same cubins" '^  Triton +the same'
}

check_triton() {
	same_cubins 'a Triton candidate' "$problems/add.py" --candidate "$problems/add_triton.py"
	same_cubins "Inductor's kernel" "$problems/add.py" --compile
	run 'fp8 and integer tensors, compiled and checked' 0 "$scratch" "$problems/quantized.py" --backend aot_eager --check \
		--launches 1
}

# usage: check_with_torch PART
check_with_torch() {
	case $1 in
	timers) check_timers ;;
	records) check_records ;;
	pytorch) check_pytorch ;;
	backward) check_backward ;;
	triton) check_triton ;;
	faulty-torch) faulty_kernels torch ;;
	inline-cuda) round_trip rmsnorm "$top/kernels/rmsnorm" ;;
	esac
}
