# shellcheck shell=sh disable=SC2154 # check sets the variables
# The native runner's part of check.

check_native() {
	round_trip relu-attention "$top/kernels/relu-attention"
	if run 'the matrix of matmul' 0 "$out" "$top/kernels/matmul"; then
		# Without the sandbox's fixed paths a build may differ.
		step 'rebuild matmul' "0 ${sandbox:+2}" rebuild "$(head -n 1 "$scratch/out")" ${sandbox:+"$sandbox"} \
			--id "$(sed -n 's/^kbundle: id //p' "$scratch/err" | head -n 1)"
	fi
	run 'every type of tensor' 0 "$scratch" "$top/tests/kernels/dtypes"
	run "fp8 and the other integer types, against CUDA's conversions" 0 "$scratch" "$top/tests/kernels/narrow"
	run 'cuBLAS' 0 "$scratch" "$top/tests/kernels/cublas"
	run 'repeated inputs, and the series on new ones' 0 "$out" "$top/kernels/softmax" --method 1 --launches 3
	run 'no launch latency' 0 "$out" "$top/kernels/softmax" --method 2 --launches 3
}
