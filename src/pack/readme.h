#ifndef KB_PACK_README_H
#define KB_PACK_README_H

#include "base/buf.h"
#include "base/json.h"
#include "model/result.h"

/* data/README.txt, for a reader who has the bundle and nothing else. */
void kb_readme_write(kb_buf *out, const kb_result *result);

void kb_readme_write_collection(kb_buf *out, const json_t *meta);

#endif
