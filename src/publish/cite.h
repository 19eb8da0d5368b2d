/* The formats of kb_bundle_cite that have a file of their own. cite.c has the table of them all. */
#ifndef KB_PUBLISH_CITE_H
#define KB_PUBLISH_CITE_H

#include "publish/facts.h"

/* Within its group, this lets url.sty break a digest after any digit. Whole, an id is wider than a paper's column. */
#define KB_LATEX_BREAK_DIGESTS \
	"\\def\\UrlBreaks{\\do\\0\\do\\1\\do\\2\\do\\3\\do\\4\\do\\5\\do\\6\\do\\7\\do\\8\\do\\9}"

void kb_cite_cff(kb_buf *out, const kb_facts *facts);
void kb_cite_zenodo(kb_buf *out, const kb_facts *facts);
void kb_cite_appendix(kb_buf *out, const kb_facts *facts);

#endif
