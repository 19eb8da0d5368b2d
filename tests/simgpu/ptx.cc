#include "ptx.h"

#include <cmath>
#include <cstring>
#include <sstream>
#include <stdexcept>

namespace sim
{
namespace
{

using Words = std::vector<std::string>;

Words split(std::string line)
{
	Words words;

	line = line.substr(0, line.find("//"));
	for (char &letter : line)
		letter = std::strchr(",;()[]{}", letter) != nullptr ? ' ' : letter;
	std::istringstream stream(line);
	for (std::string word; stream >> word;)
		words.push_back(word);
	return words;
}

class Thread
{
      public:
	std::map<std::string, uint64_t> registers;
	Effort effort;

	explicit Thread(Memory &device_memory) : memory(device_memory)
	{
	}

	void execute(const Words &words)
	{
		const std::string &name = words[0];

		if (name == "ld.global.v4.u32") {
			for (size_t i = 0; i < 4; i++)
				registers[words[1 + i]] = word(value(words[5]) + 4 * i);
		} else if (name == "st.global.v4.u32" || name == "st.global.f32") {
			for (size_t i = 0; 2 + i < words.size(); i++)
				word(value(words[1]) + 4 * i) = static_cast<uint32_t>(value(words[2 + i]));
		} else {
			const uint64_t result = compute(words);

			registers[words[1]] = result;
		}
	}

      private:
	Memory &memory;

	uint32_t &word(uint64_t address)
	{
		effort.bytes += 4;
		return memory.at(address);
	}

	// A register that has not been set is an error.
	uint64_t value(const std::string &operand) const
	{
		if (operand.compare(0, 2, "0f") == 0)
			return std::stoull(operand.substr(2), nullptr, 16);
		return std::isdigit(operand[0]) != 0 ? std::stoull(operand) : registers.at(operand);
	}

	float real(const std::string &operand) const
	{
		const auto raw = static_cast<uint32_t>(value(operand));
		float number = 0;

		std::memcpy(&number, &raw, sizeof number);
		return number;
	}

	static uint32_t bits(float number)
	{
		uint32_t raw = 0;

		std::memcpy(&raw, &number, sizeof raw);
		return raw;
	}

	uint64_t compute(const Words &words)
	{
		const std::string &name = words[0];

		if (name == "fma.rn.f32") {
			effort.flops += 2;
			return bits(std::fma(real(words[2]), real(words[3]), real(words[4])));
		}
		if (name == "mov.u32" || name == "cvta.to.global.u64" || name.compare(0, 9, "ld.param.") == 0)
			return value(words[2]);
		if (name == "mad.lo.u32")
			return static_cast<uint32_t>(value(words[2]) * value(words[3]) + value(words[4]));
		if (name == "mul.wide.u32")
			return value(words[2]) * value(words[3]);
		if (name == "add.u64")
			return value(words[2]) + value(words[3]);
		if (name == "sub.u32")
			return static_cast<uint32_t>(value(words[2]) - value(words[3]));
		if (name == "setp.ne.u32")
			return value(words[2]) != value(words[3]) ? 1 : 0;
		if (name == "cvt.rn.f32.u32")
			return bits(static_cast<float>(value(words[2])));
		if (name == "add.rn.f32")
			return bits(real(words[2]) + real(words[3]));
		throw std::runtime_error("the simulation lacks " + name);
	}
};

} // namespace

uint32_t &Memory::at(uint64_t address)
{
	auto holder = allocations.upper_bound(address);

	if (holder == allocations.begin() || (--holder, address + 4 > holder->first + holder->second.bytes))
		throw std::out_of_range("illegal address");
	return words.try_emplace(address, holder->second.fill).first->second;
}

std::map<std::string, Kernel> parse_ptx(const std::string &text)
{
	std::map<std::string, Kernel> kernels;
	std::istringstream lines(text);
	Kernel *current = nullptr;

	for (std::string line; std::getline(lines, line);) {
		const Words words = split(line);

		if (words.size() >= 3 && words[1] == ".entry") {
			current = &kernels[words[2]];
			for (size_t i = 3; i + 2 < words.size(); i += 3)
				current->parameters.emplace_back(words[i + 2], words[i + 1] == ".u64" ? 8 : 4);
		} else if (current == nullptr || words.empty() || words[0][0] == '.') {
			continue;
		} else if (words[0].back() == ':') {
			current->labels[words[0].substr(0, words[0].size() - 1)] = current->statements.size();
		} else {
			current->statements.push_back(words);
		}
	}
	return kernels;
}

Effort run_last_thread(const Kernel &kernel, void **arguments, unsigned blocks, unsigned threads, Memory &memory)
{
	Thread thread(memory);

	thread.registers = {{"%ctaid.x", blocks - 1}, {"%ntid.x", threads}, {"%tid.x", threads - 1}};
	for (size_t i = 0; i < kernel.parameters.size(); i++)
		std::memcpy(&thread.registers[kernel.parameters[i].first], arguments[i], kernel.parameters[i].second);
	for (size_t next = 0; kernel.statements.at(next)[0] != "ret";) {
		const Words &words = kernel.statements[next++];

		if (words[0][0] != '@')
			thread.execute(words);
		else if (thread.registers.at(words[0].substr(1)) != 0)
			next = kernel.labels.at(words[2]);
	}
	return thread.effort;
}

} // namespace sim
