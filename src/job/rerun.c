/* From a bundle to a verdict, and perhaps an attestation. */
#include "job/rerun.h"

#include "base/error.h"
#include "base/fields.h"
#include "base/options.h"
#include "base/text.h"
#include "compare/comparability.h"
#include "compare/compare.h"
#include "device/architecture.h"
#include "device/target.h"
#include "job/privacy.h"
#include "job/replay.h"
#include "model/protocol.h"
#include "model/recipe.h"
#include "model/record.h"
#include "model/result.h"
#include "proof/proof.h"
#include "spec/preset.h"
#include "spec/settings.h"
#include "verify/attestation.h"
#include "verify/bundle.h"

#include <stdio.h>

#define NOTHING_TO_RUN "holds a reported result, with no sources and recipe to run"

static const char *way_to_sources(const kb_bundle *bundle)
{
	return kb_record_is_kernelbench(bundle->result.record) ? "; import it with --repo and a clone of KernelBench"
	                                                       : "";
}

bool kb_bundle_is_runnable(const kb_bundle *bundle)
{
	kb_proof proof = bundle->proof;

	return json_object_get(bundle->result.meta, "recipe") != NULL &&
	       proof.proven + proof.unproven + proof.referenced > 0;
}

kb_status kb_rerun_admit(kb_comparison **blocked, kb_job *job, const kb_bundle *bundle, kb_error *err)
{
	const json_t *stored = kb_result_device(&bundle->result);
	const kb_target *here = &job->device;

	KB_PASS(kb_target_choose(&job->device, job->options->device, !bundle->info.on_cpu, stored, err));
	if (!job->options->any_hardware && !kb_devices_match(stored, here->entry)) {
		KB_PASS(kb_comparison_start(blocked, &bundle->result, here->entry, err));
		snprintf((*blocked)->reason, sizeof(*blocked)->reason, "%s%snothing was run; %s%s", here->problem,
		         here->problem[0] != '\0' ? "; " : "",
		         kb_bundle_is_runnable(bundle) ? "--any-hardware runs it all the same"
		                                       : "the bundle " NOTHING_TO_RUN,
		         kb_bundle_is_runnable(bundle) ? "" : way_to_sources(bundle));
		return kb_differences_of_devices(*blocked, stored, here->entry, err);
	}
	if (!kb_bundle_is_runnable(bundle))
		return kb_fail(err, KB_EINPUT, NOTHING_TO_RUN "%s", way_to_sources(bundle));
	if (!kb_result_has_protocol(&bundle->result) && job->options->protocol == NULL)
		return kb_fail(err, KB_EINPUT,
		               "states no protocol; name one with --protocol (" KB_PRESET_NAMES
		               "), here to run it, or at import for a verdict too");
	if (kb_result_has_protocol(&bundle->result) && job->options->protocol != NULL)
		return kb_fail(err, KB_EINPUT,
		               "has a protocol of its own, which a rerun follows; leave out --protocol");
	if (here->insisted && !here->is_gpu)
		return kb_fail(err, KB_ETOOL, "%s", here->problem);
	if (!kb_recipe_supports(json_object_get(bundle->result.meta, "recipe"), kb_json_text(here->entry, "kind")))
		return kb_fail(err, KB_ETOOL, "has no code for %s%s%s", here->is_gpu ? "a GPU" : "the CPU",
		               here->problem[0] != '\0' ? ", and there is " : "", here->problem);
	return kb_architecture_check(json_object_get(bundle->result.meta, "recipe"), here->entry, err);
}

kb_status kb_rerun_settings(json_t **out, const kb_options *options, kb_error *err)
{
	static const char *const allowed[] = {"launches", "warmup", "samples", "timeout"};

	for (const char *const *pair = options->settings; pair != NULL && *pair != NULL; pair += 2) {
		size_t i = 0;

		while (i < KB_COUNT(allowed) && !kb_text_equal(*pair, allowed[i]))
			i++;
		if (i == KB_COUNT(allowed))
			return kb_fail(err, KB_EINPUT, "a rerun cannot change \"%s\"", *pair);
	}
	return kb_settings_read(out, options, err);
}

/* The stored protocol, with the options' changes, for this device. */
static kb_status plan_protocol(kb_job *job, const json_t *settings, kb_error *err)
{
	json_t *meta = job->result.meta, *given = json_object_get(settings, "protocol"), *protocol;
	const char *runner = kb_json_text(meta, "recipe.runner");

	KB_PASS(kb_protocol_check_settings(given, runner, err));
	if (json_object_update(json_object_get(meta, "protocol"), given) != 0)
		return kb_fail_memory(err);
	KB_PASS(kb_fields_read(&protocol, json_object_get(meta, "protocol"), kb_protocol_fields, KB_UNKNOWN_IGNORE,
	                       err));
	KB_PASS(kb_json_set(meta, "protocol", protocol, err));
	return kb_protocol_complete(protocol, runner, kb_json_text(job->device.entry, "kind"),
	                            json_object_get(meta, "workload"), err);
}

/* PyTorch code that was written for a GPU may lack an operator, the memory or the time on a CPU. */
static kb_status excuse_cpu(const kb_job *job, const kb_bundle *bundle, kb_error *err)
{
	if (bundle->info.on_cpu || job->device.is_gpu || !kb_json_is(job->stored, "recipe.runner", "torch") ||
	    kb_text_equal(job->status, "passed") || kb_text_equal(job->correctness, "failed"))
		return KB_OK;
	return kb_fail(err, KB_ETOOL, "was timed on a GPU, and does not run on this CPU: %s",
	               kb_json_text(job->result.meta, "failure"));
}

kb_status kb_rerun_begin(kb_job *job, const kb_bundle *bundle, const json_t *settings, kb_error *err)
{
	KB_PASS(kb_replay_open(job, bundle, settings, err));
	KB_PASS(plan_protocol(job, settings, err));
	return kb_job_begin(job, err);
}

kb_status kb_rerun_end(kb_comparison **out, kb_job *job, const kb_bundle *bundle, kb_error *err)
{
	bool attest = job->options->key != NULL;

	KB_PASS(kb_job_end(job, err));
	if (attest)
		KB_PASS(kb_attestation_name(job->result.meta, job->stored, err));
	if (attest)
		KB_PASS(kb_privacy_withhold(job, err));
	KB_PASS(kb_job_describe(job, err));
	KB_PASS(excuse_cpu(job, bundle, err));
	KB_PASS(kb_results_compare(out, &bundle->result, &job->result, err));
	if (!attest)
		return KB_OK;
	KB_PASS(kb_attestation_add(&job->result, &job->files, bundle, *out, err));
	KB_PASS(kb_result_store(&job->files, &job->result, err));
	return kb_payload_write(&(*out)->attestation, &job->files, job->options, err);
}

static kb_status run_again(kb_comparison **out, kb_job *job, const kb_bundle *bundle, const json_t *settings,
                           kb_error *err)
{
	if (job->options->key != NULL)
		KB_PASS(kb_payload_prepare(job->options, err));
	KB_PASS(kb_rerun_begin(job, bundle, settings, err));
	for (int i = 0; i < kb_json_number(job->result.meta, "protocol.launches"); i++)
		KB_PASS(kb_job_launch(job, i, err));
	return kb_rerun_end(out, job, bundle, err);
}

kb_status kb_rerun(kb_comparison **out, const kb_bundle *bundle, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_job job = {.options = &options, .stored = bundle->result.meta};
	json_t *settings = NULL;
	kb_status rc;

	*out = NULL;
	KB_PASS(kb_bundle_check_single(bundle, err));
	KB_TRY(kb_replay_check_vouched(bundle, err));
	KB_TRY(kb_rerun_settings(&settings, &options, err));
	KB_TRY(kb_rerun_admit(out, &job, bundle, err));
	if (*out == NULL)
		rc = run_again(out, &job, bundle, settings, err);
done:
	kb_job_dispose(&job);
	json_decref(settings);
	if (rc != KB_OK) {
		kb_comparison_free(*out);
		*out = NULL;
	}
	return kb_within(rc, err, "%s", bundle->path);
}
