#include "cli/cli.h"

#include <math.h>
#include <string.h>

static void print_run(const kb_listed *run, int width, int rates_width)
{
	const kb_info *info = kb_bundle_info(run->bundle);
	char rank[24] = "-", time[32], low[32], high[32], interval[80] = "", safe[1024];

	if (run->rank > 0)
		snprintf(rank, sizeof rank, "%zu%s", run->rank, run->is_tied ? "=" : "");
	if (run->time_ns.low > 0)
		snprintf(interval, sizeof interval, "(%s to %s)", kb_duration_format(low, sizeof low, run->time_ns.low),
		         kb_duration_format(high, sizeof high, run->time_ns.high));
	printf("  %-4s %-*s %9s %-23s %-*s%.12s  %s", rank, width, run->implementation,
	       kb_duration_format(time, sizeof time, run->time_ns.value), interval, rates_width, info->rates,
	       info->id + strlen("sha256:"), info->evidence);
	if (info->evidence_caution[0] != '\0')
		printf(", %s", info->evidence_caution);
	if (strcmp(info->status, "passed") != 0)
		printf(", %s", kb_escape(safe, sizeof safe, info->status));
	else if (strcmp(info->correctness, "passed") != 0)
		printf(", output %s", info->correctness);
	if (info->outruns_memory_bus)
		printf(", " CLI_OUTRUNS_BUS);
	if (info->has_excessive_speedup)
		printf(", " CLI_EXCESSIVE_SPEEDUP);
	if (info->has_impossible_calibration)
		printf(", impossible calibration");
	if (info->subject[0] != '\0')
		printf(info->is_authors_own ? ", the author's own rerun" : ", a rerun");
	if (info->overrides[0] != '\0')
		printf("; overrides: %s", kb_escape(safe, sizeof safe, info->overrides));
	printf("%s%s\n", run->attestation_count > 0 ? "; attested: " : "", run->attested);
}

static void print_groups(const kb_listed *runs, size_t count)
{
	int width = 0, rates_width = 0;

	for (size_t i = 0; i < count; i++) {
		const char *rates = kb_bundle_info(runs[i].bundle)->rates;

		width = (int)fmin(fmax(width, (double)strlen(runs[i].implementation)), NAME_WIDTH_MAX);
		if (rates[0] != '\0')
			rates_width = (int)fmax(rates_width, (double)strlen(rates) + 2);
	}
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || strcmp(runs[i].group, runs[i - 1].group) != 0)
			printf("%s%s [%.8s]\n", i > 0 ? "\n" : "", runs[i].heading, runs[i].group + strlen("sha256:"));
		print_run(&runs[i], width, rates_width);
	}
}

static json_t *run_json(const kb_catalog *catalog, const kb_listed *run)
{
	const kb_info *info = kb_bundle_info(run->bundle);
	json_t *attestations = json_array();

	for (size_t i = 0; i < run->attestation_count; i++)
		json_array_append_new(attestations, cli_attestation_json(catalog, run->attestations[i]));
	return json_pack("{ss ss ss so? sb so so? ss ss ss ss sb sb so ss so* so* sb sb}", "name", info->name,
	                 "implementation", run->implementation, "group", run->group, "rank",
	                 run->rank > 0 ? json_integer((json_int_t)run->rank) : NULL, "tied", run->is_tied, "timeNs",
	                 cli_json_number(run->time_ns.value), "intervalNs",
	                 cli_json_interval(run->time_ns.low, run->time_ns.high), "status", info->status, "correctness",
	                 info->correctness, "evidence", info->evidence, "device", info->device, "cpu", info->on_cpu,
	                 "outrunsMemoryBus", info->outruns_memory_bus, "attestations", attestations, "overrides",
	                 info->overrides, "flopsPerSecond", cli_json_rate(info->flops_per_second), "bytesPerSecond",
	                 cli_json_rate(info->bytes_per_second), "tooNoisy", info->is_too_noisy, "excessiveSpeedup",
	                 info->has_excessive_speedup);
}

int cmd_list(const cli_args *args)
{
	cli_bundle_set set = {0};
	int status = cli_bundle_set_load(&set, args);
	size_t count = 0;
	const kb_listed *runs = set.catalog != NULL ? kb_catalog_list(&count, set.catalog) : NULL;

	if (args->value[OPT_JSON] == NULL)
		print_groups(runs, count);
	for (size_t i = 0; args->value[OPT_JSON] != NULL && i < count; i++)
		status = cli_worst(status, cli_json_run(args, runs[i].path, runs[i].bundle, EXIT_OK, NULL,
		                                        run_json(set.catalog, &runs[i])));
	cli_bundle_set_dispose(&set);
	return status;
}
