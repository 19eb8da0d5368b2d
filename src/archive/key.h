/* minisign's keys, whose public interface is in kbundle.h. */
#ifndef KB_ARCHIVE_KEY_H
#define KB_ARCHIVE_KEY_H

#include "base/buf.h"

#include <sodium.h>

#define KB_KEY_NUMBER_SIZE 8
#define KB_COMMENT_PREFIX "untrusted comment: "

struct kb_pubkey {
	uint8_t number[KB_KEY_NUMBER_SIZE];
	uint8_t key[crypto_sign_PUBLICKEYBYTES];
	char id[2 * KB_KEY_NUMBER_SIZE + 1];
	char base64[57];
};

struct kb_seckey {
	kb_pubkey public;
	uint8_t key[crypto_sign_SECRETKEYBYTES];
	bool is_from_file; /* otherwise this process made it, and no earlier bundle can have it */
};

kb_status kb_sodium_start(kb_error *err);

/* Read the text of a public key file, or its second line alone. */
kb_status kb_pubkey_read(kb_pubkey *out, const char *text, kb_error *err);
/* Write the file, with a comment that depends on the key alone. */
void kb_pubkey_write(kb_buf *out, const kb_pubkey *key);

/* Decode base64 of at most `size` bytes, passing over the characters of `blanks`, which may be NULL. */
bool kb_base64_decode(void *out, size_t *got, size_t size, const char *text, size_t len, const char *blanks);
/* Decode base64 of exactly `size` bytes. */
bool kb_base64_read(void *out, size_t size, const char *text, size_t len);
void kb_base64_write_line(kb_buf *out, const void *data, size_t size);

#endif
