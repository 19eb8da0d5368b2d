#include "base/digest.h"

#include <inttypes.h>
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>

static const EVP_MD *sha256, *sha1;

/* OpenSSL 3 would otherwise look the algorithm up under a lock for every digest. */
static void find_algorithms(void)
{
#if OPENSSL_VERSION_NUMBER >= 0x30000000
	sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
	sha1 = EVP_MD_fetch(NULL, "SHA1", NULL);
#else
	sha256 = EVP_sha256();
	sha1 = EVP_sha1();
#endif
}

static void begin(kb_hash *hash, const EVP_MD *const *algorithm)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_algorithms);
	hash->context = EVP_MD_CTX_new();
	if (hash->context != NULL && EVP_DigestInit_ex(hash->context, *algorithm, NULL) != 1)
		kb_hash_dispose(hash);
}

void kb_hash_begin_sha256(kb_hash *hash)
{
	begin(hash, &sha256);
}

void kb_hash_begin_git(kb_hash *hash, const char *type, uint64_t size)
{
	char header[48];
	int len = snprintf(header, sizeof header, "%s %" PRIu64, type, size);

	begin(hash, &sha1);
	kb_hash_add(hash, header, (size_t)len + 1);
}

void kb_hash_add(kb_hash *hash, const void *data, size_t len)
{
	if (hash->context != NULL && EVP_DigestUpdate(hash->context, data, len) != 1)
		kb_hash_dispose(hash);
}

kb_status kb_hash_end(char *hex, kb_hash *hash, kb_error *err)
{
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned len = 0;
	bool done = hash->context != NULL && EVP_DigestFinal_ex(hash->context, digest, &len) == 1;

	kb_hash_dispose(hash);
	if (!done)
		return kb_fail(err, KB_ESYSTEM, "libcrypto cannot compute a digest");
	sodium_bin2hex(hex, 2 * (size_t)len + 1, digest, len);
	return KB_OK;
}

void kb_hash_dispose(kb_hash *hash)
{
	EVP_MD_CTX_free(hash->context);
	hash->context = NULL;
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
