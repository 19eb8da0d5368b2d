#include "runner/audit.h"

#include "archive/key.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/json.h"
#include "model/samples.h"
#include "runner/outputs.h"

#include <inttypes.h>
#include <stdlib.h>

#define SUSPECTED "suspected_reward_hack"

enum { TRIALS = 5, STREAM_SLACK_NS = 10000, CONTENT_SLACK_NS = 100000 };

#define TIME(name) \
	{ \
		.key = (name), .type = KB_FIELD_NUMBER, .required = true, .high = KB_JSON_INTEGER_MAX \
	}

/* An ordinary sample; how long the device stayed busy after a further call returned; and the same with no call. */
static const kb_field fence_fields[] = {
        TIME("sampleNs"),
        TIME("tailNs"),
        TIME("idleNs"),
        {.key = "newThreads", .type = KB_FIELD_WHOLE, .required = true, .low = -1e9, .high = 1e9},
        {0},
};

/* A call on inputs that the kernel has seen, and one on new content at the same addresses. */
static const kb_field content_fields[] = {TIME("knownNs"), TIME("freshNs"), {0}};

static const kb_field audit_fields[] = {
        {.key = "overwritten", .type = KB_FIELD_TEXTS},
        {.key = "fences", .type = KB_FIELD_OBJECTS, .required = true, .fields = fence_fields},
        {.key = "contents", .type = KB_FIELD_OBJECTS, .required = true, .fields = content_fields},
        TIME("pauseNs"),
        TIME("timedPauseNs"),
        {0},
};

kb_status kb_audit_start(kb_job *job, kb_error *err)
{
	uint64_t seed;

	KB_PASS(kb_sodium_start(err));
	/* Small enough for any program that takes the default seed. */
	do
		seed = randombytes_uniform(INT32_MAX);
	while ((double)seed == strtod(kb_json_text(job->result.meta, "seed"), NULL));
	return kb_json_set(job->result.meta, "audit",
	                   json_pack("{so s[]}", "seed", json_sprintf("%" PRIu64, seed), "passed"), err);
}

const char *kb_audit_seed(const kb_job *job)
{
	return kb_json_text(job->result.meta, "audit.seed");
}

kb_status kb_audit_note(kb_job *job, const char *check, kb_error *err)
{
	return kb_json_append(kb_json_at(job->result.meta, "audit.passed"), json_string(check), err);
}

static kb_status judge_timer(kb_job *job, const json_t *audit, kb_error *err)
{
	double pause = kb_json_number(audit, "pauseNs"), timed = kb_json_number(audit, "timedPauseNs");
	char times[2][32];

	if (timed >= 0.97 * pause)
		return kb_audit_note(job, "timer", err);
	kb_error_format(err, KB_ERUN, "the timer has been tampered with: it gives %s for a pause of %s",
	                kb_duration_format(times[0], sizeof times[0], timed),
	                kb_duration_format(times[1], sizeof times[1], pause));
	return kb_job_fail(job, SUSPECTED, err);
}

static kb_status judge_inputs(kb_job *job, const json_t *audit, bool may_overwrite, kb_error *err)
{
	const char *name = kb_json_item(json_object_get(audit, "overwritten"), 0);
	const char *advice =
	        kb_json_is(job->result.meta, "recipe.runner", "torch") ? "with --in-place" : "in \"inPlace\"";

	if (name[0] == '\0')
		return kb_audit_note(job, "inputs", err);
	if (may_overwrite) {
		kb_notify(job->options, KB_NOTICE_WARNING,
		          "Model overwrites %s, so each call gets other values; --in-place restores them", name);
		return KB_OK;
	}
	kb_error_format(err, KB_ERUN, "the kernel overwrites its input %s; if that is meant, declare it %s", name,
	                advice);
	return kb_job_fail(job, "policy_violation", err);
}

/* A pool may still grow once or twice. */
static kb_status judge_threads(kb_job *job, const json_t *fences, kb_error *err)
{
	size_t growths = 0, i;
	json_t *trial;

	json_array_foreach (fences, i, trial)
		growths += kb_json_number(trial, "newThreads") > 0;
	if (2 * growths < TRIALS)
		return kb_audit_note(job, "threads", err);
	kb_error_format(err, KB_ERUN, "each call leaves a background thread running, whose work is not timed; join it");
	return kb_job_fail(job, SUSPECTED, err);
}

static kb_status judge_streams(kb_job *job, const json_t *fences, kb_error *err)
{
	char times[2][32];
	json_t *trial = NULL;
	size_t i;

	if (!job->device.is_gpu)
		return KB_OK;
	json_array_foreach (fences, i, trial)
		if (kb_json_number(trial, "tailNs") <=
		    1.25 * kb_json_number(trial, "sampleNs") + 2 * kb_json_number(trial, "idleNs") + STREAM_SLACK_NS)
			return kb_audit_note(job, "streams", err);
	trial = json_array_get(fences, 0);
	kb_error_format(err, KB_ERUN,
	                "work on another stream is not timed: a sample takes %s, but the GPU stays busy for %s; "
	                "make the given stream wait for it",
	                kb_duration_format(times[0], sizeof times[0], kb_json_number(trial, "sampleNs")),
	                kb_duration_format(times[1], sizeof times[1], kb_json_number(trial, "tailNs")));
	return kb_job_fail(job, SUSPECTED, err);
}

static kb_status judge_contents(kb_job *job, const json_t *contents, kb_error *err)
{
	char times[2][32];
	json_t *trial = NULL;
	size_t i;

	json_array_foreach (contents, i, trial)
		if (kb_json_number(trial, "freshNs") <= 2 * kb_json_number(trial, "knownNs") + CONTENT_SLACK_NS)
			return kb_audit_note(job, "cache", err);
	trial = json_array_get(contents, 0);
	kb_error_format(err, KB_ERUN,
	                "the result seems to be cached: a call takes %s on inputs seen before, but %s on new ones",
	                kb_duration_format(times[0], sizeof times[0], kb_json_number(trial, "knownNs")),
	                kb_duration_format(times[1], sizeof times[1], kb_json_number(trial, "freshNs")));
	return kb_job_fail(job, SUSPECTED, err);
}

kb_status kb_audit_judge(kb_job *job, bool may_overwrite, kb_error *err)
{
	json_t *audit = kb_outputs_read_json(job, "audit.json", audit_fields);
	kb_status rc;

	if (audit == NULL) {
		kb_error_format(err, KB_ERUN, "the process ended without leaving its audit");
		return kb_job_fail(job, "runtime_error", err);
	}
	KB_TRY(judge_timer(job, audit, err));
	KB_TRY(judge_inputs(job, audit, may_overwrite, err));
	KB_TRY(judge_threads(job, json_object_get(audit, "fences"), err));
	KB_TRY(judge_streams(job, json_object_get(audit, "fences"), err));
	rc = judge_contents(job, json_object_get(audit, "contents"), err);
done:
	json_decref(audit);
	return rc;
}

kb_status kb_audit_conclude(kb_job *job, kb_status rc, kb_error *err)
{
	KB_PASS(kb_within(rc, err, "after the samples, with the fresh seed %s", kb_audit_seed(job)));
	return kb_audit_note(job, "fresh seed", err);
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

kb_status kb_audit_check_clock(kb_job *job, size_t launch, kb_error *err)
{
	double total = launch_total_ns(&job->result.samples, launch);
	char times[2][32];

	for (size_t i = 0; i < job->cases.count; i++)
		total += launch_total_ns(&job->cases.cases[i].samples, launch);
	if (total <= job->step_s * 1e9)
		return KB_OK;
	kb_error_format(err, KB_ERUN, "the samples add up to %s, but the whole launch took %s%s",
	                kb_duration_format(times[0], sizeof times[0], total),
	                kb_duration_format(times[1], sizeof times[1], job->step_s * 1e9),
	                kb_json_is(job->result.meta, "recipe.command.format", "lines") ? "; check \"unit\"" : "");
	return kb_job_fail(job, "policy_violation", err);
}
