// libcublas, as far as a single-precision matrix product without transposes.
#include "machine.h"

#include <cublas_v2.h>
#include <functional>

struct cublasContext {
	cudaStream_t stream = nullptr;
};

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
	*handle = new cublasContext;
	return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
	if (handle == nullptr)
		return CUBLAS_STATUS_NOT_INITIALIZED;
	handle->stream = stream;
	return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t a_form, cublasOperation_t b_form, int m, int n,
                           int k, const float *alpha, const float *a, int a_pitch, const float *b, int b_pitch,
                           const float *beta, float *c, int c_pitch)
{
	if (handle == nullptr)
		return CUBLAS_STATUS_NOT_INITIALIZED;
	if (a_form != CUBLAS_OP_N || b_form != CUBLAS_OP_N || *beta != 0)
		return CUBLAS_STATUS_NOT_SUPPORTED;
	std::function<void()> product = [=] {
		for (int column = 0; column < n; column++)
			for (int row = 0; row < m; row++) {
				float sum = 0;

				for (int i = 0; i < k; i++)
					sum += a[i * a_pitch + row] * b[column * b_pitch + i];
				c[column * c_pitch + row] = *alpha * sum;
			}
	};
	void *boxed = &product;
	sim::execute([](void **work) { (*static_cast<std::function<void()> *>(*work))(); }, &boxed, handle->stream);
	return CUBLAS_STATUS_SUCCESS;
}
