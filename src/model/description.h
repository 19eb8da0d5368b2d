/* Reading a run's JSON files into a kb_result, and writing its bundle.json. */
#ifndef KB_MODEL_DESCRIPTION_H
#define KB_MODEL_DESCRIPTION_H

#include "model/result.h"

/* Faults are KB_EINPUT or KB_EVERSION. The writer gives NULL if memory ran out. */
kb_status kb_description_read(kb_result *out, const json_t *document, kb_error *err);
json_t *kb_description_write(const kb_result *result);

/* Read the three files in `folder`, whose digests and signature must hold. A malformed one is KB_ECLAIM. */
kb_status kb_result_load(kb_result *out, const kb_fileset *files, const char *folder, kb_error *err);

#endif
