#include "base/digest.h"

#include "base/error.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

void kb_hash_begin_sha256(kb_hash *hash)
{
	hash->size = SHA256_Init(&hash->state.sha256) == 1 ? SHA256_DIGEST_LENGTH : 0;
}

void kb_hash_begin_git(kb_hash *hash, const char *type, uint64_t size)
{
	char header[48];
	int len = snprintf(header, sizeof header, "%s %" PRIu64, type, size);

	hash->size = SHA1_Init(&hash->state.sha1) == 1 ? SHA_DIGEST_LENGTH : 0;
	kb_hash_add(hash, header, (size_t)len + 1);
}

void kb_hash_add(kb_hash *hash, const void *data, size_t len)
{
	if (hash->size != 0 && (hash->size == SHA_DIGEST_LENGTH ? SHA1_Update(&hash->state.sha1, data, len)
	                                                        : SHA256_Update(&hash->state.sha256, data, len)) != 1)
		hash->size = 0;
}

kb_status kb_hash_end(char *hex, kb_hash *hash, kb_error *err)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];
	size_t len = hash->size;
	bool done = len != 0 && (len == SHA_DIGEST_LENGTH ? SHA1_Final(digest, &hash->state.sha1)
	                                                  : SHA256_Final(digest, &hash->state.sha256)) == 1;

	if (!done)
		return kb_fail(err, KB_ESYSTEM, "libcrypto cannot compute a digest");
	sodium_bin2hex(hex, 2 * len + 1, digest, len);
	return KB_OK;
}

kb_status kb_sha256(char hex[KB_SHA256_HEX + 1], const void *data, size_t len, kb_error *err)
{
	kb_hash hash;

	kb_hash_begin_sha256(&hash);
	kb_hash_add(&hash, data, len);
	return kb_hash_end(hex, &hash, err);
}

kb_status kb_sha256_id(char id[KB_ID_SIZE], const void *data, size_t len, kb_error *err)
{
	return kb_sha256(id + snprintf(id, KB_ID_SIZE, "sha256:"), data, len, err);
}

kb_status kb_git_id(char hex[KB_SHA1_HEX + 1], const char *type, const void *data, size_t len, kb_error *err)
{
	kb_hash hash;

	kb_hash_begin_git(&hash, type, len);
	kb_hash_add(&hash, data, len);
	return kb_hash_end(hex, &hash, err);
}
