/* What a citation, an appendix or an overview says of a bundle, gathered over its runs. */
#ifndef KB_PUBLISH_FACTS_H
#define KB_PUBLISH_FACTS_H

#include "base/buf.h"
#include "base/error.h"

/* What no check can show, as every view words it. */
#define KB_ONLY_STATED \
	"the timings, output check, audits, device, software, dates, titles and logs are the signer's own word, " \
	"and so is the machine code until a rebuild"
#define KB_SELF_TIMED "the author's own program; kbundle only starts it and reads what it reports"

/* Each list has every different value once, in the order of the runs. */
typedef struct {
	const kb_bundle *bundle;
	kb_list authors, devices, software, workloads, implementations, margins, overrides, passes;
	kb_list commits, remotes; /* side by side; a remote may be empty */
	char date[16];            /* of the last run, as 2026-12-25; empty if unknown */
	double seconds;           /* what building and running took; NaN if unknown */
	double bytes;
	size_t runnable;
	kb_buf doi, address; /* both checked, and safe between braces; the address is the DOI's, or else the URL */
	kb_buf url, kbundle_url;
	kb_listener listener; /* for a format that has to warn */
} kb_facts;

/* Where the bundle and kbundle can be fetched, as the user gave it. Each may be NULL. */
typedef struct {
	const char *doi, *url, *kbundle_url;
} kb_addresses;

/* A malformed address is KB_EINPUT. The caller disposes of `out` either way. */
kb_status kb_facts_gather(kb_facts *out, const kb_bundle *bundle, kb_addresses given, kb_error *err);
void kb_facts_dispose(kb_facts *facts);

/* Join up to `most` of them, each through `put`, and say how many more there are. */
void kb_facts_join(kb_buf *out, const kb_list *list, const char *separator, size_t most,
                   void (*put)(kb_buf *out, const char *text));

/* Append an http or https URL with what is unsafe in it percent-encoded. False if it is none. */
bool kb_url_put(kb_buf *out, const char *url);

/* A sentence on what the bundle is, and another if it is too noisy, as plain text. */
void kb_facts_write_abstract(kb_buf *out, const kb_facts *facts);

/* Of a paper that pins more, the rest are only counted. */
#define KB_COMMITS_CITED 8

/* The id, commits and SWHIDs in a sentence. Each stands between `before` and `after`. */
void kb_facts_write_identifiers(kb_buf *out, const kb_facts *facts, const char *before, const char *after);

#endif
