// A block's threads as fibres, which take turns at each barrier.
#include "machine.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <ucontext.h>
#include <vector>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace sim
{
namespace
{

constexpr unsigned WARP = 32, THREADS_MAX = 1024;
constexpr size_t STACK_BYTES = 65536;

enum class State { running, at_warp_barrier, at_block_barrier, finished };

struct Thread {
	ucontext_t context;
	State state;
	uint64_t offered;
	alignas(16) std::array<char, STACK_BYTES> stack;
};

std::array<Thread, THREADS_MAX> threads;
std::array<uint64_t, THREADS_MAX> published;
std::vector<std::max_align_t> shared;
ucontext_t scheduler;
unsigned current;
Work current_kernel;
void **current_arguments;

void wait_in(State state)
{
	threads[current].state = state;
	swapcontext(&threads[current].context, &scheduler);
}

void thread_main()
{
	current_kernel(current_arguments);
	wait_in(State::finished);
}

// A barrier opens once every thread of the range that has not finished waits at it.
bool release(unsigned first, unsigned end, State barrier)
{
	bool any = false;

	for (unsigned i = first; i < end; i++) {
		if (threads[i].state != barrier && threads[i].state != State::finished)
			return false;
		any |= threads[i].state == barrier;
	}
	for (unsigned i = first; i < end; i++)
		if (threads[i].state == barrier) {
			published[i] = threads[i].offered;
			threads[i].state = State::running;
		}
	return any;
}

// A warp runs as far ahead of the others as it can, so a missing __syncthreads gives a wrong result.
void run_warp(unsigned first, unsigned end)
{
	do {
		for (current = first; current < end; current++) {
			if (threads[current].state != State::running)
				continue;
			threadIdx = {current % blockDim.x, current / blockDim.x % blockDim.y,
			             current / blockDim.x / blockDim.y};
			swapcontext(&scheduler, &threads[current].context);
		}
	} while (release(first, end, State::at_warp_barrier));
}

void run_block(unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		Thread &thread = threads[i];

		getcontext(&thread.context);
		thread.context.uc_stack = {thread.stack.data(), 0, thread.stack.size()};
		thread.state = State::running;
		makecontext(&thread.context, thread_main, 0);
	}
	do {
		for (unsigned first = 0; first < count; first += WARP)
			run_warp(first, first + WARP < count ? first + WARP : count);
	} while (release(0, count, State::at_block_barrier));
	for (unsigned i = 0; i < count; i++)
		if (threads[i].state != State::finished) {
			fputs("error: the threads of a block wait at different barriers\n", stderr);
			abort();
		}
}

} // namespace

void run_grid(Work kernel, void **arguments, dim3 grid, dim3 block, size_t shared_bytes)
{
	current_kernel = kernel;
	current_arguments = arguments;
	gridDim = grid;
	blockDim = block;
	shared.resize(shared_bytes / sizeof(std::max_align_t) + 1);
	for (blockIdx.z = 0; blockIdx.z < grid.z; blockIdx.z++)
		for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++)
			for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
				run_block(block.x * block.y * block.z);
}

void sync_block()
{
	wait_in(State::at_block_barrier);
}

uint64_t exchange(uint64_t mine, unsigned from_lane)
{
	threads[current].offered = mine;
	wait_in(State::at_warp_barrier);
	return from_lane < WARP ? published[current - lane() + from_lane] : mine;
}

unsigned lane()
{
	return current % WARP;
}

void *dynamic_shared()
{
	return shared.data();
}

} // namespace sim
