/* The inside of a kb_bundle: a run, a collection, or one member of a collection, that has passed every check. */
#ifndef KB_VERIFY_BUNDLE_H
#define KB_VERIFY_BUNDLE_H

#include "archive/key.h"
#include "model/collection.h"
#include "proof/proof.h"
#include "verify/identity.h"

struct kb_bundle {
	char *path;
	char id[KB_ID_SIZE];
	kb_fileset files; /* empty for a member; see kb_bundle_files */
	kb_pubkey signer;
	bool vouched;
	kb_info info;
	kb_texts authors;
	const char *license; /* may be NULL */

	/* Of a run. */
	kb_result result;
	kb_identity identity;
	kb_reference_id reference;
	kb_proof proof;
	const char *spec, *overrides; /* its path, or NULL without one; and where the run departs from it, in words */
	bool is_recipe_stated;        /* the spec is left out, so nothing has checked the recipe */
	bool on_other_hardware;       /* an attestation's device is not its subject's */

	/* Of a collection. */
	kb_collection listing;
	kb_collection subject; /* in an attestation, the listing of the collection that was rerun */
	kb_bundle *members;
	size_t member_count;
	kb_claim *claims;

	/* Of a member. */
	const kb_bundle *collection;
	const kb_member_entry *entry;
};

void kb_bundle_dispose(kb_bundle *self);

static inline bool kb_bundle_is_collection(const kb_bundle *bundle)
{
	return bundle->member_count > 0;
}

static inline bool kb_bundle_has_passed(const kb_bundle *run)
{
	return kb_result_has_status(&run->result, KB_RUN_PASSED);
}

/* The runs that a bundle stands for: its members, or itself. */
static inline const kb_bundle *kb_bundle_runs(size_t *count, const kb_bundle *bundle)
{
	*count = bundle->member_count > 0 ? bundle->member_count : 1;
	return bundle->member_count > 0 ? bundle->members : bundle;
}

/* Whether a member is an attestation of another member, and so no run of the paper. */
bool kb_member_attests_another(const kb_bundle *member);

/* KB_EINPUT for a collection, where one run is needed. */
kb_status kb_bundle_check_single(const kb_bundle *bundle, kb_error *err);

/* What an endorsement covers: the tag manifest, which stays the bundle's own. Not for a member. */
kb_buf kb_bundle_endorsed_text(const kb_bundle *bundle);

/* kb_bundle_is_picked, given only the patterns. */
bool kb_run_is_picked(const kb_bundle *run, const char *const *only);

/* The files of any bundle or member. The caller disposes of `out` either way. */
kb_status kb_bundle_files(kb_fileset *out, const kb_bundle *bundle, kb_error *err);
/* The same, with the bytes of those that `pick` accepts, or of all, within reach in the folder `pool`. */
kb_status kb_bundle_fetch(kb_fileset *out, const kb_bundle *bundle, const char *pool, bool (*pick)(const char *path),
                          kb_error *err);
/* Bring within reach those of some of kb_bundle_files that have at most `most` bytes. */
kb_status kb_bundle_fetch_small(kb_file *files, size_t count, uint64_t most, const kb_bundle *bundle, const char *pool,
                                kb_error *err);
/* Write the files that `pick` accepts, or all, below `folder`. */
kb_status kb_bundle_extract(const kb_bundle *bundle, const char *folder, bool (*pick)(const char *path), kb_error *err);

/* Set each file's `executable` as the plan says. */
void kb_files_mark_executable(kb_fileset *files, const kb_plan *plan);

#endif
