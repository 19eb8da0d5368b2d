// C = A B by cuBLAS: the baseline on the GPU.
#include <cublas_v2.h>
#include <kbundle_kernel.h>

static cublasHandle_t blas;

int kb_setup(kb_call *call)
{
	const cublasStatus_t status = cublasCreate(&blas);

	return status != CUBLAS_STATUS_SUCCESS ? status
	                                       : cublasSetStream(blas, static_cast<cudaStream_t>(call->stream));
}

int kb_launch(kb_call *call)
{
	const int n = static_cast<int>(kb_axis_value(call, "n"));
	const float alpha = 1, beta = 0;

	// Read by columns, as cuBLAS does, each matrix is its transpose, so B comes first.
	return cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha,
	                   static_cast<const float *>(call->inputs[1].data), n,
	                   static_cast<const float *>(call->inputs[0].data), n, &beta,
	                   static_cast<float *>(call->outputs[0].data), n);
}
