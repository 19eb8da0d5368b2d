/* An opened bundle, and the one way in which a payload becomes a bundle. */
#ifndef KB_BUNDLE_BUNDLE_H
#define KB_BUNDLE_BUNDLE_H

#include "archive/key.h"
#include "bundle/result.h"
#include "pin/proof.h"

struct kb_bundle {
	char *path;
	char id[KB_ID_SIZE];
	kb_fileset files;
	kb_pubkey signer;
	bool vouched;
	kb_result result;
	kb_proof proof;
	kb_info info;
};

/* Make the checks that follow the signature's, as verify would. The caller disposes of `out` either way. */
kb_status kb_payload_check(kb_result *out, const kb_fileset *files, kb_error *err);

/* Check a payload, then sign or stage it as `options` say. So nothing is written that would not verify. */
kb_status kb_payload_write(kb_written *out, kb_fileset *files, const kb_options *options, kb_error *err);

/* Find out before any long work whether kb_payload_write could write. */
kb_status kb_payload_prepare(const kb_options *options, kb_error *err);

/* Add the paths of the bundles in a folder, and if it `descends` of those below. */
kb_status kb_bundle_list(kb_list *found, const char *folder, bool descends, kb_error *err);

/* Set each file's `executable` from bundle.json. */
void kb_payload_mark_executable(kb_fileset *files, const json_t *meta);

#endif
