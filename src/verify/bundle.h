/* An opened bundle, and the one way in which a payload becomes a bundle. */
#ifndef KB_VERIFY_BUNDLE_H
#define KB_VERIFY_BUNDLE_H

#include "archive/fileset.h"
#include "archive/key.h"
#include "base/buf.h"
#include "base/json.h"
#include "model/result.h"
#include "proof/proof.h"

struct kb_bundle {
	char *path;
	char id[KB_ID_SIZE];
	kb_fileset files; /* empty for a member; see kb_bundle_files */
	kb_pubkey signer;
	bool vouched;
	kb_result result;
	kb_proof proof;
	kb_info info;
	bool on_other_hardware; /* an attestation's device is not its subject's */

	/* Of a collection, whose result has only `meta`. */
	kb_bundle *members;
	size_t member_count;
	kb_claim *claims;
	json_t *subject; /* in an attestation of a collection, that one's bundle.json */

	/* Of a member. */
	const kb_bundle *collection;
	const json_t *entry;
};

/* Make every check of a bundle whose `files` have been read, and fill in the rest of it. */
kb_status kb_bundle_check(kb_bundle *self, const kb_trust *trust, kb_error *err);
void kb_bundle_dispose(kb_bundle *self);

static inline bool kb_bundle_is_collection(const kb_bundle *bundle)
{
	return bundle->member_count > 0;
}

/* The runs that a bundle stands for: its members, or itself. */
static inline const kb_bundle *kb_bundle_runs(size_t *count, const kb_bundle *bundle)
{
	*count = bundle->member_count > 0 ? bundle->member_count : 1;
	return bundle->member_count > 0 ? bundle->members : bundle;
}

/* KB_EINPUT for a collection, where one run is needed. */
kb_status kb_bundle_check_single(const kb_bundle *bundle, kb_error *err);

/* The files of any bundle or member. The caller disposes of `out` either way. */
kb_status kb_bundle_files(kb_fileset *out, const kb_bundle *bundle, kb_error *err);
/* The same, with the bytes of those that `pick` accepts, or of all, within reach in the folder `pool`. */
kb_status kb_bundle_fetch(kb_fileset *out, const kb_bundle *bundle, const char *pool, bool (*pick)(const char *path),
                          kb_error *err);

/* Write the files that `pick` accepts, or all, below `folder`. */
kb_status kb_bundle_extract(const kb_bundle *bundle, const char *folder, bool (*pick)(const char *path), kb_error *err);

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
