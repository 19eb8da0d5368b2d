# shellcheck shell=sh disable=SC2154 # check sets the variables
# The torch runner's part of check.

problems=$top/tests/kernels/pytorch

round_trip rmsnorm "$top/kernels/rmsnorm"
run 'torch.compile, checked against eager' 0 "$out" "$top/kernels/rmsnorm/rmsnorm.py" --compile --check --launches 3
run "bf16 by KernelBench's protocol" 0 "$scratch" "$problems/linear.py" --dtype bf16 --protocol kernelbench-2025-12 \
	--launches 1
run 'a Triton candidate' 0 "$scratch" "$problems/add.py" --candidate "$problems/add_triton.py" --launches 1
run 'no launch latency' 0 "$scratch" "$problems/linear.py" --method 2 --launches 1

# usage: against_do_bench PROBLEM SIZE
against_do_bench() {
	problem=$scratch/$1-$2.py
	sed "s/^SIZE = .*/SIZE = $2/" "$problems/$1.py" >"$problem"
	run "time $1 at $2" 0 "$scratch" "$problem" --launches 3 || return
	"$kbundle" show --json "$(cat "$scratch/out")" >"$scratch/shown.json"
	if figures=$("$python" "$top/tests/gpu/do_bench.py" "$problem" "$scratch/shown.json" 2>"$scratch/err"); then
		pass "$1 at $2: $figures"
	else
		flunk "$1 at $2: ${figures:-$(tail -n 1 "$scratch/err")}"
	fi
}

# On an H100 these should take from about 100 us to several ms: one kernel, and a chain of small and large ones.
for size in ${KBUNDLE_SIZES:-5120 16384}; do
	against_do_bench add "$size"
	against_do_bench linear $((size / 4))
done
