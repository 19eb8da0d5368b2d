#include "endorse/ssh_signature.h"

#include "base/digest.h"
#include "base/text.h"
#include "endorse/ssh_key.h"

#define BEGIN "-----BEGIN SSH SIGNATURE-----"
#define END "-----END SSH SIGNATURE-----"
#define MAGIC "SSHSIG"

static kb_status damaged(kb_error *err)
{
	return kb_fail(err, KB_ESIGNATURE, "the SSH signature is damaged or truncated; get a fresh copy");
}

kb_status kb_ssh_signature_parse(kb_ssh_signature *out, const char *text, kb_error *err)
{
	const char *begin = strstr(text, BEGIN), *end = begin != NULL ? strstr(begin += strlen(BEGIN), END) : NULL;
	bool is_decoded = end != NULL && kb_wire_decode(&out->bytes, begin, (size_t)(end - begin));
	kb_wire rest = kb_wire_of(&out->bytes);

	if (begin == NULL)
		return kb_fail(err, KB_ESIGNATURE, "is not an SSH signature, which starts with " BEGIN);
	KB_PASS(kb_buf_check(&out->bytes, err));
	if (!is_decoded || !kb_wire_is(kb_wire_bytes(&rest, strlen(MAGIC)), MAGIC) || kb_wire_number(&rest) != 1)
		return damaged(err);
	out->key = kb_wire_string(&rest);
	out->purpose = kb_wire_string(&rest);
	kb_wire_string(&rest); /* reserved, and to be ignored */
	out->hash = kb_wire_string(&rest);
	out->signature = kb_wire_string(&rest);
	if (!kb_wire_is_done(rest) || !(kb_wire_is(out->hash, "sha256") || kb_wire_is(out->hash, "sha512")))
		return damaged(err);
	if (!kb_wire_is(out->purpose, KB_SSH_NAMESPACE))
		return kb_fail(err, KB_ESIGNATURE, "was made for the namespace \"%.*s\", not \"" KB_SSH_NAMESPACE "\"",
		               (int)out->purpose.len, (const char *)out->purpose.data);
	return KB_OK;
}

kb_status kb_ssh_signature_check(const kb_ssh_signature *self, kb_wire message, kb_error *err)
{
	bool is_long = kb_wire_is(self->hash, "sha512");
	uint8_t digest[SHA512_DIGEST_LENGTH];
	kb_buf covered = {0};
	kb_status rc;

	if ((is_long ? SHA512 : SHA256)(message.data, message.len, digest) == NULL)
		return kb_fail(err, KB_ESYSTEM, "libcrypto cannot compute a digest");
	kb_buf_puts(&covered, MAGIC);
	kb_wire_put_string(&covered, self->purpose);
	kb_wire_put_string(&covered, (kb_wire){digest, 0, false});
	kb_wire_put_string(&covered, self->hash);
	kb_wire_put_string(&covered, (kb_wire){digest, is_long ? SHA512_DIGEST_LENGTH : SHA256_DIGEST_LENGTH, false});
	KB_TRY(kb_buf_check(&covered, err));
	rc = kb_ssh_key_verify(self->key, self->signature, kb_wire_of(&covered), err);
done:
	kb_buf_dispose(&covered);
	return rc;
}
