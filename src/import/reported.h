/* Results from files that are no KernelIndex records, put into its manifests. */
#ifndef KB_IMPORT_REPORTED_H
#define KB_IMPORT_REPORTED_H

#include "import/importer.h"

/* One timing as KernelBench writes it. Strings are borrowed. */
typedef struct {
	const char *level, *file;
	kb_figures figures;
	const char *device; /* its name; "" if unknown */
	bool on_cpu;
} kb_entry;

/* Fill in the figures and device from {mean, std, min, max, num_trials, hardware, device}. Faults are KB_EINPUT. */
kb_status kb_entry_read(kb_entry *entry, const json_t *written, kb_error *err);

typedef struct {
	const kb_entry *entry;     /* its figures are all unknown if there is no timing, or there are samples */
	const kb_samples *samples; /* may be NULL */
	const char *source;        /* the program that reported it; NULL is KernelBench */
	const char *name, *title;
	const char *benchmark, *id; /* the file or folder, and what in it was timed */
	const char *workload;       /* a name that all implementations share */
	const char *implementation; /* a name that all its workloads share; NULL is `id` */
	const char *status;
	const char *architecture; /* NULL if unknown */
	/* Parts of KernelIndex's manifests, which are borrowed. Each may be NULL. */
	json_t *correctness, *metrics, *software;
	int64_t time_s; /* since 1970; 0 if unknown */
} kb_reported;

/* The workload of a KernelBench problem, which goes by its level and number. Returns `out`. */
char *kb_entry_workload(char out[64], const kb_entry *entry);

/* Start a bundle with the record of such a result. */
kb_status kb_draft_report(kb_draft *draft, const kb_importer *importer, const kb_reported *reported, kb_error *err);

#endif
