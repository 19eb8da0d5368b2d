// libcudart's streams and events. Work is done at once, but it is charged to its stream on a virtual clock.
#include "runtime.h"
#include "script.h"

#include <algorithm>
#include <chrono>
#include <optional>

struct CUevent_st {
	uint64_t at_ns;
	bool recorded;
};

struct CUstream_st {
	uint64_t free_ns;
	bool blocks; // it and the default stream wait for each other
};

namespace
{

using Clock = std::chrono::steady_clock;

CUstream_st default_stream{0, true};
std::vector<CUstream_st *> streams{&default_stream};
uint64_t host_ns;
// The host's own time counts only from a wait for an event until the next is recorded.
std::optional<Clock::time_point> waited;

uint64_t since(Clock::time_point start)
{
	return std::chrono::nanoseconds(Clock::now() - start).count();
}

CUstream_st &ready(cudaStream_t given)
{
	CUstream_st &stream = given != nullptr ? *given : default_stream;

	stream.free_ns = std::max(stream.free_ns, host_ns);
	for (const CUstream_st *other : streams)
		if (stream.blocks && other->blocks && (given == nullptr || other == &default_stream))
			stream.free_ns = std::max(stream.free_ns, other->free_ns);
	return stream;
}

} // namespace

void sim::charge(cudaStream_t stream, uint64_t ns, uint64_t latency_ns)
{
	host_ns += latency_ns;
	ready(stream).free_ns += ns;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
	*stream = new CUstream_st{0, (flags & cudaStreamNonBlocking) == 0};
	streams.push_back(*stream);
	return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
	return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t given, cudaEvent_t event, unsigned)
{
	CUstream_st &stream = ready(given);

	stream.free_ns = std::max(stream.free_ns, event->at_ns);
	return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
	host_ns = ready(stream).free_ns;
	return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize()
{
	SIM_FAULT(cudaError_t);
	for (const CUstream_st *stream : streams)
		host_ns = std::max(host_ns, stream->free_ns);
	return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *argument)
{
	const Clock::time_point start = Clock::now();

	function(argument);
	sim::charge(stream, since(start), 0);
	return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
	*event = new CUevent_st{};
	return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
	SIM_FAULT(cudaError_t);
	if (waited)
		host_ns += since(*waited);
	waited.reset();
	*event = {ready(stream).free_ns, true};
	return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
	return event->at_ns > host_ns ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
	host_ns = std::max(host_ns, event->at_ns);
	waited = Clock::now();
	return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t stop)
{
	SIM_FAULT(cudaError_t);
	if (!start->recorded || !stop->recorded)
		return sim::remember(cudaErrorInvalidResourceHandle);
	if (stop->at_ns > host_ns)
		return cudaErrorNotReady;
	*ms = static_cast<float>(static_cast<double>(stop->at_ns - start->at_ns) / 1e6);
	return cudaSuccess;
}
