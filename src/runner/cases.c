#include "runner/cases.h"

#include "base/error.h"
#include "base/text.h"
#include "model/samples.h"
#include "spec/matrix.h"

#include <math.h>
#include <stdio.h>

static kb_status check_device(const kb_job *job, const kb_program_case *found, bool is_first, kb_error *err)
{
	const char *name = kb_json_text(found->facts, "device.name");

	if (name[0] != '\0' && job->device.is_gpu)
		return kb_job_confirm_device(job, name, err);
	if (name[0] != '\0' && is_first)
		kb_notify(job->options, KB_NOTICE_WARNING,
		          "the program says that it ran on %s, but it had no GPU, so the bundles name the CPU", name);
	return KB_OK;
}

static kb_status add_samples(kb_program_case *to, const kb_program_case *from, kb_error *err)
{
	double mean = kb_json_number(from->facts, "meanNs");

	if (json_object_get(from->facts, "error") != NULL)
		return kb_json_set(to->facts, "error", json_incref(json_object_get(from->facts, "error")), err);
	if (json_object_get(from->facts, "skipped") != NULL)
		return KB_OK;
	for (size_t i = 0; i < from->samples.count; i++)
		KB_PASS(kb_samples_add(&to->samples, from->samples.ns[i], err));
	if (!isnan(mean))
		KB_PASS(kb_program_add_sample(to, mean, err));
	return kb_samples_end_launch(&to->samples, err);
}

kb_status kb_cases_add_launch(kb_job *job, const kb_program_cases *launch, kb_error *err)
{
	bool is_first = job->cases.count == 0;
	size_t skipped = 0, means = 0;

	for (size_t i = 0; i < launch->count; i++) {
		const kb_program_case *found = &launch->cases[i];
		const char *name = kb_json_text(found->facts, "name");
		kb_program_case *kept = kb_program_case_find(&job->cases, name);
		bool is_skipped = json_object_get(found->facts, "skipped") != NULL;

		KB_PASS(check_device(job, found, is_first && i == 0, err));
		skipped += is_skipped;
		means += json_object_get(found->facts, "meanNs") != NULL;
		if (kept == NULL && !is_skipped)
			KB_PASS(kb_program_add(&kept, &job->cases, name, err));
		if (kept != NULL)
			KB_PASS(add_samples(kept, found, err));
	}
	if (job->cases.count == 0)
		return kb_fail(err, KB_EINPUT, "the program timed no case%s",
		               skipped > 0 ? "; it skipped them all" : "");
	if (is_first && skipped > 0)
		kb_notify(job->options, KB_NOTICE_PROGRESS, "the program skipped %zu case%s", skipped,
		          kb_plural(skipped));
	if (is_first && means > 0)
		kb_notify(
		        job->options, KB_NOTICE_WARNING,
		        "nvbench wrote no samples for %zu case%s, so a launch's mean is its one sample; --jsonbin writes them all",
		        means, kb_plural(means));
	return KB_OK;
}

kb_status kb_cases_take(kb_job *job, const char *name, kb_error *err)
{
	kb_program_case *found = kb_program_case_find(&job->cases, name);
	double launches = kb_json_number(job->result.meta, "protocol.launches");

	kb_samples_dispose(&job->result.samples);
	if (found != NULL && json_object_get(found->facts, "error") != NULL) {
		kb_error_format(err, KB_ERUN, "%s: the program reports an error: %s", name,
		                kb_json_text(found->facts, "error"));
		return kb_job_fail(job, "runtime_error", err);
	}
	if (found == NULL || (double)found->samples.launches != launches) {
		kb_error_format(err, KB_ERUN, "%s: was timed in %zu of %.0f launches", name,
		                found != NULL ? found->samples.launches : 0, launches);
		return kb_job_fail(job, "incomplete_evidence", err);
	}
	job->result.samples = found->samples;
	found->samples = (kb_samples){0};
	return KB_OK;
}

kb_status kb_cases_plan(kb_job *job, const json_t *plan, const kb_program_case *chosen, json_t *names, kb_error *err)
{
	const char *name = kb_json_text(chosen->facts, "name"), *title = kb_json_text_or(plan, "title", "name");
	char full[1024];
	json_t *meta;

	json_decref(job->result.meta);
	meta = job->result.meta = json_deep_copy(plan);
	snprintf(full, sizeof full, "%s %s", kb_json_text(plan, "name"), name);
	KB_PASS(kb_json_set(meta, "name", kb_name_unique(names, full), err));
	KB_PASS(kb_json_set(meta, "title", json_sprintf("%s, %s", title, name), err));
	KB_PASS(kb_json_set(meta, "cases", json_integer((json_int_t)job->cases.count), err));
	KB_PASS(kb_json_set(kb_json_at(meta, "recipe.command"), "case", json_string(name), err));
	/* So that no two cases compare as one workload. */
	return kb_json_set(json_object_get(meta, "workload"), "name",
	                   json_sprintf("%s/%s", kb_json_text(plan, "workload.name"), name), err);
}
