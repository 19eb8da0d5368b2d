/* The one way in which files become a bundle: they are checked as verify would check them, and then signed. */
#ifndef KB_PACK_PAYLOAD_H
#define KB_PACK_PAYLOAD_H

#include "base/canonical.h"
#include "model/result.h"

typedef struct {
	const kb_seckey *key;
	const char *output_folder; /* NULL is the current folder */
	const char *stage_folder;  /* if not NULL, this unsigned folder is written instead */
	const char *compression;
} kb_destination;

static inline kb_destination kb_destination_of(const kb_options *options)
{
	return (kb_destination){options->key, options->output_folder, options->stage_folder, options->compression};
}

/* Find out before any long work whether a bundle could be written there. */
kb_status kb_destination_check(kb_destination destination, kb_error *err);

/* Add a JSON file to a payload. `document` is stolen, and NULL means that memory ran out. */
kb_status kb_payload_put_json(kb_fileset *files, const char *path, json_t *document, kb_json_style style,
                              kb_error *err);
/* Add README.txt and the three JSON files of a run. */
kb_status kb_payload_put_result(kb_fileset *files, const kb_result *result, kb_error *err);

kb_status kb_payload_write(kb_written *out, kb_fileset *files, kb_destination destination, kb_error *err);

#endif
