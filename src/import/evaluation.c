#include "import/evaluation.h"

static const kb_field evaluation_fields[] = {
        KB_FIELD(kb_evaluation, sample, "sample_id", .high = 999999999),
        KB_FIELD(kb_evaluation, compiled, "compiled", .required = true),
        KB_FIELD(kb_evaluation, is_correct, "correctness", .required = true),
        KB_FIELD(kb_evaluation, metadata, "metadata"),
        KB_FIELD(kb_evaluation, runtime_ms, "runtime", .low = -1, .high = 1e9),
        KB_FIELD(kb_evaluation, statistics, "runtime_stats", .is_object = true),
        {0},
};

/* The keys of the metadata that hold an error's text and its class. Either may be missing. */
typedef struct {
	const char *text, *name;
	kb_run_status status;
	const char *meaning; /* where the status does not say enough */
} error_kind;

/*
 * KernelBench says "not compiled" whenever an error escapes its evaluation, so these decide. The first that is there
 * counts. A bare "error" is one of the process or of the rented machine, and says nothing of the kernel.
 */
static const error_kind error_kinds[] = {
        {"error_during_performance", "", KB_RUN_RUNTIME_ERROR, NULL},
        {"runtime_error", "runtime_error_name", KB_RUN_RUNTIME_ERROR, NULL},
        {"cuda_error", "cuda_error_name", KB_RUN_RUNTIME_ERROR, NULL},
        {"error_message", "gpu_error", KB_RUN_RUNTIME_ERROR, "an error of the GPU"},
        {"other_error", "other_error_name", KB_RUN_RUNTIME_ERROR, NULL},
        {"compilation_error", "compilation_error_name", KB_RUN_COMPILE_ERROR, NULL},
        {"error", "", KB_RUN_INCOMPLETE_EVIDENCE, "KernelBench's evaluation did not finish"},
};

static bool has(const json_t *metadata, const char *key)
{
	return json_object_get(metadata, key) != NULL && !json_is_null(json_object_get(metadata, key));
}

/* An error's own text is left out, because it is full of the paths of the machine that evaluated. */
static void take_error(kb_evaluation *self, const error_kind *kind, kb_arena *arena)
{
	const char *text = kb_json_text(self->metadata, kind->text), *meaning = kind->meaning;
	const char *name = kb_arena_clip(arena, kb_json_text(self->metadata, kind->name), 200);
	bool lacked_memory = kb_text_ends(kb_text_or(name, ""), "MemoryError") ||
	                     (kind->status != KB_RUN_COMPILE_ERROR && strcasestr(text, "out of memory") != NULL);

	self->status = kind->status;
	if (lacked_memory) {
		self->status = KB_RUN_RUNTIME_ERROR;
		meaning = "it ran out of memory";
	} else if (kind->status == KB_RUN_COMPILE_ERROR &&
	           (kb_text_starts(text, "CUDA error") || kb_text_ends(kb_text_or(name, ""), "AcceleratorError"))) {
		/* Whatever is raised while the candidate's file is imported is filed under compiling. */
		self->status = KB_RUN_RUNTIME_ERROR;
		meaning = "an error of the GPU";
	} else if (kind->status == KB_RUN_INCOMPLETE_EVIDENCE &&
	           (strcasestr(text, "timed out") != NULL || strcasestr(text, "timeout") != NULL)) {
		self->status = KB_RUN_TIMEOUT;
		meaning = NULL;
	}
	if (self->is_correct)
		meaning = kb_arena_printf(arena, "the output was correct, but %s while it was timed",
		                          kb_text_or(meaning, "there was a runtime error"));
	self->failure = meaning != NULL && name != NULL ? kb_arena_printf(arena, "%s (%s)", meaning, name)
	                                                : kb_text_or(meaning, name);
}

static void conclude(kb_evaluation *self, kb_arena *arena)
{
	const char *issue = kb_json_text(self->metadata, "correctness_issue");

	self->is_correct &= self->compiled;
	self->has_excessive_speedup = json_is_true(json_object_get(self->metadata, "excessive_speedup"));
	/* Only the first kind can follow a correct output. */
	for (size_t i = 0; i < (self->is_correct ? 1 : KB_COUNT(error_kinds)); i++)
		if (has(self->metadata, error_kinds[i].text) || has(self->metadata, error_kinds[i].name)) {
			take_error(self, &error_kinds[i], arena);
			return;
		}
	if (self->is_correct) {
		self->status = KB_RUN_PASSED;
	} else if (!self->compiled) {
		self->status = KB_RUN_COMPILE_ERROR;
	} else {
		self->status = strcasestr(issue, "shape") != NULL ? KB_RUN_INCORRECT_SHAPE : KB_RUN_INCORRECT_NUMERICAL;
		self->failure = kb_arena_clip(arena, issue, 200);
	}
}

kb_status kb_evaluation_read(kb_evaluation *out, const json_t *written, kb_arena *arena, kb_error *err)
{
	*out = (kb_evaluation){0};
	KB_PASS(kb_fields_read(out, written, evaluation_fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err));
	conclude(out, arena);
	return kb_arena_check(arena, err);
}

kb_status kb_evaluation_entry(kb_entry *entry, const kb_evaluation *evaluation, kb_error *err)
{
	const json_t *stats = evaluation->statistics, *metadata = evaluation->metadata;
	double runtime_ns = round(evaluation->runtime_ms * 1e6);
	kb_status rc;

	entry->figures = KB_NO_FIGURES;
	entry->device = "";
	if (evaluation->status == KB_RUN_PASSED && json_object_size(stats) > 0) {
		rc = kb_entry_read(entry, stats, err);
		KB_PASS(kb_within(rc, err, "runtime_stats"));
		if (runtime_ns > 0 && entry->figures.mean_ns != runtime_ns)
			return kb_fail(err, KB_ECLAIM, "runtime is not the mean of runtime_stats");
	} else if (evaluation->status == KB_RUN_PASSED && runtime_ns > 0) {
		entry->figures.mean_ns = runtime_ns;
	}
	if (entry->device[0] == '\0')
		entry->device = kb_json_text(metadata, "hardware");
	entry->on_cpu |= kb_json_is(metadata, "device", "cpu");
	return KB_OK;
}
