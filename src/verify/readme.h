/* data/README.txt, for a reader who has the bundle and nothing else. Verifying writes it again, so it never changes. */
#ifndef KB_VERIFY_README_H
#define KB_VERIFY_README_H

#include "model/collection.h"
#include "model/result.h"

void kb_readme_write(kb_buf *out, const kb_result *result);
void kb_readme_write_collection(kb_buf *out, const kb_collection *listing, bool has_index);

#endif
