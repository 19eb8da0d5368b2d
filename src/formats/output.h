/*
 * The formats in which benchmark programs write their timings. Each has a file here, and a row in KB_OUTPUT_FORMATS.
 * Faults are KB_EINPUT.
 */
#ifndef KB_FORMATS_OUTPUT_H
#define KB_FORMATS_OUTPUT_H

#include "formats/rows.h"

/* Where a program's further files are looked for: in `folder` below `root`, following no link. */
typedef struct {
	const char *root, *folder;
} kb_output_place;

/* A format has one of these three groups of members. */
typedef struct {
	/* Plain text about one case: add one launch. `source` names it in an error. */
	kb_status (*read_launch)(kb_samples *out, const kb_buf *text, const char *source, double unit_ns,
	                         kb_error *err);

	/* Text about many cases, as kb_regex_prepare makes it. `check`, which may be NULL, comes before anything is
	 * built. */
	kb_status (*read_rows)(kb_rows *rows, const kb_buf *text, kb_error *err);
	kb_status (*check)(const kb_plan *plan, const kb_command_recipe *command, kb_error *err);
	/* JSON about many cases, which `kbundle import` takes too. */
	bool (*recognises)(const json_t *document);
	kb_status (*read_cases)(kb_program_cases *out, const json_t *document, kb_output_place place, kb_error *err);
	const char *option; /* that makes the program write it */
} kb_output_format;

#define KB_OUTPUT_FORMAT(symbol, name, keys) extern const kb_output_format kb_##symbol##_format;
KB_OUTPUT_FORMATS(KB_OUTPUT_FORMAT)

const kb_output_format *kb_output_format_named(const char *name); /* which must be among them */
const char *kb_output_format_of(const json_t *document);          /* its name, or NULL */

/* Read one launch of a program whose format has rows, as it printed them, and dispose of `rows`. */
kb_status kb_output_read_rows(kb_rows *rows, const kb_buf *printed, kb_error *err);

/* Read one launch of a program that writes JSON. Other lines may come before and after that. */
kb_status kb_output_read_cases(kb_program_cases *out, const char *format, const kb_buf *text, kb_output_place place,
                               kb_error *err);

#endif
