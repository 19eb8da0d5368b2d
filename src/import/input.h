/* The kinds of input that `kbundle import` takes. Each has a file here, and a row in KB_INPUT_KINDS. */
#ifndef KB_IMPORT_INPUT_H
#define KB_IMPORT_INPUT_H

#include "import/importer.h"

#define KB_INPUT_MAX (1024 * KB_MIB)

typedef struct {
	/* By a JSON object's first key, so that a later fault is reported as one of this kind of file. NULL takes all.
	 */
	bool (*recognises)(const char *first_key, const char *file);
	/* It has one of these two. `file` is the input, or the one within it if that is a folder. */
	kb_status (*import_json)(kb_importer *importer, json_t *document, const char *file, kb_error *err);
	kb_status (*import_text)(kb_importer *importer, const kb_buf *text, kb_error *err);
} kb_input_kind;

/* The first that recognises an input takes it. */
#define KB_INPUT_KINDS(X) X(candidates) X(benchmarks) X(timings) X(traces) X(kernelindex)

#define KB_INPUT_KIND(name) extern const kb_input_kind kb_##name##_input;
KB_INPUT_KINDS(KB_INPUT_KIND)

/* A dataset of FlashInfer-Bench, or a folder of its traces, is an input of many files. */
bool kb_traces_are_in(const char *folder);
kb_status kb_traces_import_folder(kb_importer *importer, kb_error *err);

#endif
