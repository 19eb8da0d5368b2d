/* What the importers share: one input, and the bundle that is being made of one result in it. */
#ifndef KB_IMPORT_IMPORTER_H
#define KB_IMPORT_IMPORTER_H

#include "base/index.h"
#include "checkout/repository.h"
#include "pack/payload.h"
#include "spec/settings.h"

typedef struct {
	const char *path;
	kb_destination destination;
	kb_listener listener;
	const char *const *only;
	const char *protocol; /* --protocol, or NULL */
	kb_settings settings;
	bool by_reference;
	kb_repository clone; /* of --repo, or the one around the input; `git` is NULL without one */
	kb_written_fn each;
	void *context;
	size_t count, passed_over; /* results that went to `each`, and that --only did not pick */
	kb_index warned;
} kb_importer;

/* Starts as {0}. */
typedef struct {
	kb_result result;
	kb_fileset files;
} kb_draft;

/* Start a bundle with no sources from the KernelIndex record that the draft's result has read, which is checked. */
kb_status kb_draft_start(kb_draft *draft, const kb_importer *importer, kb_error *err);

/*
 * Write the draft if `rc` is KB_OK, hand the bundle or the error on under `label`, which may be NULL, and dispose of
 * the draft. Fails only when the work is cancelled.
 */
kb_status kb_draft_finish(kb_draft *draft, kb_importer *importer, const char *label, kb_status rc, kb_error *err);

/* Warn of something that holds for many results of the input, the first time only. */
void kb_importer_warn(kb_importer *importer, const char *format, ...) KB_PRINTF(2);

/* Whether a name ends in ".json", in any case; and putting that ending, if it has it, into lower case. */
bool kb_name_is_json(const char *name);
void kb_name_lower_json(char *name);

/* Whether --only picks this problem; if not, it is counted. */
bool kb_importer_picks(kb_importer *importer, const char *level, const char *file);

#endif
