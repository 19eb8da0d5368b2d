/* The checks of one run, or of an attestation of one, once its signature holds. */
#include "archive/layout.h"
#include "compare/code.h"
#include "compare/peaks.h"
#include "model/description.h"
#include "model/paths.h"
#include "proof/clones.h"
#include "proof/listing.h"
#include "spec/spec.h"
#include "stats/calibration.h"
#include "verify/agreement.h"
#include "verify/attestation.h"
#include "verify/bundle.h"
#include "verify/checks.h"
#include "verify/derived.h"
#include "verify/figures.h"
#include "verify/origin.h"

#include <stdio.h>

static void report_build(kb_check *line, const kb_result *result)
{
	kb_buf architectures = {0};

	kb_result_put_architectures(&architectures, result);
	kb_check_report(line, KB_CHECK_PASSED, "only built, for %s; nothing was run, and the output is unchecked",
	                kb_buf_text(&architectures));
	kb_buf_dispose(&architectures);
}

static kb_status check_description(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	const kb_result *result = &self->result;
	bool passed;

	(void)trust;
	KB_PASS(kb_result_load(&self->result, &self->files, KB_PAYLOAD, err));
	KB_PASS(kb_code_check(result, &self->files, err));
	passed = kb_bundle_has_passed(self);
	if (result->is_built_only)
		report_build(line, result);
	else
		kb_check_report(line, KB_CHECK_PASSED, "%s %s on %s%s; %s %s%s", kb_origin_names[result->origin],
		                kb_kind_names[result->kind], kb_result_on_cpu(result) ? "the CPU " : "",
		                kb_result_device(result)->name, passed ? "output" : "the run ended in",
		                passed ? kb_correctness_names[kb_result_correctness(result)] : result->record.status,
		                result->inferred.sources != NULL ? "; its link to the sources is inferred" : "");
	return KB_OK;
}

/* `supplied` says that a clone has proven the files that are pinned by reference. */
static void report_proof(kb_check *line, kb_proof proof, const kb_pins *pins, bool supplied)
{
	size_t proven = proof.proven + (supplied ? proof.referenced : 0), stated = supplied ? 0 : proof.referenced;
	size_t commits = 0;
	kb_buf text = {0};
	char where[64] = "";

	KB_EACH (pin, *pins)
		if (pin->commit != NULL && commits++ == 0)
			snprintf(where, sizeof where, "commit %s", pin->commit);
	if (commits > 1)
		snprintf(where, sizeof where, "the commits of %zu repositories", commits);
	if (proven > 0)
		kb_buf_printf(&text, "%zu file%s in %s", proven, kb_plural(proven), where);
	if (proven > proof.proven)
		kb_buf_printf(&text, ", %zu of them supplied by the clone", proof.referenced);
	if (stated > 0)
		kb_buf_printf(&text,
		              "%sthe pin is stated but not proven: %zu file%s left out, by reference to %s; "
		              "give a clone with --repo",
		              proven > 0 ? "; " : "", stated, kb_plural(stated), proven > 0 ? "a commit" : where);
	if (proof.unproven > 0 && text.len > 0)
		kb_buf_printf(&text, "; %zu more declared unproven", proof.unproven);
	else if (proof.unproven > 0)
		kb_buf_printf(&text, "%zu file%s, all declared unproven", proof.unproven, kb_plural(proof.unproven));
	kb_check_report(line,
	                proven == 0                   ? KB_CHECK_NONE
	                : stated + proof.unproven > 0 ? KB_CHECK_PARTIAL
	                                              : KB_CHECK_PASSED,
	                "%s", text.len > 0 ? text.data : "there are no sources");
	kb_buf_dispose(&text);
}

static kb_status check_proof(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	const kb_plan *plan = &self->result.plan;
	const char *definition = kb_sources_definition(&self->files, plan, &self->result.arena);
	kb_traits traits = kb_recipe_traits(&plan->recipe);

	KB_PASS(kb_proof_check(&self->proof, &self->files, &plan->pins, &plan->executable, err));
	KB_PASS(kb_arena_check(&self->result.arena, err));
	if (traits.problem != NULL && (definition == NULL || !kb_text_equal(definition, plan->workload.definition)))
		return kb_fail(err, KB_ECLAIM, "%s: is not among the sources, or is not the workload's definition",
		               traits.problem);
	if (traits.candidate != NULL && kb_sources_find(&self->files, &plan->pins, traits.candidate) == NULL)
		return kb_fail(err, KB_ECLAIM, "%s: is not among the sources", traits.candidate);
	if (kb_trust_has_clones(trust))
		KB_PASS(kb_references_supply(&plan->pins, &plan->executable, trust->clones, NULL, err));
	report_proof(line, self->proof, &plan->pins, kb_trust_has_clones(trust));
	return KB_OK;
}

static kb_status check_record(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	size_t digests;

	(void)trust;
	KB_PASS(kb_result_check_record(&digests, &self->result, &self->files, err));
	kb_check_report(line, KB_CHECK_PASSED, "%zu recomputed; the run is %s", digests,
	                self->result.record.run_digest);
	return KB_OK;
}

static kb_status check_statistics(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	const kb_samples *samples = &self->result.samples;

	(void)trust;
	KB_PASS(kb_result_check_statistics(&self->result, err));
	if (samples->launches > 0)
		kb_check_report(line, KB_CHECK_PASSED, "recomputed from %zu sample%s in %zu launch%s", samples->count,
		                kb_plural(samples->count), samples->launches, samples->launches == 1 ? "" : "es");
	else if (self->result.record.primary[0] != '\0')
		kb_check_report(line, KB_CHECK_NONE, "only a summary is stored, with no samples to check it against");
	else
		kb_check_report(line, KB_CHECK_NONE, "there is no timing");
	return KB_OK;
}

static bool is_attestation(const kb_bundle *self)
{
	return self->result.kind == KB_KIND_ATTESTATION;
}

static kb_status check_verdict(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	(void)trust;
	KB_PASS(kb_attestation_check(&self->on_other_hardware, &self->result, &self->files, err));
	kb_check_report(line, KB_CHECK_PASSED, "recomputed as %s, for %s",
	                kb_text_or(self->result.verdict, "none, since the rerun failed"), self->result.subject);
	return KB_OK;
}

static bool has_recipe(const kb_bundle *self)
{
	return self->result.plan.recipe.runner != NULL;
}

static void report_origin(kb_check *line, const kb_recipe_origin *origin, const char *overrides)
{
	if (origin->source == KB_FROM_UNSEEN)
		kb_check_report(line, KB_CHECK_NONE,
		                "only stated, since the spec is left out; give a clone with --repo");
	else
		kb_check_report(line, origin->is_unproven || origin->ignores_spec ? KB_CHECK_PARTIAL : KB_CHECK_PASSED,
		                "follows from %s%s%s%s%s%s",
		                origin->source == KB_FROM_PROBLEM ? "the options and the problem " : "", origin->path,
		                origin->is_unproven ? ", which is unproven" : "",
		                origin->ignores_spec ? ", and not from the " KB_SPEC_NAME " beside it" : "",
		                overrides[0] != '\0' ? "; the command line overrode " : "", overrides);
}

/* An attestation has its subject's recipe, as the check of its verdict has shown. */
static kb_status check_recipe(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	kb_arena *arena = &self->result.arena, scratch = {0};
	kb_recipe_origin origin;
	kb_result subject = {0};
	kb_status rc;

	if (is_attestation(self))
		KB_TRY(kb_result_load(&subject, &self->files, KB_SUBJECT, err));
	KB_TRY(kb_origin_find(&origin, is_attestation(self) ? &subject : &self->result, &self->files, trust->clones,
	                      &scratch, err));
	self->overrides = kb_origin_describe_overrides(&origin, arena);
	self->spec = origin.source == KB_FROM_SPEC ? kb_arena_copy(arena, origin.path) : NULL;
	self->is_recipe_stated = origin.source == KB_FROM_UNSEEN;
	report_origin(line, &origin, self->overrides);
done:
	kb_result_dispose(&subject);
	kb_arena_dispose(&scratch);
	return rc;
}

static kb_status check_files(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	(void)trust;
	KB_PASS(kb_derived_check_run(&self->result, &self->files, err));
	kb_check_report(line, KB_CHECK_PASSED, "README.txt%s written again, and nothing that is listed is missing",
	                kb_fileset_find(&self->files, KB_COMMANDS) != NULL ? " and commands.txt" : "");
	return KB_OK;
}

const kb_checker kb_run_checks[] = {
        {"description", check_description, NULL},   {"git proof", check_proof, NULL},
        {"record digests", check_record, NULL},     {"statistics", check_statistics, NULL},
        {"verdict", check_verdict, is_attestation}, {"recipe", check_recipe, has_recipe},
        {"derived files", check_files, NULL},       {0},
};

static kb_info info_of(const kb_bundle *self)
{
	const kb_result *result = &self->result;
	bool has_sources = self->proof.proven + self->proof.unproven > 0 && self->proof.referenced == 0;
	bool is_in_paper = self->collection != NULL && self->collection->listing.kind == KB_KIND_COLLECTION;
	kb_calibration calibration = kb_calibration_read(&result->calibration);

	return (kb_info){
	        .id = self->id,
	        .kind = kb_kind_names[result->kind],
	        .name = result->plan.name,
	        .title = kb_text_or(result->plan.title, result->plan.name),
	        .status = result->record.status,
	        .correctness = kb_correctness_names[kb_result_correctness(result)],
	        .evidence = has_sources && result->samples.launches > 0 && result->origin == KB_MEASURED
	                            ? "reproducible"
	                            : "reported",
	        .run_digest = result->record.run_digest,
	        .device = kb_result_device(result)->name,
	        .on_cpu = kb_result_on_cpu(result),
	        .figures = kb_result_figures(result),
	        .collection = self->collection != NULL ? self->collection->id : "",
	        .has_code = result->code.count > 0,
	        .cubins = kb_cubins_count(&result->triton),
	        .pass = kb_recipe_can(&result->plan.recipe, KB_TAKES_PROBLEM)
	                        ? kb_text_or(kb_pass_names[result->plan.workload.pass], kb_pass_names[KB_TIMED_FORWARD])
	                        : NULL,
	        .verdict = is_attestation(self) ? kb_text_or(result->verdict, "failed") : "",
	        .subject = kb_text_or(result->subject, ""),
	        .calibration = calibration,
	        .has_impossible_calibration = kb_peaks_rule_out(NULL, calibration, kb_result_device(result)),
	        .outruns_memory_bus = kb_peaks_bus_is_outrun(NULL, result),
	        .has_excessive_speedup = kb_record_has_excessive_speedup(&result->record),
	        .overrides = kb_text_or(self->overrides, ""),
	        .is_self_timed = kb_recipe_can(&result->plan.recipe, KB_TIMES_ITSELF),
	        .is_self_checked = kb_result_is_self_checked(result),
	        .is_authors_own = is_attestation(self) && (is_in_paper || kb_subject_has_signer(&self->files)),
	};
}

kb_status kb_check_run(kb_audit *audit, kb_bundle *bundle, const kb_trust *trust, kb_error *err)
{
	KB_PASS(kb_checklist_run(audit, KB_BAG_CHECKS, kb_run_checks, bundle, trust, err));
	bundle->info = info_of(bundle);
	KB_PASS(kb_run_derive_figures(bundle, err));
	KB_PASS(kb_reference_identify(&bundle->reference, &bundle->result, &bundle->files, &bundle->result.arena, err));
	bundle->authors = bundle->result.plan.authors;
	bundle->license = bundle->result.plan.license;
	bundle->identity = kb_result_identify(&bundle->result, &bundle->result.arena);
	kb_files_mark_executable(&bundle->files, &bundle->result.plan);
	return kb_arena_check(&bundle->result.arena, err);
}
