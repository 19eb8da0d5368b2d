#include "script.h"

#include <csignal>
#include <dlfcn.h>
#include <fstream>
#include <map>
#include <sstream>
#include <unistd.h>

namespace sim
{
namespace
{

struct Fault {
	std::string action;
	int code = 0, calls = 0;
};

struct Script {
	std::vector<Gpu> gpus;
	std::vector<uint64_t> times;
	uint64_t launch_ns = 0;
	int driver_version = 0;
	std::map<std::string, Fault> faults;
};

std::vector<uint64_t> read_numbers(std::istringstream &line)
{
	std::vector<uint64_t> numbers;

	for (std::string word; line >> word;)
		numbers.push_back(std::stoull(word, nullptr, 0));
	return numbers;
}

void read_line(Script &script, std::istringstream line)
{
	std::string word, function;
	Gpu gpu;

	line >> word;
	if (word == "gpu") {
		line >> gpu.sms >> gpu.major >> gpu.minor >> gpu.watts >> std::ws;
		std::getline(line, gpu.name);
		for (size_t i = 0; i < gpu.uuid.size(); i++)
			gpu.uuid[i] = static_cast<unsigned char>(0xa0 + i + 16 * script.gpus.size());
		script.gpus.push_back(gpu);
	} else if (word == "kernel_ns") {
		script.times = read_numbers(line);
	} else if (word == "launch_ns") {
		line >> script.launch_ns;
	} else if (size_t index = 0; word == "throttle" || word == "others") {
		line >> index;
		(word == "throttle" ? script.gpus.at(index).throttle : script.gpus.at(index).others) =
		        read_numbers(line);
	} else if (word == "rates") {
		line >> index;
		Rates &rates = script.gpus.at(index).rates;

		line >> rates.bytes_per_second >> rates.flops_per_second >> rates.latency_ns;
	} else if (word == "memory") {
		line >> index;
		line >> script.gpus.at(index).memory_gib;
	} else if (word == "driver") {
		line >> script.driver_version;
	} else if (word == "gone") {
		line >> index;
		line >> script.gpus.at(index).gone_lists;
	} else if (word == "visitor") {
		line >> index;
		script.gpus.at(index).has_visitor = true;
	} else if (line >> function) {
		Fault &fault = script.faults[function];

		fault.action = word;
		line >> fault.code >> fault.calls;
	}
}

Script &script()
{
	static Script loaded = [] {
		std::ifstream file(folder() + "/script");
		Script result;

		for (std::string line; std::getline(file, line);)
			read_line(result, std::istringstream(line));
		return result;
	}();

	return loaded;
}

} // namespace

bool Gpu::is_slice() const
{
	return name.find(" MIG ") != std::string::npos;
}

std::string Gpu::uuid_text() const
{
	std::string text = is_slice() ? "MIG" : "GPU";

	for (size_t i = 0; i < uuid.size(); i++) {
		if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
			text += '-';
		text += "0123456789abcdef"[uuid[i] >> 4];
		text += "0123456789abcdef"[uuid[i] & 15];
	}
	return text;
}

std::string folder()
{
	Dl_info info{};

	dladdr(reinterpret_cast<void *>(&read_line), &info);
	const std::string path = info.dli_fname;
	return path.substr(0, path.rfind('/'));
}

const std::vector<Gpu> &all_gpus()
{
	return script().gpus;
}

std::vector<Gpu> visible_gpus()
{
	const char *list = getenv("CUDA_VISIBLE_DEVICES");
	std::vector<Gpu> visible;

	if (list == nullptr)
		return all_gpus();
	std::istringstream entries(list);
	for (std::string entry; std::getline(entries, entry, ',');) {
		const size_t before = visible.size();

		for (size_t i = 0; i < all_gpus().size(); i++)
			if (entry == std::to_string(i) || entry == all_gpus()[i].uuid_text())
				visible.push_back(all_gpus()[i]);
		// The driver stops at the first entry that it does not know.
		if (visible.size() == before)
			break;
	}
	return visible;
}

uint64_t kernel_ns()
{
	const char *launch = getenv("KBUNDLE_LAUNCH");
	const auto &times = script().times;

	return times.empty() ? 100000 : times[(launch != nullptr ? std::stoul(launch) : 0) % times.size()];
}

uint64_t launch_ns()
{
	return script().launch_ns;
}

int driver_version()
{
	return script().driver_version;
}

int fault(const std::string &function)
{
	const auto found = script().faults.find(function);

	if (found == script().faults.end() || found->second.calls-- > 0)
		return 0;
	while (found->second.action == "hang")
		pause();
	if (found->second.action == "crash")
		raise(SIGSEGV);
	return found->second.code;
}

} // namespace sim
