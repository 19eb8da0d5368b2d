// The file "script", which lies beside the simulated libraries and describes their machine. Its lines:
//
//   gpu SMS MAJOR MINOR WATTS NAME   one GPU, in CUDA's order; a NAME with " MIG " in it is a slice
//   kernel_ns NS...                  the time of a kernel with a cold L2 cache, for each launch in turn
//   launch_ns NS                     what it takes the host to start a kernel; 0 by default
//   rates GPU BYTES FLOPS NS         what that GPU copies and computes in a second, and its launch latency
//   memory GPU GIB                   the memory that this GPU reports; 80 by default
//   driver VERSION                   the CUDA version of the driver, such as 12040; the toolkit's by default
//   throttle GPU MASK...             that GPU's clock event reasons, for each launch in turn
//   others GPU COUNT...              likewise, the other processes on it
//   visitor GPU                      another process is there while a launch runs, and not before or after
//   gone GPU COUNT                   while a launch runs, the first COUNT lists have an id that no process here has
//   fail FUNCTION CODE [CALLS]       that function returns CODE, after CALLS calls that succeed
//   hang FUNCTION                    that function never returns
//   crash FUNCTION                   that function ends the process with a signal
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace sim
{

constexpr int L2_BYTES = 1 << 20;

struct Rates {
	double bytes_per_second = 1.5e12, flops_per_second = 4e13, latency_ns = 2500;
};

struct Gpu {
	std::string name;
	int sms = 0, major = 0, minor = 0;
	unsigned watts = 0;
	size_t memory_gib = 80;
	std::vector<uint64_t> throttle, others;
	Rates rates;
	bool has_visitor = false;
	size_t gone_lists = 0;
	std::array<unsigned char, 16> uuid{};

	bool is_slice() const;
	std::string uuid_text() const; // as NVML spells it
};

std::string folder();
const std::vector<Gpu> &all_gpus();
std::vector<Gpu> visible_gpus(); // under CUDA_VISIBLE_DEVICES
uint64_t kernel_ns();            // for this KBUNDLE_LAUNCH

uint64_t launch_ns();
int driver_version(); // 0 unless the script has one

// Act out the script for this call. Returns the code to fail with, or 0.
int fault(const std::string &function);

} // namespace sim

#define SIM_FAULT(type) \
	if (const int code = sim::fault(__func__)) \
	return static_cast<type>(code)
