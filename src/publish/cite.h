/* The formats of kb_bundle_cite. */
#ifndef KB_PUBLISH_CITE_H
#define KB_PUBLISH_CITE_H

#include "base/buf.h"
#include "publish/facts.h"

/* Of a paper that pins more, the rest are only counted. */
#define KB_COMMITS_CITED 8

void kb_cite_cff(kb_buf *out, const kb_facts *facts, const kb_options *options);
void kb_cite_zenodo(kb_buf *out, const kb_facts *facts, const kb_options *options);
void kb_cite_appendix(kb_buf *out, const kb_facts *facts, const kb_options *options);

/* The id, commits and SWHIDs in a sentence. Each stands between `before` and `after`. */
void kb_cite_write_identifiers(kb_buf *out, const kb_facts *facts, const char *before, const char *after);

#endif
