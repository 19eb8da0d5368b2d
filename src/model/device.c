#include "model/device.h"

#include "base/json.h"
#include "base/text.h"

#define COUNT .low = 1, .high = KB_JSON_INTEGER_MAX

const kb_field kb_device_fields[] = {
        KB_FIELD(kb_device, kind, "kind", .required = true),
        KB_FIELD(kb_device, name, "name", .required = true),
        KB_FIELD(kb_device, architecture, "architecture"),
        KB_FIELD(kb_device, compute_capability, "computeCapability"),
        KB_FIELD(kb_device, sm_count, "smCount", COUNT),
        KB_FIELD(kb_device, mig, "mig"),
        KB_FIELD(kb_device, memory_bytes, "memoryBytes", COUNT),
        KB_FIELD(kb_device, l2_bytes, "l2Bytes", COUNT),
        KB_FIELD(kb_device, power_limit_watts, "powerLimitWatts", .high = DBL_MAX),
        KB_FIELD(kb_device, peak_bytes_per_second, "peakBytesPerSecond", .high = DBL_MAX),
        KB_FIELD(kb_device, peak_flops_per_second, "peakFlopsPerSecond", .high = DBL_MAX),
        {0},
};

const kb_field kb_software_fields[] = {
        KB_FIELD(kb_software, operating_system, "operatingSystem"),
        KB_FIELD(kb_software, kernel, "kernel"),
        KB_FIELD(kb_software, libc, "libc"),
        KB_FIELD(kb_software, cpu, "cpu"),
        KB_FIELD(kb_software, driver, "driver"),
        KB_FIELD(kb_software, cuda_driver, "cudaDriver"),
        KB_FIELD(kb_software, cuda_toolkit, "cudaToolkit"),
        KB_FIELD(kb_software, compiler, "compiler"),
        KB_FIELD(kb_software, cuda_runtime, "cudaRuntime"),
        KB_FIELD(kb_software, python, "python"),
        KB_FIELD(kb_software, pytorch, "pytorch"),
        KB_FIELD(kb_software, triton, "triton"),
        KB_FIELD(kb_software, cudnn, "cudnn"),
        KB_FIELD(kb_software, threads, "threads"),
        KB_FIELD(kb_software, image, "image"),
        KB_FIELD(kb_software, libraries, "libraries", .lenient = true),
        {0},
};

const kb_field kb_package_fields[] = {
        KB_FIELD(kb_package, name, "name", .required = true),
        KB_FIELD(kb_package, version, "version", .required = true),
        KB_FIELD(kb_package, imported, "imported"),
        {0},
};

const kb_field kb_needs_fields[] = {
        KB_FIELD(kb_needs, version, "version", COUNT),
        KB_FIELD(kb_needs, programs, "programs"),
        KB_FIELD(kb_needs, libraries, "libraries"),
        KB_FIELD(kb_needs, python, "python"),
        KB_FIELD(kb_needs, unresolved, "unresolved"),
        KB_FIELD(kb_needs, cpu_features, "cpuFeatures"),
        KB_FIELD(kb_needs, memory_bytes, "memoryBytes", COUNT),
        {0},
};

const kb_field kb_condition_fields[] = {
        KB_FIELD(kb_launch_conditions, lowest_clock_mhz, "lowestClockMHz", .high = 1e9),
        KB_FIELD(kb_launch_conditions, highest_clock_mhz, "highestClockMHz", .high = 1e9),
        KB_FIELD(kb_launch_conditions, memory_clock_mhz, "memoryClockMHz", .high = 1e9),
        KB_FIELD(kb_launch_conditions, power_limit_watts, "powerLimitWatts", .high = 1e9),
        KB_FIELD(kb_launch_conditions, temperature_celsius, "temperatureCelsius", .high = 1e9),
        KB_FIELD(kb_launch_conditions, ecc, "ecc"),
        KB_FIELD(kb_launch_conditions, mig, "mig"),
        KB_FIELD(kb_launch_conditions, throttle_reasons, "throttleReasons", .high = UINT32_MAX),
        KB_FIELD(kb_launch_conditions, other_processes, "otherProcesses", .high = UINT32_MAX),
        {0},
};

/* A later version's calibration may have any shape, so what does not fit is absent. */
#define FIGURE(member, key) KB_FIELD(kb_stored_calibration, member, key, .lenient = true, KB_ANY_NUMBER)

static const kb_field drift_fields[] = {
        FIGURE(after_over_before[KB_BANDWIDTH], "bandwidth"),
        FIGURE(after_over_before[KB_ARITHMETIC], "arithmetic"),
        FIGURE(after_over_before[KB_LATENCY], "latency"),
        {0},
};

const kb_field kb_calibration_fields[] = {
        FIGURE(version, "version"),
        FIGURE(bytes_per_second, "bytesPerSecond"),
        FIGURE(flops_per_second, "flopsPerSecond"),
        FIGURE(latency_ns, "latencyNs"),
        KB_SECTION(drift_fields, "afterOverBefore", .lenient = true),
        {0},
};

kb_device_kind kb_device_kind_of(const kb_device *device)
{
	if (kb_text_equal(device->kind, "cuda"))
		return KB_DEVICE_CUDA;
	return kb_text_equal(device->kind, "cpu") ? KB_DEVICE_CPU : KB_DEVICE_OTHER;
}
