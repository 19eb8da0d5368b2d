// A launcher that calls cuBLAS, with its handle made outside the timing.
#include <kbundle_kernel.h>

#include <cublas_v2.h>

int kb_setup(kb_call *call)
{
	cublasHandle_t handle = nullptr;

	if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS)
		return 1;
	call->state = handle;
	return cublasSetStream(handle, static_cast<cudaStream_t>(call->stream));
}

int kb_launch(kb_call *call)
{
	const auto axis = [call](const char *name) { return static_cast<int>(kb_axis_value(call, name)); };
	const auto *a = static_cast<const float *>(call->inputs[0].data);
	const auto *b = static_cast<const float *>(call->inputs[1].data);
	const int m = axis("m"), n = axis("n"), k = axis("k");
	const float one = 1, zero = 0;

	// cuBLAS is column-major, so it is asked for the transposed product.
	return cublasSgemm(static_cast<cublasHandle_t>(call->state), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a,
	                   k, &zero, static_cast<float *>(call->outputs[0].data), n);
}
