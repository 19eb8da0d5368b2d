#include "compare/peaks.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "model/record.h"
#include "model/workload.h"

#include <math.h>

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

static peak peak_of(const json_t *device)
{
	peak stated = {kb_json_number(device, "peakBytesPerSecond"), kb_json_number(device, "peakFlopsPerSecond")};
	peak most = lesser(stated, kb_json_is(device, "kind", "cpu") ? any_core : any_gpu);

	for (size_t i = 0; i < KB_COUNT(known_gpus); i++)
		if (kb_json_is(device, "name", known_gpus[i].name))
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

bool kb_peaks_rule_out(kb_buf *why, kb_calibration calibration, const json_t *device)
{
	int least_ns = kb_json_is(device, "kind", "cpu") ? CPU_LATENCY_MIN_NS : GPU_LATENCY_MIN_NS;
	peak most = peak_of(device);

	if (calibration.latency_ns < least_ns && why != NULL)
		kb_buf_printf(why, "a latency of %.3g ns, and the device needs at least %d ns", calibration.latency_ns,
		              least_ns);
	return calibration.latency_ns < least_ns ||
	       exceeds(why, calibration.bytes_per_second, most.bytes_per_second, "B/s") ||
	       exceeds(why, calibration.flops_per_second, most.flops_per_second, "FLOP/s");
}

/* Any other type of PyTorch's counts as one byte, which can only make a warning rarer. */
static double element_bytes(const char *dtype)
{
	static const struct {
		const char *name;
		int bytes;
	} sizes[] = {{"fp16", 2}, {"bf16", 2}, {"fp32", 4}, {"int32", 4}, {"fp64", 8}, {"int64", 8}};

	for (size_t i = 0; i < KB_COUNT(sizes); i++)
		if (kb_text_equal(dtype, sizes[i].name))
			return sizes[i].bytes;
	return 1;
}

/* A native workload declares its tensors, and the torch runner observes them. */
static double tensor_bytes(const json_t *meta, const char *group)
{
	const json_t *workload = json_object_get(meta, "workload"), *observed = json_object_get(meta, "tensors");
	json_t *tensor, *size;
	double total = 0;
	size_t i, j;

	json_array_foreach (json_object_get(observed != NULL ? observed : workload, group), i, tensor) {
		double bytes = element_bytes(kb_json_text(tensor, "dtype"));

		json_array_foreach (json_object_get(tensor, "shape"), j, size)
			bytes *= json_number_value(kb_workload_size(workload, size));
		total += bytes;
	}
	return total;
}

bool kb_peaks_bus_is_outrun(kb_buf *why, const kb_result *result)
{
	const json_t *device = kb_result_device(result);
	double time_ns = kb_record_statistic_ns(result->record, kb_record_primary(result->record)), bytes;

	if (kb_result_on_cpu(result) || !json_is_true(kb_json_at(result->meta, "protocol.flushL2")))
		return false;
	/* What the cache can hold of the outputs need not reach the memory before the kernel ends. */
	bytes = tensor_bytes(result->meta, "inputs") +
	        fmax(tensor_bytes(result->meta, "outputs") - kb_json_number(device, "l2Bytes"), 0);
	return exceeds(why, bytes / time_ns * 1e9, peak_of(device).bytes_per_second, "B/s");
}
