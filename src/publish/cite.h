/* The formats of kb_bundle_cite that have a file of their own. cite.c has the table of them all. */
#ifndef KB_PUBLISH_CITE_H
#define KB_PUBLISH_CITE_H

#include "publish/facts.h"

void kb_cite_cff(kb_buf *out, const kb_facts *facts);
void kb_cite_zenodo(kb_buf *out, const kb_facts *facts);
void kb_cite_appendix(kb_buf *out, const kb_facts *facts);

#endif
