/* Finding values in JSON or JSON Lines, or KernelIndex records in the saved text of a page. */
#ifndef KB_IMPORT_SCAN_H
#define KB_IMPORT_SCAN_H

#include "base/json.h"

/* Starts with `text` and `len`, from kb_text_load. */
typedef struct {
	const char *text;
	size_t len;
	bool is_exact; /* as for kb_json_parse_next */
	size_t at;
	size_t line, counted; /* the line where the last value started, and up to where lines are counted */
} kb_scanner;

/* Whether the text is a page with JSON in it, rather than JSON alone. */
bool kb_scan_is_page(const kb_scanner *scanner);

/* The next value, or NULL and KB_OK at the end. After an error the scan can go on. */
kb_status kb_scan_next(json_t **out, kb_scanner *scanner, kb_error *err);

#endif
