/*
 * One run, as a bundle's three JSON files tell it: bundle.json has the plan and what came of it, samples.json every
 * timing, and record.json the statistics.
 */
#ifndef KB_MODEL_RESULT_H
#define KB_MODEL_RESULT_H

#include "model/document.h"
#include "model/lock.h"
#include "model/plan.h"
#include "model/record.h"
#include "model/samples.h"

typedef enum { KB_ORIGIN_UNSET, KB_MEASURED, KB_IMPORTED } kb_origin;
/* From the best to the worst. */
typedef enum {
	KB_OUTPUT_UNSET,
	KB_OUTPUT_PASSED,
	KB_OUTPUT_UNCHECKED,
	KB_OUTPUT_VACUOUS,
	KB_OUTPUT_FAILED
} kb_correctness;

/* How a run that kbundle makes can end. An imported run may have other statuses, so a result holds the name. */
typedef enum {
	KB_RUN_UNSET,
	KB_RUN_PASSED,
	KB_RUN_COMPILE_ERROR,
	KB_RUN_INVALID_REFERENCE,
	KB_RUN_RUNTIME_ERROR,
	KB_RUN_TIMEOUT,
	KB_RUN_RESOURCE_EXCEEDED,
	KB_RUN_INCORRECT_SHAPE,
	KB_RUN_INCORRECT_DTYPE,
	KB_RUN_INCORRECT_NUMERICAL,
	KB_RUN_INCOMPLETE_EVIDENCE,
	KB_RUN_POLICY_VIOLATION,
	KB_RUN_SUSPECTED_REWARD_HACK
} kb_run_status;

extern const char *const kb_origin_names[], *const kb_correctness_names[], *const kb_run_status_names[];

/* What an imported run does not state itself, each with how kbundle came by it. */
typedef struct {
	const char *sources, *workload, *protocol, *software, *date;
} kb_inferred;

/* Starts as {0}. Everything but the samples lies in the arena, or outlives the result. */
typedef struct {
	kb_arena arena;
	kb_kind kind;
	kb_origin origin;
	kb_texts requirements; /* as they were read; those that are written follow from the rest */
	kb_plan plan;
	KB_ARRAY(kb_device) devices; /* at least one */
	kb_software software;
	const char *failure; /* why it did not pass, or NULL */
	kb_record record;
	kb_samples samples; /* no launches if there is only a summary */

	/* Of an imported run. */
	double half_unit_ns; /* of the mean's last published digit */
	kb_inferred inferred;
	const char *obstacle; /* why it has no recipe, if the importer can tell */

	/* Of a run that kbundle measured. */
	const char *generator, *observed_at, *status;
	kb_correctness correctness;
	kb_maybe_number max_absolute_error, max_relative_error;
	bool is_built_only;
	kb_maybe_bool sandbox;
	kb_texts mounts; /* the last names of the folders that its code was granted */
	kb_pairs toolchain;
	kb_listed_files code;   /* its machine code */
	kb_texts architectures; /* of the CUDA code in that, such as sm_90 and, for PTX, compute_90 */
	kb_listed_files triton; /* the cubins and PTX that Triton compiled as it ran */
	kb_packages packages;
	kb_lock lock;
	kb_needs needs;
	kb_pairs input_digests;
	kb_tensors observed; /* where the workload declares none */
	bool keeps_fp8;      /* PyTorch's fp8 tensors were spared the cast to the workload's type */
	const char *audit_seed;
	kb_texts audits_passed;
	kb_conditions conditions;
	kb_stored_calibration calibration;
	kb_maybe_number build_s, run_s;
	int64_t case_count; /* of the program that reported it among others */
	const char *resume_key;
	const char
	        *spec; /* its name in the recipe's folder; NULL for a problem, and in a bundle of the first release */
	kb_pairs
	        overrides; /* from the command line, by their paths here; absent in those bundles and in attestations */

	/* Of an attestation. */
	const char *subject; /* the id of the bundle that was rerun */
	int64_t rule;
	const char *verdict; /* NULL if the rerun failed */
	kb_stated_estimate ratio;
	const char *rebuilt_for; /* the architecture that replaced those of the subject's build */
	kb_texts changed;        /* the settings of the protocol in which it departs from the subject */
} kb_result;

void kb_result_dispose(kb_result *result);

static inline const kb_device *kb_result_device(const kb_result *result)
{
	return &result->devices.items[0];
}

static inline bool kb_result_on_cpu(const kb_result *result)
{
	return kb_device_is_cpu(kb_result_device(result));
}

static inline bool kb_result_has_status(const kb_result *result, kb_run_status status)
{
	return kb_text_equal(result->record.status, kb_run_status_names[status]);
}

/* The time that stands for the run, or NaN. */
static inline double kb_result_time_ns(const kb_result *result)
{
	return kb_record_statistic_ns(&result->record, result->record.primary);
}

/* Those that the run observed, or else those that its workload declares. */
static inline const kb_tensors *kb_result_tensors(const kb_result *result)
{
	return result->observed.inputs.items != NULL ? &result->observed : &result->plan.workload.declared;
}

/* Whether its output passed by nothing but the word of the author's own program. */
static inline bool kb_result_is_self_checked(const kb_result *result)
{
	kb_traits traits = kb_recipe_traits(&result->plan.recipe);

	return traits.passed != NULL && traits.check.count == 0 && result->correctness == KB_OUTPUT_PASSED;
}

kb_correctness kb_result_correctness(const kb_result *result); /* of an imported run too */
/* Those of its machine code or, if it does not list any, its device's. */
void kb_result_put_architectures(kb_buf *out, const kb_result *result);
kb_figures kb_result_figures(const kb_result *result);

#endif
