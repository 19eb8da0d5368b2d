// Enough of PTX to run one thread of the calibration's kernels, and to count what it does.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace sim
{

// Device memory, by the word. What has not been written holds its allocation's fill.
struct Memory {
	struct Allocation {
		size_t bytes;
		uint32_t fill;
	};

	std::map<uint64_t, Allocation> allocations;
	std::map<uint64_t, uint32_t> words;

	uint32_t &at(uint64_t address); // throws outside any allocation
};

struct Kernel {
	std::vector<std::vector<std::string>> statements;
	std::map<std::string, size_t> labels;
	std::vector<std::pair<std::string, size_t>> parameters; // with their sizes
};

struct Effort {
	double bytes = 0, flops = 0;
};

std::map<std::string, Kernel> parse_ptx(const std::string &text);

// Run the last thread of a grid.
Effort run_last_thread(const Kernel &kernel, void **arguments, unsigned blocks, unsigned threads, Memory &memory);

} // namespace sim
