/* The checks of any bundle: that its files are those that were signed, and that someone vouches for it. */
#include "archive/bag.h"
#include "base/error.h"
#include "verify/bundle.h"
#include "verify/checks.h"
#include "verify/store.h"

#include <strings.h>

enum { ID_DIGITS_MIN = 32 };

static const char *id_digits(const char *id)
{
	return strncasecmp(id, "sha256:", 7) == 0 ? id + 7 : id;
}

kb_status kb_trust_check(const kb_trust *trust, kb_error *err)
{
	const char *digits;
	size_t len;

	if (trust == NULL || trust->id == NULL)
		return KB_OK;
	digits = id_digits(trust->id);
	len = strspn(digits, "0123456789abcdefABCDEF");
	if (digits[len] != '\0' || len < ID_DIGITS_MIN || len > KB_SHA256_HEX)
		return kb_fail(err, KB_EINPUT,
		               "%s: is not an id; give sha256: and at least the first %d of its 64 hex digits",
		               trust->id, ID_DIGITS_MIN);
	return KB_OK;
}

static kb_status check_trust(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	const char *digits = trust->id != NULL ? id_digits(trust->id) : NULL;
	const kb_pubkey *key = trust->key;

	if (digits != NULL && strncasecmp(digits, id_digits(self->id), strlen(digits)) != 0)
		return kb_fail(err, KB_ETRUST, "has the id %s, not the expected %s%s", self->id, trust->id,
		               strlen(trust->id) == KB_SHA1_HEX && digits == trust->id
		                       ? ", which may be a git commit; an id starts with sha256:"
		                       : "");
	/* A key's id is a label that anyone can copy, so the keys themselves are compared. */
	if (key != NULL && memcmp(key->key, self->signer.key, sizeof key->key) != 0)
		return kb_fail(err, KB_ETRUST, "is signed by key %s (%s), not by the expected %s (%s)", self->signer.id,
		               self->signer.base64, key->id, key->base64);
	self->vouched = digits != NULL || key != NULL;
	if (!self->vouched)
		kb_check_report(line, KB_CHECK_NONE, "nobody: no id or key was given");
	else
		kb_check_report(line, KB_CHECK_PASSED, "the %s%s%s that you gave", digits != NULL ? "id" : "",
		                digits != NULL && key != NULL ? " and the " : "", key != NULL ? "key" : "");
	return KB_OK;
}

static kb_status check_contents(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	kb_fileset *files = &self->files;
	kb_status rc;

	(void)trust;
	files->want = kb_bundle_want;
	rc = self->collection != NULL ? kb_store_read(files, &self->collection->files, self->entry, err)
	                              : kb_fileset_read(files, self->path, err);
	kb_bag_id(self->id, files);
	KB_PASS(rc);
	KB_PASS(kb_bag_check_contents(files, false, err));
	kb_check_report(line, KB_CHECK_PASSED, "%zu files, as the manifests list them", files->count);
	return KB_OK;
}

static kb_status check_signature(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	(void)trust;
	KB_PASS(kb_bag_check_signature(&self->signer, &self->files, err));
	kb_check_report(line, KB_CHECK_PASSED, "made by key %s", self->signer.id);
	return KB_OK;
}

const kb_checker kb_bag_checks[KB_BAG_CHECKS + 1] = {
        {"contents", check_contents, NULL},
        {"signature", check_signature, NULL},
        {"vouched by", check_trust, NULL},
};
