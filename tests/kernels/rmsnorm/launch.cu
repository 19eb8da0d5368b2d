// The end of kernel.cu, which a test starts with the CUDA source in kernels/rmsnorm/candidate.py.
#include "kbundle_kernel.h"

int launch_rmsnorm(float *out, const float *x, const float *residual, const float *weight, int rows, int columns,
                   float epsilon, void *stream);

int kb_launch(kb_call *call)
{
	const kb_tensor *in = call->inputs;

	return launch_rmsnorm(static_cast<float *>(call->outputs[0].data), static_cast<const float *>(in[0].data),
	                      static_cast<const float *>(in[1].data), static_cast<const float *>(in[2].data),
	                      static_cast<int>(in[0].shape[0]), static_cast<int>(in[0].shape[1]), 1e-5F, call->stream);
}
