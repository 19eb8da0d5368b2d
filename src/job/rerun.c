#include "job/rerun.h"

#include "base/canonical.h"
#include "base/options.h"
#include "compare/comparability.h"
#include "compare/compare.h"
#include "device/architecture.h"
#include "job/privacy.h"
#include "job/replay.h"
#include "pack/attest.h"
#include "spec/preset.h"
#include "verify/bundle.h"

#include <stdio.h>

#define NOTHING_TO_RUN "holds a reported result, with no sources and recipe to run"

static const char *why_not_runnable(const kb_bundle *bundle, kb_arena *arena)
{
	const kb_record *record = &bundle->result.record;

	if (bundle->result.obstacle != NULL)
		return kb_arena_printf(arena, "cannot be rerun: %s", bundle->result.obstacle);
	if (kb_text_equal(record->source.name, KB_FLASHINFER))
		return NOTHING_TO_RUN "; import its trace from FlashInfer-Bench's dataset";
	return kb_record_is_kernelbench(record) ? NOTHING_TO_RUN "; import it with --repo and a clone of KernelBench"
	                                        : NOTHING_TO_RUN;
}

bool kb_bundle_is_runnable(const kb_bundle *bundle)
{
	kb_proof proof = bundle->proof;

	return bundle->result.plan.recipe.runner != NULL && proof.proven + proof.unproven + proof.referenced > 0;
}

kb_status kb_rerun_admit(kb_comparison **blocked, kb_job *job, const kb_bundle *bundle, const kb_settings *settings,
                         kb_error *err)
{
	const kb_device *stored = kb_result_device(&bundle->result);
	bool has_protocol = bundle->result.plan.protocol.method > 0;
	kb_target *here = &job->run.device;

	KB_PASS(kb_target_choose(here, job->options.device, !bundle->info.on_cpu, stored, err));
	if (!job->options.any_hardware && !kb_devices_match(stored, &here->entry)) {
		KB_PASS(kb_comparison_start(blocked, &bundle->result, &here->entry, err));
		snprintf((*blocked)->reason, sizeof(*blocked)->reason, "%s%snothing was run; %s%s", here->problem,
		         here->problem[0] != '\0' ? "; " : "",
		         kb_bundle_is_runnable(bundle) ? "--any-hardware runs it all the same" : "the bundle ",
		         kb_bundle_is_runnable(bundle) ? "" : why_not_runnable(bundle, &job->run.result.arena));
		return kb_differences_of_devices(*blocked, stored, &here->entry, err);
	}
	if (!kb_bundle_is_runnable(bundle))
		return kb_fail(err, KB_EINPUT, "%s", why_not_runnable(bundle, &job->run.result.arena));
	if (!has_protocol && !settings->names_protocol)
		return kb_fail(err, KB_EINPUT,
		               "states no protocol; name one with --protocol (" KB_PRESET_NAMES
		               "), here to run it, or at import for a verdict too");
	if (has_protocol && settings->names_protocol)
		return kb_fail(err, KB_EINPUT,
		               "has a protocol of its own, which a rerun follows; leave out --protocol");
	if (here->insisted && !here->is_gpu)
		return kb_fail(err, KB_ETOOL, "%s", here->problem);
	if (!kb_recipe_supports(&bundle->result.plan.recipe, kb_device_kind_of(&here->entry)))
		return kb_fail(err, KB_ETOOL, "has no code for %s%s%s", here->is_gpu ? "a GPU" : "the CPU",
		               here->problem[0] != '\0' ? ", and there is " : "", here->problem);
	if (!job->options.rebuilds_for_gpu)
		return kb_architectures_check_stored(&bundle->result, &here->entry, err);
	if (!here->is_gpu || kb_devices_match(stored, &here->entry))
		return kb_fail(err, KB_EINPUT, "--rebuild-for-gpu is for another GPU than the author's; leave it out");
	job->run.result.rebuilt_for = here->entry.architecture;
	return KB_OK;
}

kb_status kb_rerun_settings(kb_settings *out, const char *protocol, const char *const *pairs, kb_error *err)
{
	static const char *const allowed[] = {"launches", "warmup", "samples", "timeout"};

	for (const char *const *pair = pairs; pair != NULL && *pair != NULL; pair += 2) {
		size_t i = 0;

		while (i < KB_COUNT(allowed) && !kb_text_equal(*pair, allowed[i]))
			i++;
		if (i == KB_COUNT(allowed))
			return kb_fail(err, KB_EINPUT, "a rerun cannot change \"%s\"", *pair);
	}
	return kb_settings_read(out, protocol, pairs, err);
}

/* PyTorch code that was written for a GPU may lack an operator, the memory or the time on a CPU. */
static kb_status excuse_cpu(const kb_execution *run, const kb_bundle *bundle, kb_error *err)
{
	if (bundle->info.on_cpu || run->device.is_gpu || !kb_recipe_can(&run->result.plan.recipe, KB_USES_PYTORCH) ||
	    run->status == KB_RUN_PASSED || run->result.correctness == KB_OUTPUT_FAILED)
		return KB_OK;
	return kb_fail(err, KB_ETOOL, "was timed on a GPU, and does not run on this CPU: %s", run->result.failure);
}

kb_status kb_rerun_begin(kb_job *job, const kb_bundle *bundle, const kb_settings *settings, kb_error *err)
{
	kb_plan *plan = &job->run.result.plan;

	KB_PASS(kb_replay_open(job, bundle, settings, err));
	KB_PASS(kb_protocol_check_settings(&settings->given.protocol, &plan->recipe, err));
	KB_PASS(kb_settings_override(&plan->protocol, settings, &job->run.result.arena, err));
	KB_PASS(kb_protocol_complete(&plan->protocol, &plan->recipe, &plan->workload,
	                             kb_device_kind_of(&job->run.device.entry), err));
	return kb_job_begin(job, err);
}

kb_status kb_rerun_end(kb_result *ended, kb_job *job, bool is_attested, kb_error *err)
{
	job->is_attested = is_attested;
	KB_PASS(kb_job_end(job, err));
	if (is_attested)
		kb_privacy_withhold(&job->run.result);
	*ended = job->run.result;
	return KB_OK;
}

kb_status kb_rerun_program_key(char out[KB_ID_SIZE], const kb_bundle *bundle, kb_error *err)
{
	static const kb_field fields[] = {KB_ALSO(kb_plan_source_fields), KB_ALSO(kb_plan_work_fields), {0}};
	const kb_result *stored = &bundle->result;
	kb_case_label label = kb_recipe_traits(&stored->plan.recipe).label;
	kb_arena arena = {0};
	kb_plan whole = kb_plan_whole(&stored->plan, &arena);
	kb_status rc = kb_arena_check(&arena, err);

	out[0] = '\0';
	if (rc == KB_OK && !kb_case_label_is_empty(&label) && kb_bundle_has_passed(bundle))
		rc = kb_json_digest(out,
		                    json_pack("[o s o]", kb_fields_write(&whole, fields),
		                              kb_text_or(stored->record.tree_digest, bundle->id),
		                              kb_fields_write(kb_result_device(stored), kb_device_fields)),
		                    err);
	kb_arena_dispose(&arena);
	return rc;
}

kb_status kb_rerun_judge(kb_comparison **out, kb_job *job, const kb_result *ended, const kb_bundle *bundle,
                         kb_destination destination, kb_error *err)
{
	kb_result *result = &job->run.result;
	kb_fileset *files = &job->run.space.files;

	kb_job_rewind(job, ended);
	kb_replay_follow(&job->run, bundle);
	result->plan.protocol = ended->plan.protocol;
	if (job->is_attested)
		result->plan.name = kb_attestation_name(bundle->info.name, &result->arena);
	KB_PASS(kb_job_describe(job, err));
	KB_PASS(excuse_cpu(&job->run, bundle, err));
	KB_PASS(kb_results_compare(out, &bundle->result, result, err));
	kb_escape((*out)->old_overrides, sizeof(*out)->old_overrides, bundle->info.overrides);
	if (!job->is_attested)
		return KB_OK;
	KB_PASS(kb_attestation_add(result, files, bundle, *out, err));
	KB_PASS(kb_payload_put_result(files, result, err));
	return kb_payload_write(&(*out)->attestation, files, destination, err);
}

static kb_status run_again(kb_comparison **out, kb_job *job, const kb_bundle *bundle, const kb_settings *settings,
                           kb_destination destination, kb_error *err)
{
	kb_result ended;

	if (destination.key != NULL)
		KB_PASS(kb_destination_check(destination, err));
	KB_PASS(kb_rerun_begin(job, bundle, settings, err));
	for (int i = 0; i < job->run.result.plan.protocol.launches; i++)
		KB_PASS(kb_job_launch(job, i, err));
	KB_PASS(kb_rerun_end(&ended, job, destination.key != NULL, err));
	return kb_rerun_judge(out, job, &ended, bundle, destination, err);
}

kb_status kb_rerun(kb_comparison **out, const kb_bundle *bundle, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_job job = {.options = kb_job_options_of(&options)};
	kb_settings settings = {0};
	kb_status rc;

	*out = NULL;
	KB_PASS(kb_bundle_check_single(bundle, err));
	KB_TRY(kb_replay_check_vouched(bundle, err));
	KB_TRY(kb_rerun_settings(&settings, options.protocol, options.settings, err));
	KB_TRY(kb_rerun_admit(out, &job, bundle, &settings, err));
	if (*out == NULL)
		rc = run_again(out, &job, bundle, &settings, kb_destination_of(&options), err);
done:
	kb_job_dispose(&job);
	kb_settings_dispose(&settings);
	if (rc != KB_OK) {
		kb_comparison_free(*out);
		*out = NULL;
	}
	return kb_within(rc, err, "%s", bundle->path);
}
