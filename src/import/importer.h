/* What the importers share: one input, and the bundle that is being made of one result in it. */
#ifndef KB_IMPORT_IMPORTER_H
#define KB_IMPORT_IMPORTER_H

#include "archive/fileset.h"
#include "base/buf.h"
#include "base/format.h"
#include "base/json.h"
#include "checkout/repository.h"
#include "model/result.h"

typedef struct {
	const char *path;
	const kb_options *options;
	json_t *settings;    /* from kb_settings_read */
	kb_repository clone; /* of --repo, or the one around the input; `git` is NULL without one */
	kb_written_fn each;
	void *context;
	size_t count, passed_over; /* results that went to `each`, and that --only did not pick */
	json_t *warned;            /* the set of warnings given */
} kb_importer;

/* Starts as {0}. */
typedef struct {
	kb_result result;
	kb_fileset files;
} kb_draft;

/* Start a bundle with no sources from a KernelIndex record, which is checked. */
kb_status kb_draft_start(kb_draft *out, const kb_importer *importer, json_t *record, kb_error *err);

/*
 * Write the draft if `rc` is KB_OK, hand the bundle or the error on under `label`, which may be NULL, and dispose of
 * the draft. Fails only when the work is cancelled.
 */
kb_status kb_draft_finish(kb_draft *draft, kb_importer *importer, const char *label, kb_status rc, kb_error *err);

/* Warn of something that holds for many results of the input, the first time only. */
void kb_importer_warn(kb_importer *importer, const char *format, ...) KB_PRINTF(2);

/* Whether --only picks this problem; if not, it is counted. */
bool kb_importer_picks(kb_importer *importer, const char *level, const char *file);

/* The kinds of input. */
kb_status kb_import_benchmarks(kb_importer *importer, const json_t *document, kb_error *err);
kb_status kb_import_records(kb_importer *importer, const kb_buf *text, kb_error *err);
kb_status kb_import_timings(kb_importer *importer, json_t *levels, kb_error *err);
kb_status kb_import_candidates(kb_importer *importer, const char *folder, json_t *results, kb_error *err);

#endif
