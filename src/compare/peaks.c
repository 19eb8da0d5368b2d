#include "compare/peaks.h"

#include "base/error.h"

/* Peaks are rounded, and so are clocks. */
#define TOLERANCE 1.05

typedef struct {
	double bytes_per_second, flops_per_second;
} peak;

/*
 * Memory bandwidth and fp32 rate from NVIDIA's figures, for cards that cannot be overclocked. A bundle states its
 * device's peaks too, but those are the signer's word, and bundles without a calibration have none.
 */
static const struct {
	const char *name;
	peak most;
} known_gpus[] = {
        {"NVIDIA H200", {4.8e12, 67e12}},
        {"NVIDIA H100 NVL", {3.9e12, 60e12}},
        {"NVIDIA H100 80GB HBM3", {3.35e12, 67e12}},
        {"NVIDIA H100 PCIe", {2.0e12, 51e12}},
        {"NVIDIA A100-SXM4-80GB", {2.039e12, 19.5e12}},
        {"NVIDIA A100 80GB PCIe", {1.935e12, 19.5e12}},
        {"NVIDIA A100-SXM4-40GB", {1.555e12, 19.5e12}},
        {"NVIDIA A100-PCIE-40GB", {1.555e12, 19.5e12}},
        {"NVIDIA L40S", {864e9, 91.6e12}},
        {"NVIDIA L4", {300e9, 30.3e12}},
        {"Tesla T4", {320e9, 8.1e12}},
};

/* Far beyond any device so far, for those whose peaks are unknown. A CPU's calibration uses one core. */
static const peak any_gpu = {1e14, 1e16}, any_core = {1e12, 1e12};
enum { GPU_LATENCY_MIN_NS = 100, CPU_LATENCY_MIN_NS = 1 };

char *kb_rate_format(char out[KB_RATE_SIZE], double per_second, const char *unit)
{
	static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
	size_t i = 0;

	for (; per_second >= 999.5 && i + 1 < KB_COUNT(prefixes); i++)
		per_second /= 1000;
	kb_format(out, KB_RATE_SIZE, "%.3g %s%s", per_second, prefixes[i], unit);
	return out;
}

static peak lesser(peak a, peak b)
{
	return (peak){fmin(a.bytes_per_second, b.bytes_per_second), fmin(a.flops_per_second, b.flops_per_second)};
}

static peak peak_of(const kb_device *device)
{
	peak stated = {kb_number_or_nan(device->peak_bytes_per_second),
	               kb_number_or_nan(device->peak_flops_per_second)};
	peak most = lesser(stated, kb_device_is_cpu(device) ? any_core : any_gpu);

	for (size_t i = 0; i < KB_COUNT(known_gpus); i++)
		if (kb_text_equal(device->name, known_gpus[i].name))
			most = lesser(most, known_gpus[i].most);
	return most;
}

static bool exceeds(kb_buf *why, double rate, double most, const char *unit)
{
	char texts[2][KB_RATE_SIZE];

	if (!(rate > TOLERANCE * most))
		return false;
	if (why != NULL)
		kb_buf_printf(why, "%s, and the device can reach at most %s", kb_rate_format(texts[0], rate, unit),
		              kb_rate_format(texts[1], most, unit));
	return true;
}

bool kb_peaks_rule_out(kb_buf *why, kb_calibration calibration, const kb_device *device)
{
	int least_ns = kb_device_is_cpu(device) ? CPU_LATENCY_MIN_NS : GPU_LATENCY_MIN_NS;
	peak most = peak_of(device);

	if (calibration.latency_ns < least_ns && why != NULL)
		kb_buf_printf(why, "a latency of %.3g ns, and the device needs at least %d ns", calibration.latency_ns,
		              least_ns);
	return calibration.latency_ns < least_ns ||
	       exceeds(why, calibration.bytes_per_second, most.bytes_per_second, "B/s") ||
	       exceeds(why, calibration.flops_per_second, most.flops_per_second, "FLOP/s");
}

bool kb_peaks_bus_is_outrun(kb_buf *why, const kb_result *result)
{
	const kb_device *device = kb_result_device(result);
	const kb_tensors *tensors = kb_result_tensors(result);
	/* A backward pass need not read the inputs. It reads a gradient for each output, in place of writing that. */
	bool reads_inputs = result->plan.workload.pass != KB_TIMED_BACKWARD;
	double bytes = reads_inputs ? kb_operands_bytes(&tensors->inputs, &result->plan.workload) : 0;

	if (kb_result_on_cpu(result) || !result->plan.protocol.flush_l2.value)
		return false;
	/* What the cache can hold of the outputs need not reach the memory before the kernel ends. */
	if (device->l2_bytes > 0)
		bytes += fmax(kb_operands_bytes(&tensors->outputs, &result->plan.workload) - (double)device->l2_bytes,
		              0);
	return exceeds(why, bytes / kb_result_time_ns(result) * 1e9, peak_of(device).bytes_per_second, "B/s");
}
