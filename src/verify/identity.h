/* What a run is called in claims and tables. Collections store what follows from this, so it never changes. */
#ifndef KB_VERIFY_IDENTITY_H
#define KB_VERIFY_IDENTITY_H

#include "model/result.h"

typedef struct {
	/* Its name in a matrix; or the runner's word for it, such as "eager"; or else the bundle's name. */
	const char *implementation;
	const char *workload;
	kb_pairs axes;         /* with the parameters and any dtype */
	const char *axes_text; /* the same as "n=512 dtype=fp16" */
} kb_identity;

kb_identity kb_result_identify(const kb_result *result, kb_arena *arena);

/* What a run's output is held against, besides a problem, which is part of its workload. */
typedef struct {
	char key[KB_ID_SIZE]; /* equal for equal files and flags, whatever their names; empty if there is none */
	const char *words;
} kb_reference_id;

kb_status kb_reference_identify(kb_reference_id *out, const kb_result *result, const kb_fileset *files, kb_arena *arena,
                                kb_error *err);

/* What runs of one workload on one device share. */
kb_status kb_result_case_key(char out[KB_ID_SIZE], const kb_result *result, kb_error *err);

#endif
