/* SHA-256 for bundles and SHA-1 for git's object ids, as lower-case hex. */
#ifndef KB_BASE_DIGEST_H
#define KB_BASE_DIGEST_H

#include "base/error.h"

/* The EVP interface takes longer to start than a small bundle takes to verify. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#define KB_SHA256_HEX 64
#define KB_SHA1_HEX 40

/* A failure is remembered and reported by kb_hash_end. */
typedef struct {
	size_t size; /* of the digest; 0 before the start and after a failure */
	union {
		SHA256_CTX sha256;
		SHA_CTX sha1;
	} state;
} kb_hash;

void kb_hash_begin_sha256(kb_hash *hash);
/* Start the id of a git object of this type and size. */
void kb_hash_begin_git(kb_hash *hash, const char *type, uint64_t size);
void kb_hash_add(kb_hash *hash, const void *data, size_t len);
/* Write the digits and a NUL. A hash holds no resources, so one may also be left unfinished. */
kb_status kb_hash_end(char *hex, kb_hash *hash, kb_error *err);

kb_status kb_sha256(char hex[KB_SHA256_HEX + 1], const void *data, size_t len, kb_error *err);
/* The same with "sha256:" in front. */
kb_status kb_sha256_id(char id[KB_ID_SIZE], const void *data, size_t len, kb_error *err);
kb_status kb_git_id(char hex[KB_SHA1_HEX + 1], const char *type, const void *data, size_t len, kb_error *err);

#endif
