#include "publish/rank.h"

#include "base/canonical.h"
#include "compare/compare.h"
#include "verify/bundle.h"

#include <stdlib.h>

/* KernelIndex's comparison key has two more digests, which follow from the workload's. A failed run has no statistic.
 */
static kb_status find_group(char out[KB_ID_SIZE], const kb_record *record, kb_error *err)
{
	const char *primary = kb_text_or(record->primary, kb_text_or(record->protocol.statistic, ""));

	return kb_json_digest(out,
	                      json_pack("[ssss]", record->workload_digest, record->protocol_digest,
	                                record->environment_digest, primary),
	                      err);
}

/* A copy that is safe for a terminal. */
static const char *keep(kb_arena *texts, const char *text)
{
	kb_buf safe = {0};

	kb_text_put_safe(&safe, text);
	return kb_text_or(kb_arena_take(texts, &safe), "");
}

static kb_status describe(kb_listed *entry, kb_arena *texts, kb_error *err)
{
	char solution[NAME_MAX + 1];
	const kb_bundle *run = entry->bundle;
	const char *axes = run->identity.axes_text;
	char group[KB_ID_SIZE];

	KB_PASS(find_group(group, &run->result.record, err));
	KB_PASS(kb_result_estimate(&entry->time_ns, &run->result, err));
	if (!kb_bundle_has_passed(run))
		entry->time_ns = (kb_estimate){NAN, NAN, NAN};
	entry->implementation = keep(
	        texts, kb_text_or(kb_record_solution(solution, &run->result.record), run->identity.implementation));
	entry->group = keep(texts, group);
	entry->heading = keep(texts, kb_arena_printf(texts, "%s %s%son %s%s", run->identity.workload, axes,
	                                             axes[0] == '\0' || kb_text_ends(axes, " ") ? "" : ", ",
	                                             run->info.on_cpu ? "the CPU " : "", run->info.device));
	return kb_arena_check(texts, err);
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

kb_status kb_runs_rank(kb_listed *runs, size_t count, kb_arena *texts, kb_error *err)
{
	for (size_t i = 0; i < count; i++)
		KB_PASS(describe(&runs[i], texts, err));
	/* An imported run may have other words for its group than a measured one. */
	qsort(runs, count, sizeof *runs, by_group);
	for (size_t i = 1; i < count; i++)
		if (kb_text_equal(runs[i].group, runs[i - 1].group))
			runs[i].heading = runs[i - 1].heading;
	qsort(runs, count, sizeof *runs, by_place);
	/* A run ties with the first of a rank, not with its neighbour: else a chain of overlaps would tie them all. */
	for (size_t i = 0, start = 0, leader = 0; i < count; i++) {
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
