/* The checks of the files beside a bundle that give it a name and a date. */
#include "base/text.h"
#include "endorse/signers.h"
#include "endorse/ssh_key.h"
#include "endorse/ssh_signature.h"
#include "endorse/timestamp.h"
#include "verify/bundle.h"
#include "verify/checklist.h"

#include <stdlib.h>

#define ENDORSEMENT_MAX KB_MIB
#define TRUSTED_MAX (4 * KB_MIB)

struct kb_endorsements {
	kb_arena arena;
	const char *signature_path, *keys_path, *timestamp_path; /* NULL until they are added */
	kb_ssh_signature signature;
	kb_signers signers;
	kb_timestamp timestamp;
};

kb_status kb_endorsements_new(kb_endorsements **out, kb_error *err)
{
	return (*out = calloc(1, sizeof **out)) != NULL ? KB_OK : kb_fail_memory(err);
}

void kb_endorsements_free(kb_endorsements *self)
{
	if (self != NULL) {
		kb_timestamp_dispose(&self->timestamp);
		kb_buf_dispose(&self->signature.bytes);
		kb_arena_dispose(&self->arena);
	}
	free(self);
}

/* A signature that is no text at all is as bad as any other. */
static kb_status parse_signature(kb_ssh_signature *out, const kb_buf *raw, kb_error *err)
{
	kb_buf text = {0};
	kb_status rc = kb_text_decode(&text, raw, err);

	if (rc == KB_OK || rc == KB_EINPUT)
		rc = kb_ssh_signature_parse(out, rc == KB_OK ? kb_buf_text(&text) : "", err);
	kb_buf_dispose(&text);
	return rc;
}

kb_status kb_endorsements_add_ssh(kb_endorsements *self, const char *signature, const char *keys, kb_error *err)
{
	kb_buf raw = {0}, listed = {0};
	kb_status rc;

	if (self->signature_path != NULL)
		return kb_fail(err, KB_EINPUT, "only one SSH signature can be checked at a time");
	self->signature_path = kb_arena_copy(&self->arena, signature);
	self->keys_path = kb_arena_copy(&self->arena, keys);
	KB_TRY(kb_text_load(&listed, keys, TRUSTED_MAX, err));
	rc = kb_signers_parse(&self->signers, kb_buf_text(&listed), &self->arena, err);
	KB_TRY(kb_within(rc, err, "%s", keys));
	KB_TRY(kb_file_read(&raw, signature, ENDORSEMENT_MAX, err));
	rc = parse_signature(&self->signature, &raw, err);
	KB_TRY(kb_within(rc, err, "%s", signature));
done:
	kb_buf_dispose(&raw);
	kb_buf_dispose(&listed);
	self->arena.failed |= rc != KB_OK;
	return rc;
}

kb_status kb_endorsements_add_timestamp(kb_endorsements *self, const char *response, const char *certificates,
                                        kb_error *err)
{
	kb_buf der = {0}, pem = {0};
	kb_status rc;

	if (self->timestamp_path != NULL)
		return kb_fail(err, KB_EINPUT, "only one time stamp can be checked at a time");
	self->timestamp_path = kb_arena_copy(&self->arena, response);
	KB_TRY(kb_file_read(&der, certificates, TRUSTED_MAX, err));
	if (kb_text_decode(&pem, &der, err) == KB_EINPUT)
		kb_buf_truncate(&pem, 0);
	rc = kb_timestamp_trust(&self->timestamp, &pem, err);
	KB_TRY(kb_within(rc, err, "%s", certificates));
	kb_buf_truncate(&der, 0);
	KB_TRY(kb_file_read(&der, response, ENDORSEMENT_MAX, err));
	rc = kb_timestamp_parse(&self->timestamp, &der, err);
	KB_TRY(kb_within(rc, err, "%s", response));
done:
	kb_buf_dispose(&der);
	kb_buf_dispose(&pem);
	self->arena.failed |= rc != KB_OK;
	return rc;
}

static kb_status check_ssh(kb_check *line, const kb_endorsements *self, const kb_buf *manifest, kb_error *err)
{
	char fingerprint[KB_SSH_FINGERPRINT_SIZE];
	const kb_signer *signer;
	kb_status rc;

	rc = kb_ssh_signature_check(&self->signature, kb_wire_of(manifest), err);
	KB_PASS(kb_within(rc, err, "%s", self->signature_path));
	rc = kb_signers_find(&signer, &self->signers, self->signature.key, time(NULL), err);
	KB_PASS(kb_within(rc, err, "%s", self->signature_path));
	kb_check_report(line, KB_CHECK_PASSED, "by %s%s, %s", signer->name != NULL ? "" : "a key of ",
	                kb_text_or(signer->name, self->keys_path), kb_ssh_fingerprint(fingerprint, signer->key));
	return KB_OK;
}

static kb_status check_timestamp(kb_check *line, const kb_endorsements *self, const kb_buf *manifest, kb_error *err)
{
	kb_stamped stamped;
	kb_status rc = kb_timestamp_check(&stamped, &self->timestamp, manifest, err);

	KB_PASS(kb_within(rc, err, "%s", self->timestamp_path));
	kb_check_report(line, KB_CHECK_PASSED, "it existed at %s, says %s", stamped.time, stamped.authority);
	return KB_OK;
}

static kb_check *add_line(kb_audit *audit, const char *name)
{
	audit->checks[audit->count] = (kb_check){.name = name};
	return &audit->checks[audit->count++];
}

static void vouch(kb_bundle *bundle, kb_audit *audit)
{
	if (!bundle->vouched)
		kb_check_report(&audit->checks[KB_BAG_CHECKS - 1], KB_CHECK_PASSED, "the SSH signature that you gave");
	audit->vouched = bundle->vouched = true;
	for (size_t i = 0; i < bundle->member_count; i++)
		bundle->members[i].vouched = true;
}

kb_status kb_endorsements_check(kb_bundle *bundle, kb_audit *audit, const kb_endorsements *self, kb_error *err)
{
	kb_buf manifest = kb_bundle_endorsed_text(bundle);
	kb_check *ssh = NULL, *stamp = NULL;
	kb_status rc = KB_OK;

	if (self->arena.failed || audit->count + 2 > KB_COUNT(audit->checks))
		return kb_fail(err, KB_EINPUT, "the endorsements could not be read, or were checked already");
	if (self->signature_path != NULL)
		ssh = add_line(audit, "SSH signature");
	if (self->timestamp_path != NULL)
		stamp = add_line(audit, "time stamp");
	if (ssh != NULL)
		KB_TRY(kb_check_enter(ssh, check_ssh(ssh, self, &manifest, err), err));
	if (stamp != NULL)
		KB_TRY(kb_check_enter(stamp, check_timestamp(stamp, self, &manifest, err), err));
	if (ssh != NULL)
		vouch(bundle, audit);
done:
	return kb_within(rc, err, "%s", bundle->path);
}
