// The part of libcudart that nvcc's generated host code calls. The machine code that it registers is of no
// use here, so a launch runs the function of the same name that compile-device made from the same source.
#include "machine.h"
#include "runtime.h"
#include "script.h"

#include <array>
#include <dlfcn.h>
#include <map>

namespace
{

constexpr size_t SHARED_MAX = 49152;

struct Configuration {
	dim3 grid, block;
	size_t shared_bytes;
	cudaStream_t stream;
};

std::vector<Configuration> pushed;
std::map<const void *, std::string> names; // by host stub
std::map<std::string, sim::Work> kernels;

void load_device_code()
{
	const std::string command = "sh '" + sim::folder() + "/compile-device'";
	FILE *libraries = popen(command.c_str(), "r");
	std::array<char, 4096> path{};

	while (libraries != nullptr && fscanf(libraries, " %4095[^\n]", path.data()) == 1)
		if (dlopen(path.data(), RTLD_LAZY) == nullptr)
			fprintf(stderr, "error: %s\n", dlerror());
	if (libraries != nullptr)
		pclose(libraries);
}

bool is_valid(dim3 grid, dim3 block)
{
	const size_t threads = size_t{block.x} * block.y * block.z;

	return threads >= 1 && threads <= 1024 && block.z <= 64 && grid.x >= 1 && grid.y >= 1 && grid.z >= 1 &&
	       grid.y <= 65535 && grid.z <= 65535;
}

struct Launch {
	sim::Work kernel;
	void **arguments;
	Configuration configuration;
};

void run_launch(void **boxed)
{
	const auto &[kernel, arguments, shape] = *static_cast<Launch *>(*boxed);

	sim::run_grid(kernel, arguments, shape.grid, shape.block, shape.shared_bytes);
}

} // namespace

void sim::add_kernel(const void *function, Work work)
{
	Dl_info info{};

	if (dladdr(function, &info) != 0 && info.dli_sname != nullptr)
		kernels[info.dli_sname] = work;
}

cudaError_t cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream)
{
	if (!is_valid(grid, block))
		return sim::remember(cudaErrorInvalidConfiguration);
	if (shared_bytes > SHARED_MAX)
		return sim::remember(cudaErrorInvalidValue);
	if (kernels.empty())
		load_device_code();
	if (kernels.count(names[stub]) == 0)
		return sim::remember(cudaErrorInvalidDeviceFunction);
	Launch launch{kernels[names[stub]], arguments, {grid, block, shared_bytes, stream}};
	void *boxed = &launch;
	sim::execute(run_launch, &boxed, stream);
	return cudaSuccess;
}

// These follow crt/host_runtime.h and crt/device_functions.h, which only nvcc may include.
extern "C" {

void **__cudaRegisterFatBinary(void *binary)
{
	return new void *(binary);
}

void __cudaRegisterFatBinaryEnd(void **)
{
}

void __cudaUnregisterFatBinary(void **handle)
{
	delete handle;
}

char __cudaInitModule(void **)
{
	return 1;
}

void __cudaRegisterFunction(void **, const char *stub, char *, const char *name, int, uint3 *, uint3 *, dim3 *, dim3 *,
                            int *)
{
	names[stub] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, CUstream_st *stream)
{
	pushed.push_back({grid, block, shared_bytes, stream});
	return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream)
{
	*grid = pushed.back().grid;
	*block = pushed.back().block;
	*shared_bytes = pushed.back().shared_bytes;
	*static_cast<cudaStream_t *>(stream) = pushed.back().stream;
	pushed.pop_back();
	return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub)
{
	*kernel = static_cast<cudaKernel_t>(const_cast<void *>(stub));
	return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                               cudaStream_t stream)
{
	return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
}
