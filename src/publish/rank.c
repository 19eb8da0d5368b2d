/* Which runs may be ranked together, and their order. */
#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "compare/compare.h"
#include "model/record.h"
#include "model/result.h"
#include "publish/catalog.h"
#include "verify/bundle.h"
#include "verify/identity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* KernelIndex's comparison key has two more digests, which follow from the workload's. A failed run has no statistic.
 */
static kb_status find_group(char out[KB_ID_SIZE], const kb_result *result, kb_error *err)
{
	const json_t *run = kb_json_at(result->record, "run.spec");
	const char *primary = kb_record_primary(result->record);

	return kb_json_digest(
	        out,
	        json_pack("[ssss]", kb_json_text(run, "workloadDigest"), kb_json_text(run, "protocolDigest"),
	                  kb_json_text(run, "environmentDigest"),
	                  primary[0] != '\0'
	                          ? primary
	                          : kb_json_text(result->record, "protocol.spec.measurement.primaryStatistic")),
	        err);
}

static kb_status describe(kb_catalog *catalog, kb_listed *entry, kb_error *err)
{
	const kb_result *result = &entry->bundle->result;
	char group[KB_ID_SIZE];
	kb_buf heading = {0};

	KB_PASS(find_group(group, result, err));
	KB_PASS(kb_result_estimate(&entry->time_ns, result, err));
	if (!kb_text_equal(entry->bundle->info.status, "passed"))
		entry->time_ns = (kb_estimate){NAN, NAN, NAN};
	kb_buf_printf(&heading, "%s ", kb_result_workload(result));
	kb_result_write_axes(&heading, result);
	kb_buf_printf(&heading, "%son %s%s", kb_text_ends(kb_buf_text(&heading), " ") ? "" : ", ",
	              entry->bundle->info.on_cpu ? "the CPU " : "", entry->bundle->info.device);
	entry->group = kb_catalog_keep(catalog, group);
	entry->heading = kb_catalog_keep(catalog, kb_buf_text(&heading));
	kb_buf_dispose(&heading);
	return KB_OK;
}

static int by_place(const void *a, const void *b)
{
	const kb_listed *first = a, *second = b;
	double times[] = {fmin(first->time_ns.value, INFINITY), fmin(second->time_ns.value, INFINITY)};
	int order = strverscmp(first->heading, second->heading);

	if (order == 0)
		order = strcmp(first->group, second->group);
	if (order == 0)
		order = (times[0] > times[1]) - (times[0] < times[1]);
	if (order == 0)
		order = strverscmp(first->bundle->info.name, second->bundle->info.name);
	return order != 0 ? order : strcmp(first->bundle->id, second->bundle->id);
}

static int by_group(const void *a, const void *b)
{
	int order = strcmp(((const kb_listed *)a)->group, ((const kb_listed *)b)->group);

	return order != 0 ? order : strcmp(((const kb_listed *)a)->heading, ((const kb_listed *)b)->heading);
}

/* A run with no interval stands for its value alone. */
static bool overlap(kb_estimate faster, kb_estimate slower)
{
	return fmin(slower.low, slower.value) <= fmax(faster.high, faster.value);
}

kb_status kb_catalog_rank(kb_catalog *catalog, kb_error *err)
{
	kb_listed *runs = catalog->runs;

	for (size_t i = 0; i < catalog->count; i++)
		KB_PASS(describe(catalog, &runs[i], err));
	/* An imported run may have other words for its group than a measured one. */
	qsort(runs, catalog->count, sizeof *runs, by_group);
	for (size_t i = 1; i < catalog->count; i++)
		if (kb_text_equal(runs[i].group, runs[i - 1].group))
			runs[i].heading = runs[i - 1].heading;
	qsort(runs, catalog->count, sizeof *runs, by_place);
	/* A run ties with the first of a rank, not with its neighbour: else a chain of overlaps would tie them all. */
	for (size_t i = 0, start = 0, leader = 0; i < catalog->count; i++) {
		if (!kb_text_equal(runs[i].group, runs[start].group))
			start = leader = i;
		if (isnan(runs[i].time_ns.value))
			continue;
		if (i > leader && overlap(runs[leader].time_ns, runs[i].time_ns))
			runs[leader].is_tied = runs[i].is_tied = true;
		else
			leader = i;
		runs[i].rank = leader - start + 1;
	}
	return KB_OK;
}
