/*
 * The formats in which benchmark programs write their timings. Each has a file here, and a row in KB_OUTPUT_FORMATS.
 * Faults are KB_EINPUT.
 */
#ifndef KB_FORMATS_OUTPUT_H
#define KB_FORMATS_OUTPUT_H

#include "formats/cases.h"
#include "model/runners/command_recipe.h"

/* Where a program's further files are looked for: in `folder` below `root`, following no link. */
typedef struct {
	const char *root, *folder;
} kb_output_place;

/* A format has either the first function or all the rest. */
typedef struct {
	/* Plain text about one case: add one launch, cutting up `text`. `source` names it in an error. */
	kb_status (*read_launch)(kb_samples *out, kb_buf *text, const char *source, double unit_ns, kb_error *err);

	/* JSON about many cases, which `kbundle import` takes too. */
	bool (*recognises)(const json_t *document);
	kb_status (*read_cases)(kb_program_cases *out, const json_t *document, kb_output_place place, kb_error *err);
	const char *option; /* that makes the program write it */
} kb_output_format;

#define KB_OUTPUT_FORMAT(symbol, name) extern const kb_output_format kb_##symbol##_format;
KB_OUTPUT_FORMATS(KB_OUTPUT_FORMAT)

const kb_output_format *kb_output_format_named(const char *name); /* which must be among them */
const char *kb_output_format_of(const json_t *document);          /* its name, or NULL */

/* Read one launch of a program that writes JSON. Other lines may come before and after that. */
kb_status kb_output_read_cases(kb_program_cases *out, const char *format, const kb_buf *text, kb_output_place place,
                               kb_error *err);

#endif
