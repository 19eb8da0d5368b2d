#include "endorse/ssh_key.h"

#include "archive/key.h"
#include "archive/layout.h"
#include "base/digest.h"

#include <openssl/ecdsa.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <string.h>

#define CERTIFICATE "-cert-v01@openssh.com"

/* OpenSSH's own limits. */
enum { RSA_BITS_MIN = 1024, RSA_BITS_MAX = 16384 };

typedef struct scheme scheme;

struct scheme {
	const char *key_type, *signature_type;
	/* `key` holds the fields after the type. */
	bool (*verify)(const scheme *self, kb_wire key, kb_wire signature, kb_wire message);
	const EVP_MD *(*digest)(void);
	int curve;
	bool is_on_token; /* a FIDO security key */
};

/* NULL unless the next item is a number that is not negative. */
static BIGNUM *take_integer(kb_wire *from)
{
	kb_wire bytes = kb_wire_string(from);

	if (bytes.failed || bytes.len > RSA_BITS_MAX / 8 + 1 || (bytes.len > 0 && bytes.data[0] >= 0x80))
		return NULL;
	return BN_bin2bn(bytes.data, (int)bytes.len, NULL);
}

static bool verify_ed25519(const scheme *self, kb_wire key, kb_wire signature, kb_wire message)
{
	kb_wire point = kb_wire_string(&key);

	(void)self;
	return kb_wire_is_done(key) && point.len == crypto_sign_PUBLICKEYBYTES && signature.len == crypto_sign_BYTES &&
	       crypto_sign_verify_detached(signature.data, message.data, message.len, point.data) == 0;
}

static bool verify_ecdsa(const scheme *self, kb_wire key, kb_wire signature, kb_wire message)
{
	kb_wire point = (kb_wire_string(&key), kb_wire_string(&key));
	BIGNUM *r = take_integer(&signature), *s = take_integer(&signature);
	EC_KEY *public = EC_KEY_new_by_curve_name(self->curve);
	ECDSA_SIG *pair = ECDSA_SIG_new();
	bool holds = pair != NULL && ECDSA_SIG_set0(pair, r, s) == 1;
	uint8_t digest[EVP_MAX_MD_SIZE];
	unsigned len;

	if (!holds) {
		BN_free(r);
		BN_free(s);
	}
	holds = holds && kb_wire_is_done(key) && kb_wire_is_done(signature) && public != NULL &&
	        EC_KEY_oct2key(public, point.data, point.len, NULL) == 1 && EC_KEY_check_key(public) == 1 &&
	        EVP_Digest(message.data, message.len, digest, &len, self->digest(), NULL) == 1 &&
	        ECDSA_do_verify(digest, (int)len, pair, public) == 1;
	ECDSA_SIG_free(pair);
	EC_KEY_free(public);
	return holds;
}

static bool verify_rsa(const scheme *self, kb_wire key, kb_wire signature, kb_wire message)
{
	BIGNUM *exponent = take_integer(&key), *modulus = take_integer(&key);
	RSA *public = RSA_new();
	bool holds = public != NULL && RSA_set0_key(public, modulus, exponent, NULL) == 1;
	uint8_t digest[EVP_MAX_MD_SIZE], padded[RSA_BITS_MAX / 8] = {0};
	size_t size = holds ? (size_t)RSA_size(public) : 0;
	unsigned len;

	if (!holds) {
		BN_free(exponent);
		BN_free(modulus);
	}
	holds = holds && kb_wire_is_done(key) && RSA_bits(public) >= RSA_BITS_MIN && size <= sizeof padded &&
	        signature.len <= size;
	/* Some agents drop a signature's leading zeros. */
	if (holds)
		memcpy(padded + size - signature.len, signature.data, signature.len);
	holds = holds && EVP_Digest(message.data, message.len, digest, &len, self->digest(), NULL) == 1 &&
	        RSA_verify(EVP_MD_type(self->digest()), digest, len, padded, (unsigned)size, public) == 1;
	RSA_free(public);
	return holds;
}

#define SAME(type) type, type

/* RSA over SHA-1 is absent, since the format of a signature file forbids it. */
static const scheme schemes[] = {
        {SAME("ssh-ed25519"), verify_ed25519, NULL, 0, false},
        {SAME("sk-ssh-ed25519@openssh.com"), verify_ed25519, NULL, 0, true},
        {SAME("ecdsa-sha2-nistp256"), verify_ecdsa, EVP_sha256, NID_X9_62_prime256v1, false},
        {SAME("ecdsa-sha2-nistp384"), verify_ecdsa, EVP_sha384, NID_secp384r1, false},
        {SAME("ecdsa-sha2-nistp521"), verify_ecdsa, EVP_sha512, NID_secp521r1, false},
        {SAME("sk-ecdsa-sha2-nistp256@openssh.com"), verify_ecdsa, EVP_sha256, NID_X9_62_prime256v1, true},
        {"ssh-rsa", "rsa-sha2-256", verify_rsa, EVP_sha256, 0, false},
        {"ssh-rsa", "rsa-sha2-512", verify_rsa, EVP_sha512, 0, false},
};

/* A token signs the digest of the key's last field, a byte of flags and a counter, and the digest of the message. */
static bool verify_on_token(const scheme *self, kb_wire key, kb_wire signature, kb_wire state, kb_wire message)
{
	enum { STATE_SIZE = 5 };
	uint8_t covered[2 * SHA256_DIGEST_LENGTH + STATE_SIZE];
	kb_wire rest = key, application = {.failed = true};

	while (rest.len > 0)
		application = kb_wire_string(&rest);
	if (application.failed || state.len != STATE_SIZE)
		return false;
	SHA256(application.data, application.len, covered);
	memcpy(covered + SHA256_DIGEST_LENGTH, state.data, STATE_SIZE);
	SHA256(message.data, message.len, covered + SHA256_DIGEST_LENGTH + STATE_SIZE);
	key.len -= sizeof(uint32_t) + application.len;
	return self->verify(self, key, signature, (kb_wire){covered, sizeof covered, false});
}

kb_status kb_ssh_key_verify(kb_wire key, kb_wire signature, kb_wire message, kb_error *err)
{
	kb_wire key_type = kb_wire_string(&key), type = kb_wire_string(&signature), bytes = kb_wire_string(&signature);

	KB_PASS(kb_sodium_start(err));
	if (kb_wire_is(key_type, "ssh-dss") || memmem(key_type.data, key_type.len, CERTIFICATE, strlen(CERTIFICATE)))
		return kb_fail(
		        err, KB_EINPUT,
		        "was made with a DSA key or an SSH certificate, which only ssh-keygen -Y verify can check");
	for (const scheme *one = schemes; one < schemes + KB_COUNT(schemes); one++) {
		if (!kb_wire_is(key_type, one->key_type) || !kb_wire_is(type, one->signature_type) || bytes.failed)
			continue;
		if (one->is_on_token ? verify_on_token(one, key, bytes, signature, message)
		                     : kb_wire_is_done(signature) && one->verify(one, key, bytes, message))
			return KB_OK;
	}
	return kb_fail(err, KB_ETRUST, "is not a signature of this bundle's " KB_TAG_MANIFEST);
}

char *kb_ssh_fingerprint(char out[KB_SSH_FINGERPRINT_SIZE], kb_wire key)
{
	uint8_t digest[SHA256_DIGEST_LENGTH];
	char *rest = stpcpy(out, "SHA256:");

	sodium_bin2base64(rest, KB_SSH_FINGERPRINT_SIZE - (size_t)(rest - out), SHA256(key.data, key.len, digest),
	                  sizeof digest, sodium_base64_VARIANT_ORIGINAL_NO_PADDING);
	return out;
}
