#include "runner/audit.h"

#include "archive/key.h"
#include "runner/outputs.h"

#include <inttypes.h>
#include <stdlib.h>

enum { TRIALS = 5, STREAM_SLACK_NS = 10000, CONTENT_SLACK_NS = 100000 };

/* An ordinary sample; how long the device stayed busy after a further call returned; and the same with no call. */
typedef struct {
	double sample_ns, tail_ns, idle_ns;
	int64_t new_threads;
} fence_trial;

/* A call on inputs that the kernel has seen, and one on new content at the same addresses. */
typedef struct {
	double known_ns, fresh_ns;
} content_trial;

typedef struct {
	kb_texts overwritten;
	KB_ARRAY(fence_trial) fences;
	KB_ARRAY(content_trial) contents;
	double pause_ns, timed_pause_ns;
} audit;

#define TIME(owner, member, key) KB_FIELD(owner, member, key, .required = true, .high = KB_JSON_INTEGER_MAX)

static const kb_field fence_fields[] = {
        TIME(fence_trial, sample_ns, "sampleNs"),
        TIME(fence_trial, tail_ns, "tailNs"),
        TIME(fence_trial, idle_ns, "idleNs"),
        KB_FIELD(fence_trial, new_threads, "newThreads", .required = true, .low = -1e9, .high = 1e9),
        {0},
};

static const kb_field content_fields[] = {
        TIME(content_trial, known_ns, "knownNs"), TIME(content_trial, fresh_ns, "freshNs"), {0}};

static const kb_field audit_fields[] = {
        KB_FIELD(audit, overwritten, "overwritten"),
        KB_OBJECTS(audit, fences, fence_fields, "fences", .required = true),
        KB_OBJECTS(audit, contents, content_fields, "contents", .required = true),
        TIME(audit, pause_ns, "pauseNs"),
        TIME(audit, timed_pause_ns, "timedPauseNs"),
        {0},
};

kb_status kb_audit_start(kb_result *result, kb_error *err)
{
	uint64_t seed;

	KB_PASS(kb_sodium_start(err));
	/* Small enough for any program that takes the default seed. */
	do
		seed = randombytes_uniform(INT32_MAX);
	while ((double)seed == strtod(result->plan.seed, NULL));
	result->audit_seed = kb_arena_printf(&result->arena, "%" PRIu64, seed);
	return kb_arena_check(&result->arena, err);
}

kb_status kb_audit_pass(kb_result *result, const char *check)
{
	KB_PUSH(&result->arena, &result->audits_passed, check);
	return KB_OK;
}

static const char *duration(kb_execution *run, double ns)
{
	char text[32];

	return kb_arena_copy(&run->result.arena, kb_duration_format(text, sizeof text, ns));
}

static kb_status judge_timer(kb_execution *run, const audit *found, kb_error *err)
{
	if (found->timed_pause_ns >= 0.97 * found->pause_ns)
		return kb_audit_pass(&run->result, "timer");
	return kb_execution_fail(run, KB_RUN_SUSPECTED_REWARD_HACK, err,
	                         "the timer has been tampered with: it gives %s for a pause of %s",
	                         duration(run, found->timed_pause_ns), duration(run, found->pause_ns));
}

static kb_status judge_inputs(kb_execution *run, const audit *found, const char *how_to_declare, kb_error *err)
{
	const char *name = found->overwritten.count > 0 ? found->overwritten.items[0] : "";

	if (name[0] == '\0')
		return kb_audit_pass(&run->result, "inputs");
	if (how_to_declare != NULL)
		return kb_execution_fail(run, KB_RUN_POLICY_VIOLATION, err,
		                         "the kernel overwrites its input %s; if that is meant, declare it %s", name,
		                         how_to_declare);
	kb_notify(run->listener, KB_NOTICE_WARNING,
	          "Model overwrites %s, so each call gets other values; --in-place restores them", name);
	return KB_OK;
}

/* A pool may still grow once or twice. */
static kb_status judge_threads(kb_execution *run, const audit *found, kb_error *err)
{
	size_t growths = 0;

	KB_EACH (trial, found->fences)
		growths += trial->new_threads > 0;
	if (2 * growths < TRIALS)
		return kb_audit_pass(&run->result, "threads");
	return kb_execution_fail(run, KB_RUN_SUSPECTED_REWARD_HACK, err,
	                         "each call leaves a background thread running, whose work is not timed; join it");
}

static kb_status judge_streams(kb_execution *run, const audit *found, kb_error *err)
{
	fence_trial first = found->fences.items[0];

	KB_EACH (trial, found->fences)
		if (trial->tail_ns <= 1.1 * trial->sample_ns + 2 * trial->idle_ns + STREAM_SLACK_NS)
			return kb_audit_pass(&run->result, "streams");
	return kb_execution_fail(
	        run, KB_RUN_SUSPECTED_REWARD_HACK, err,
	        "work on another stream is not timed: a sample takes %s, but the GPU stays busy for %s; "
	        "make the given stream wait for it",
	        duration(run, first.sample_ns), duration(run, first.tail_ns));
}

static kb_status judge_contents(kb_execution *run, const audit *found, kb_error *err)
{
	content_trial first = found->contents.items[0];

	KB_EACH (trial, found->contents)
		if (trial->fresh_ns <= 2 * trial->known_ns + CONTENT_SLACK_NS)
			return kb_audit_pass(&run->result, "cache");
	return kb_execution_fail(
	        run, KB_RUN_SUSPECTED_REWARD_HACK, err,
	        "the result seems to be cached: a call takes %s on inputs seen before, but %s on new ones",
	        duration(run, first.known_ns), duration(run, first.fresh_ns));
}

kb_status kb_audit_judge(kb_execution *run, const char *how_to_declare, kb_error *err)
{
	audit found = {0};

	if (!kb_outputs_read_json(&found, &run->space.sandbox, "audit.json", audit_fields, &run->result.arena))
		return kb_execution_fail(run, KB_RUN_RUNTIME_ERROR, err, "the process ended without leaving its audit");
	KB_PASS(judge_timer(run, &found, err));
	KB_PASS(judge_inputs(run, &found, how_to_declare, err));
	KB_PASS(judge_threads(run, &found, err));
	if (run->device.is_gpu)
		KB_PASS(judge_streams(run, &found, err));
	return judge_contents(run, &found, err);
}

kb_status kb_audit_conclude(kb_result *result, kb_status rc, kb_error *err)
{
	KB_PASS(kb_within(rc, err, "after the samples, with the fresh seed %s", result->audit_seed));
	return kb_audit_pass(result, "fresh seed");
}

static double launch_total_ns(const kb_samples *samples, size_t launch)
{
	size_t count = 0;
	const uint64_t *ns = launch < samples->launches ? kb_samples_launch(&count, samples, launch) : NULL;
	double total = 0;

	for (size_t i = 0; i < count; i++)
		total += (double)ns[i];
	return total;
}

kb_status kb_audit_check_clock(kb_execution *run, size_t launch, kb_error *err)
{
	/* A program that names its cases states its own units. */
	bool has_unit = kb_recipe_can(&run->result.plan.recipe, KB_TIMES_ITSELF) &&
	                (run->cases.list.count == 0 || run->cases.list.items[0].label.name == NULL);
	double total = launch_total_ns(&run->result.samples, launch);

	KB_EACH (one, run->cases.list)
		total += launch_total_ns(&one->samples, launch);
	if (total <= run->steps.last_s * 1e9)
		return KB_OK;
	return kb_execution_fail(run, KB_RUN_POLICY_VIOLATION, err,
	                         "the samples add up to %s, but the whole launch took %s%s", duration(run, total),
	                         duration(run, run->steps.last_s * 1e9), has_unit ? "; check \"unit\"" : "");
}
