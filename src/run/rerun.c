/* From a bundle to a verdict, and perhaps an attestation. */
#include "base/text.h"
#include "bundle/attestation.h"
#include "bundle/compare.h"
#include "bundle/gate.h"
#include "run/job.h"
#include "spec/protocol.h"
#include "spec/recipe.h"
#include "spec/spec.h"

#define NOTHING_TO_RUN "holds a reported result, with no sources and recipe to run"

static bool is_runnable(const kb_bundle *bundle)
{
	return kb_result_is_measured(&bundle->result) && bundle->proof.proven + bundle->proof.unproven > 0;
}

/* Leaves `*out` NULL if the run may go ahead. */
static kb_status pass_gate(kb_comparison **out, kb_job *job, const kb_bundle *bundle, kb_error *err)
{
	const json_t *stored = kb_result_device(&bundle->result);
	const kb_device *here = &job->device;

	KB_PASS(kb_device_choose(&job->device, job->options->device, !bundle->info.on_cpu, stored, err));
	if (!job->options->any_hardware && !kb_gate_devices_match(stored, here->entry)) {
		KB_PASS(kb_comparison_start(out, &bundle->result, here->entry, err));
		snprintf((*out)->reason, sizeof(*out)->reason, "%s%snothing was run; %s", here->problem,
		         here->problem[0] != '\0' ? "; " : "",
		         is_runnable(bundle) ? "--any-hardware checks the output all the same"
		                             : "the bundle " NOTHING_TO_RUN);
		return kb_gate_devices(*out, stored, here->entry, err);
	}
	if (!is_runnable(bundle))
		return kb_fail(err, KB_EINPUT, NOTHING_TO_RUN);
	if (here->insisted && !here->is_gpu)
		return kb_fail(err, KB_ETOOL, "%s", here->problem);
	if (!kb_recipe_supports(json_object_get(bundle->result.meta, "recipe"), kb_json_text(here->entry, "kind")))
		return kb_fail(err, KB_ETOOL, "has no code for %s%s%s", here->is_gpu ? "a GPU" : "the CPU",
		               here->problem[0] != '\0' ? ", and there is " : "", here->problem);
	return KB_OK;
}

/* The authors stay behind: they did not make this run. */
static kb_status plan_rerun(kb_job *job, const json_t *stored, kb_error *err)
{
	static const char *const kept[] = {"name",   "title",    "license", "seed",      "workload",
	                                   "recipe", "protocol", "pins",    "executable"};
	json_t *meta = job->result.meta = json_object();
	char name[NAME_MAX];
	kb_error ignored;

	for (size_t i = 0; i < KB_COUNT(kept); i++)
		if (json_object_get(stored, kept[i]) != NULL)
			KB_PASS(kb_json_set(meta, kept[i], json_deep_copy(json_object_get(stored, kept[i])), err));
	snprintf(name, sizeof name, "%s-rerun", kb_json_text(stored, "name"));
	if (job->options->key != NULL && kb_bundle_name_check(name, &ignored) == KB_OK)
		KB_PASS(kb_json_set(meta, "name", json_string(name), err));
	return kb_protocol_complete(json_object_get(meta, "protocol"), kb_json_text(meta, "recipe.runner"),
	                            kb_json_text(job->device.entry, "kind"), json_object_get(meta, "workload"), err);
}

static bool is_source_or_proof(const char *path)
{
	return kb_text_starts(path, KB_SOURCES) || kb_text_starts(path, KB_GIT_OBJECTS);
}

static kb_status run_again(kb_comparison **out, kb_job *job, const kb_bundle *bundle, kb_error *err)
{
	bool attest = job->options->key != NULL;

	if (attest)
		KB_PASS(kb_payload_prepare(job->options, err));
	KB_PASS(kb_job_open(job, err));
	KB_PASS(kb_fileset_extract(&bundle->files, bundle->path, job->bag, is_source_or_proof, err));
	KB_PASS(plan_rerun(job, bundle->result.meta, err));
	KB_PASS(kb_job_measure(job, err));
	KB_PASS(kb_results_compare(out, &bundle->result, &job->result, err));
	if (!attest)
		return KB_OK;
	KB_PASS(kb_attestation_add(&job->result, &job->files, bundle, *out, err));
	KB_PASS(kb_result_store(&job->files, &job->result, err));
	return kb_payload_write(&(*out)->attestation, &job->files, job->options, err);
}

kb_status kb_rerun(kb_comparison **out, const kb_bundle *bundle, const kb_options *options, kb_error *err)
{
	kb_job job = {.options = options};
	kb_status rc;

	*out = NULL;
	if (!bundle->vouched)
		KB_TRY(kb_fail(err, KB_EUNVOUCHED,
		               "is intact, but nothing vouches for it, so its code was not run; "
		               "give the cited id with --id, or the author's key with -p or -P"));
	KB_TRY(pass_gate(out, &job, bundle, err));
	if (*out == NULL)
		rc = run_again(out, &job, bundle, err);
done:
	kb_job_dispose(&job);
	if (rc != KB_OK) {
		kb_comparison_free(*out);
		*out = NULL;
	}
	return kb_within(rc, err, "%s", bundle->path);
}
