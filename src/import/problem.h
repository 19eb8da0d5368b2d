/* Giving a reported result its problem's source from a clone, and what a rerun needs besides. */
#ifndef KB_IMPORT_PROBLEM_H
#define KB_IMPORT_PROBLEM_H

#include "import/history.h"
#include "spec/spec.h"

typedef struct {
	const git_commit *commit;
	const char *folder; /* that holds KernelBench/ in the commit; "" for the top */
	const char *level, *file;
	const char *why; /* this commit, for bundle.json's "inferred" */
	kb_problem_settings known;
	bool is_baseline;        /* the commit's own scripts timed it */
	bool has_scripted_dtype; /* and `known` has the type that they name */
} kb_problem;

kb_status kb_draft_add_problem(kb_draft *draft, kb_importer *importer, const kb_problem *problem, kb_error *err);

/* The same for an entry of a timing file. */
kb_status kb_draft_add_baseline(kb_draft *draft, kb_importer *importer, const kb_revision *version,
                                const kb_entry *entry, kb_error *err);

/* What a timing file's name says of torch.compile. Both are empty for eager PyTorch. */
typedef struct {
	char backend[NAME_MAX + 1];
	const char *mode;
} kb_compile_settings;

/* False for a name that KernelBench does not give. */
bool kb_timings_implementation(kb_compile_settings *out, const char *name);

/* Warn if an option was given that has no effect without sources. */
void kb_importer_lacks_clone(kb_importer *importer);

/* Unless --repo named a clone, take the one that holds `folder`, if there is one with a commit. */
kb_status kb_importer_find_clone(kb_importer *importer, const char *folder, kb_error *err);

#endif
