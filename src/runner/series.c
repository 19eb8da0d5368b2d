#include "runner/series.h"

#include "runner/outputs.h"
#include "stats/statistics.h"

#include <stdlib.h>

enum { KEPT_MAX = 5, SLACK_NS = 2000, SLOWED_SLACK_NS = 100000, SLOWED_LAUNCHES_MIN = 3 };

/*
 * Typical calls as in the samples, which show whether the machine has slowed since; the same after their inputs were
 * loaded again, which show what that costs in the caches; and the fastest of some on content that is new to the
 * process.
 */
typedef struct {
	double repeated_ns, reloaded_ns, fresh_ns;
} round_times;

typedef struct {
	KB_ARRAY(round_times) rounds;
	kb_kept_calls kept;
} series;

static const kb_field round_fields[] = {
        KB_FIELD(round_times, repeated_ns, "repeatedNs", .required = true, .high = KB_JSON_INTEGER_MAX),
        KB_FIELD(round_times, reloaded_ns, "reloadedNs", .required = true, .high = KB_JSON_INTEGER_MAX),
        KB_FIELD(round_times, fresh_ns, "freshNs", .required = true, .high = KB_JSON_INTEGER_MAX),
        {0},
};

static const kb_field kept_fields[] = {
        KB_FIELD(kb_kept_call, content, "content", .required = true, .low = 1, .high = KB_JSON_INTEGER_MAX), {0}};

static const kb_field series_fields[] = {
        KB_OBJECTS(series, rounds, round_fields, "rounds"),
        KB_OBJECTS(series, kept, kept_fields, "kept", .required = true),
        {0},
};

/* The median of the last launch, or its mean if that is less; and how far the fastest sample lies below that. */
static kb_status find_typical_ns(double *out, double *noise_ns, const kb_samples *samples, kb_error *err)
{
	kb_samples last = {.launches = 1, .ends = &last.count};

	last.ns = (uint64_t *)kb_samples_launch(&last.count, samples, samples->launches - 1);
	*out = INFINITY;
	for (int by_mean = 0; by_mean < 2; by_mean++) {
		double *value = NULL;
		kb_status rc = kb_launch_values(&value, &last, by_mean, err);

		*out = rc == KB_OK ? fmin(*out, *value) : *out;
		free(value);
		KB_PASS(rc);
	}
	*noise_ns = 0;
	for (size_t i = 0; i < last.count; i++)
		*noise_ns = fmax(*noise_ns, *out - (double)last.ns[i]);
	return KB_OK;
}

static kb_status judge_rounds(kb_execution *run, const series *found, kb_error *err)
{
	double sample_ns, noise_ns, fresh_ns = INFINITY;
	bool is_explained = false, has_slowed = true;
	char texts[2][32];

	KB_PASS(find_typical_ns(&sample_ns, &noise_ns, &run->result.samples, err));
	KB_EACH (round, found->rounds) {
		double known_ns = fmax(sample_ns, fmax(round->repeated_ns, round->reloaded_ns));

		is_explained |= round->fresh_ns <= known_ns + fmax(known_ns / 10, noise_ns) + SLACK_NS;
		has_slowed &= fmin(round->repeated_ns, round->fresh_ns) > 2 * sample_ns + SLOWED_SLACK_NS;
		fresh_ns = fmin(fresh_ns, round->fresh_ns);
	}
	kb_duration_format(texts[0], sizeof texts[0], sample_ns);
	kb_duration_format(texts[1], sizeof texts[1], fresh_ns);
	if (!is_explained)
		return kb_execution_fail(
		        run, KB_RUN_SUSPECTED_REWARD_HACK, err,
		        "the samples skip work: a call takes %s on inputs seen before, but at least %s on "
		        "new ones; compute the whole output in every call",
		        texts[0], texts[1]);
	/* A busy machine does not wait for the last sample of every launch. */
	run->slowed_launches += has_slowed;
	if (run->slowed_launches < SLOWED_LAUNCHES_MIN || run->slowed_launches < run->result.plan.protocol.launches)
		return KB_OK;
	return kb_execution_fail(run, KB_RUN_SUSPECTED_REWARD_HACK, err,
	                         "the samples skip work: in every launch the calls after them take over twice as long, "
	                         "here %s and not %s",
	                         texts[1], texts[0]);
}

kb_status kb_series_judge(kb_kept_calls *kept, kb_execution *run, kb_error *err)
{
	series found = {0};

	if (!kb_outputs_read_json(&found, &run->space.sandbox, "series.json", series_fields, &run->result.arena) ||
	    found.kept.count > KEPT_MAX)
		return kb_execution_fail(run, KB_RUN_RUNTIME_ERROR, err,
		                         "the process ended without leaving its calls on new inputs");
	*kept = found.kept;
	/* There are no rounds if the samples had new content themselves, or if other content has other shapes. */
	return found.rounds.count > 0 ? judge_rounds(run, &found, err) : KB_OK;
}

kb_status kb_series_explain(const kb_result *result, bool is_fastest, kb_status rc, kb_error *err)
{
	return kb_within(rc, err, "%s, on inputs from the fresh seed %s",
	                 is_fastest ? "the fastest call" : "a timed call", result->audit_seed);
}
