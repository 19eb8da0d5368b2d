/* What KernelBench found of one candidate, as an entry of eval_results.json has it. */
#ifndef KB_IMPORT_EVALUATION_H
#define KB_IMPORT_EVALUATION_H

#include "import/reported.h"

typedef struct {
	int64_t sample;
	bool compiled, is_correct;
	double runtime_ms;
	json_t *metadata, *statistics;

	/* What follows from those. */
	kb_run_status status;
	const char *failure; /* NULL if it passed, or if KernelBench gives no cause */
	bool has_excessive_speedup;
} kb_evaluation;

/* Faults are KB_EINPUT. */
kb_status kb_evaluation_read(kb_evaluation *out, const json_t *written, kb_arena *arena, kb_error *err);

/* Fill in the figures and the device. KB_ECLAIM if the evaluation contradicts itself. */
kb_status kb_evaluation_entry(kb_entry *entry, const kb_evaluation *evaluation, kb_error *err);

#endif
