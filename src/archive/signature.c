#include "archive/signature.h"

#include "archive/key.h"
#include "base/error.h"
#include "base/text.h"

#include <stdio.h>

#define TRUSTED_PREFIX "trusted comment: "

typedef struct {
	char algorithm[2];
	uint8_t number[KB_KEY_NUMBER_SIZE];
	uint8_t signature[crypto_sign_BYTES];
} signature_line;

/* What the second signature covers. */
typedef struct {
	uint8_t signature[crypto_sign_BYTES];
	char comment[128];
} bound_comment;

static size_t bind_comment(bound_comment *out, const signature_line *line, const char *comment)
{
	memcpy(out->signature, line->signature, sizeof out->signature);
	snprintf(out->comment, sizeof out->comment, "%s", comment);
	return sizeof out->signature + strlen(out->comment);
}

static void prehash(uint8_t out[crypto_generichash_BYTES_MAX], const kb_file *file)
{
	crypto_generichash(out, crypto_generichash_BYTES_MAX, (const uint8_t *)file->data, file->size, NULL, 0);
}

void kb_signature_write(kb_buf *out, const kb_file *file, const char *comment, const kb_seckey *key)
{
	uint8_t hash[crypto_generichash_BYTES_MAX], second[crypto_sign_BYTES];
	signature_line line = {.algorithm = {'E', 'D'}};
	bound_comment bound = {0};

	memcpy(line.number, key->public.number, sizeof line.number);
	prehash(hash, file);
	crypto_sign_detached(line.signature, NULL, hash, sizeof hash, key->key);
	crypto_sign_detached(second, NULL, (const uint8_t *)&bound, bind_comment(&bound, &line, comment), key->key);
	/* Nothing covers the untrusted comment, so it is empty: no byte of it can change unnoticed. */
	kb_buf_puts(out, KB_COMMENT_PREFIX "\n");
	kb_base64_write_line(out, &line, sizeof line);
	kb_buf_printf(out, TRUSTED_PREFIX "%s\n", comment);
	kb_base64_write_line(out, second, sizeof second);
}

typedef struct {
	const char *text;
	size_t len;
} text_line;

static bool split_lines(text_line lines[4], const kb_file *file)
{
	const char *at = file->data;

	for (int i = 0; i < 4; i++) {
		size_t len = strcspn(at, "\n");
		bool ended = at[len] == '\n';

		lines[i] = (text_line){at, len - (ended && len > 0 && at[len - 1] == '\r')};
		at += len + ended;
	}
	return at == file->data + file->size;
}

kb_status kb_signature_check(const kb_file *signature, const kb_file *file, const char *comment, const kb_pubkey *key,
                             kb_error *err)
{
	uint8_t hash[crypto_generichash_BYTES_MAX], second[crypto_sign_BYTES];
	signature_line line;
	bound_comment bound = {0};
	text_line lines[4];

	KB_PASS(kb_sodium_start(err));
	if (!split_lines(lines, signature) || !kb_text_starts(lines[0].text, KB_COMMENT_PREFIX) ||
	    !kb_base64_read(&line, sizeof line, lines[1].text, lines[1].len) ||
	    !kb_text_starts(lines[2].text, TRUSTED_PREFIX) ||
	    !kb_base64_read(second, sizeof second, lines[3].text, lines[3].len))
		return kb_fail(err, KB_ESIGNATURE, "%s: is not a minisign signature", signature->path);
	if (memcmp(line.algorithm, "ED", 2) != 0)
		return kb_fail(err, KB_ESIGNATURE, "%s: is not a prehashed signature", signature->path);
	prehash(hash, file);
	if (memcmp(line.number, key->number, sizeof line.number) != 0 ||
	    crypto_sign_verify_detached(line.signature, hash, sizeof hash, key->key) != 0)
		return kb_fail(err, KB_ESIGNATURE, "%s: the signature is not key %s's for these bytes", file->path,
		               key->id);
	if (lines[2].len != strlen(TRUSTED_PREFIX) + strlen(comment) ||
	    !kb_text_starts(lines[2].text + strlen(TRUSTED_PREFIX), comment) ||
	    crypto_sign_verify_detached(second, (const uint8_t *)&bound, bind_comment(&bound, &line, comment),
	                                key->key) != 0)
		return kb_fail(err, KB_ESIGNATURE, "%s: the trusted comment is not a signed \"%s\"", signature->path,
		               comment);
	return KB_OK;
}
