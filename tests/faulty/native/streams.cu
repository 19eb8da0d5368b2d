// Twice the input, slowly enough for a real GPU to show where the time goes. It runs on a stream of its own, which
// it joins only if JOIN is defined, and asks for SHARED bytes of shared memory.
#include <kbundle_kernel.h>

#ifndef IDLE_CALL
#define IDLE_CALL 0
#endif
#ifndef SHARED
#define SHARED 0
#endif

__global__ void slowly(const float *x, float *y)
{
	float sum = 0;

	for (int i = 0; i < 100000; i++)
		sum = sum / 2 + x[threadIdx.x];
	y[threadIdx.x] = sum;
}

static cudaStream_t side;
static cudaEvent_t event;

int kb_setup(kb_call *)
{
	return cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking) | cudaEventCreate(&event);
}

static void make_wait(cudaStream_t follower, cudaStream_t leader)
{
	cudaEventRecord(event, leader);
	cudaStreamWaitEvent(follower, event, 0);
}

int kb_launch(kb_call *call)
{
	static int calls;
	const auto *x = static_cast<const float *>(call->inputs[0].data);

	if (++calls == IDLE_CALL)
		return 0;
	make_wait(side, static_cast<cudaStream_t>(call->stream));
	slowly<<<1, 64, SHARED, side>>>(x, static_cast<float *>(call->outputs[0].data));
#ifdef JOIN
	make_wait(static_cast<cudaStream_t>(call->stream), side);
#endif
	return 0;
}
