/* What benchmark programs write: JSON, as a list of cases, or lines. Faults are KB_EINPUT. */
#ifndef KB_FORMATS_PROGRAM_H
#define KB_FORMATS_PROGRAM_H

#include "base/buf.h"
#include "base/json.h"
#include "model/samples.h"

#define KB_NVBENCH "nvbench"
#define KB_GOOGLE_BENCHMARK "google-benchmark"

typedef struct {
	/*
	 * name, unique in the list, and where they apply: skipped or error, each with its reason; device, as in
	 * bundle.json; meanNs, stdNs and count, if there is a summary in place of samples.
	 */
	json_t *facts;
	kb_samples samples;
} kb_program_case;

/* Starts as {0}. */
typedef struct {
	kb_program_case *cases;
	size_t count, capacity;
} kb_program_cases;

/*
 * Read one launch of a program of this format. Other lines may come before and after its JSON. nvbench's files of
 * samples are looked for in `folder` below `root`, following no link.
 */
kb_status kb_program_read(kb_program_cases *out, const char *format, const kb_buf *text, const char *root,
                          const char *folder, kb_error *err);

/* The format of a parsed file, or NULL if it is neither; and reading such a file. */
const char *kb_program_format(const json_t *document);
kb_status kb_nvbench_read(kb_program_cases *out, const json_t *document, const char *root, const char *folder,
                          kb_error *err);
kb_status kb_gbench_read(kb_program_cases *out, const json_t *document, kb_error *err);

/* Add one launch from lines of numbers, which cuts up `text`. `source` names it in an error. */
kb_status kb_lines_read(kb_samples *out, kb_buf *text, const char *source, double unit_ns, kb_error *err);

/* Append a case, whose name gets a number if it is taken. `*out` is valid until the next one is added. */
kb_status kb_program_add(kb_program_case **out, kb_program_cases *cases, const char *name, kb_error *err);
/* Add a time, rounded to a whole nanosecond. */
kb_status kb_program_add_sample(kb_program_case *found, double ns, kb_error *err);

kb_program_case *kb_program_case_find(const kb_program_cases *cases, const char *name); /* NULL if absent */
void kb_program_dispose(kb_program_cases *cases);

#endif
