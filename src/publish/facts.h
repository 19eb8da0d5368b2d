/* What a citation, an appendix or an overview says of a bundle, gathered over its runs. */
#ifndef KB_PUBLISH_FACTS_H
#define KB_PUBLISH_FACTS_H

#include "base/buf.h"

/* Each list has every different value once, in the order of the runs. */
typedef struct {
	const kb_bundle *bundle;
	kb_list authors, devices, software, workloads, implementations, margins;
	kb_list commits, remotes; /* side by side; a remote may be empty */
	char date[16];            /* of the last run, as 2026-12-25; empty if unknown */
	double seconds;           /* what building and running took; NaN if unknown */
	double bytes;
	size_t runnable;
	kb_buf doi, address; /* both checked, and safe between braces; the address is the DOI's, or else the URL */
	kb_buf url;
} kb_facts;

/* `options` may be NULL. A malformed DOI or URL is KB_EINPUT. The caller disposes of `out` either way. */
kb_status kb_facts_gather(kb_facts *out, const kb_bundle *bundle, const kb_options *options, kb_error *err);
void kb_facts_dispose(kb_facts *facts);

/* Join up to `most` of them, each through `put`, and say how many more there are. */
void kb_facts_join(kb_buf *out, const kb_list *list, const char *separator, size_t most,
                   void (*put)(kb_buf *out, const char *text));

/* Append an http or https URL with what is unsafe in it percent-encoded. False if it is none. */
bool kb_url_put(kb_buf *out, const char *url);

/* One sentence on what the bundle is, as plain text. */
void kb_facts_write_abstract(kb_buf *out, const kb_facts *facts);

#endif
