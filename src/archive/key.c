#include "archive/key.h"

#include "base/error.h"
#include "base/file.h"
#include "base/output.h"
#include "base/stream.h"
#include "base/text.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEY_FILE_MAX = 16384, PASSWORD_SIZE = 1024 };

/* minisign's own cost. A key that asks for far more would only hang the command. */
#define SCRYPT_OPERATIONS UINT64_C(33554432)
#define SCRYPT_MEMORY UINT64_C(1073741824)
#define SCRYPT_EXCESS 8

typedef struct {
	char algorithm[2];
	uint8_t number[KB_KEY_NUMBER_SIZE];
	uint8_t key[crypto_sign_PUBLICKEYBYTES];
} public_file;

typedef struct __attribute__((packed)) {
	char algorithm[2], derivation[2], checksum_algorithm[2];
	uint8_t salt[crypto_pwhash_scryptsalsa208sha256_SALTBYTES];
	uint64_t operations_le, memory_le;
	struct {
		uint8_t number[KB_KEY_NUMBER_SIZE];
		uint8_t key[crypto_sign_SECRETKEYBYTES];
		uint8_t checksum[crypto_generichash_BYTES];
	} masked;
} secret_file;

_Static_assert(sizeof(public_file) == 42 && sizeof(secret_file) == 158, "minisign's sizes");

kb_status kb_sodium_start(kb_error *err)
{
	return sodium_init() < 0 ? kb_fail(err, KB_ESYSTEM, "libsodium cannot start") : KB_OK;
}

bool kb_base64_decode(void *out, size_t *got, size_t size, const char *text, size_t len, const char *blanks)
{
	/* libsodium 1.0.18 reads a byte above 127 as a slash. */
	for (size_t i = 0; i < len; i++)
		if ((unsigned char)text[i] > 127)
			return false;
	return sodium_base642bin(out, size, text, len, blanks, got, NULL, sodium_base64_VARIANT_ORIGINAL) == 0;
}

bool kb_base64_read(void *out, size_t size, const char *text, size_t len)
{
	size_t got;

	return kb_base64_decode(out, &got, size, text, len, NULL) && got == size;
}

void kb_base64_write_line(kb_buf *out, const void *data, size_t size)
{
	char text[sodium_base64_ENCODED_LEN(sizeof(secret_file), sodium_base64_VARIANT_ORIGINAL)];

	kb_buf_puts(out, sodium_bin2base64(text, sizeof text, data, size, sodium_base64_VARIANT_ORIGINAL));
	kb_buf_puts(out, "\n");
	sodium_memzero(text, sizeof text);
}

/* Decode the one line of a key file that is not its comment. */
static bool read_key_line(void *out, size_t size, const char *text)
{
	static const char blank[] = " \t\r\n";
	size_t len;

	text += strspn(text, blank);
	if (kb_text_starts(text, "untrusted"))
		text += strcspn(text, "\n");
	text += strspn(text, blank);
	len = strcspn(text, blank);
	return text[len + strspn(text + len, blank)] == '\0' && kb_base64_read(out, size, text, len);
}

static void pubkey_init(kb_pubkey *out, const uint8_t *number, const uint8_t *key)
{
	public_file file = {.algorithm = {'E', 'd'}};
	uint64_t id;

	memcpy(file.number, memcpy(out->number, number, sizeof out->number), sizeof file.number);
	memcpy(file.key, memcpy(out->key, key, sizeof out->key), sizeof file.key);
	memcpy(&id, number, sizeof id);
	snprintf(out->id, sizeof out->id, "%016" PRIX64, le64toh(id));
	sodium_bin2base64(out->base64, sizeof out->base64, (const uint8_t *)&file, sizeof file,
	                  sodium_base64_VARIANT_ORIGINAL);
}

kb_status kb_pubkey_read(kb_pubkey *out, const char *text, kb_error *err)
{
	public_file file;
	secret_file secret;
	bool is_secret;

	if (read_key_line(&file, sizeof file, text) && memcmp(file.algorithm, "Ed", 2) == 0) {
		pubkey_init(out, file.number, file.key);
		return KB_OK;
	}
	is_secret = read_key_line(&secret, sizeof secret, text);
	sodium_memzero(&secret, sizeof secret);
	return kb_fail(err, KB_EINPUT, "%s",
	               is_secret ? "is a secret key; give the public one"
	                         : "is not a minisign public key, which is 56 characters that start with RW");
}

void kb_pubkey_write(kb_buf *out, const kb_pubkey *key)
{
	kb_buf_printf(out, KB_COMMENT_PREFIX "minisign public key %s\n%s\n", key->id, key->base64);
}

kb_status kb_pubkey_parse(kb_pubkey **out, const char *base64, kb_error *err)
{
	kb_pubkey key;

	*out = NULL;
	KB_PASS(kb_pubkey_read(&key, base64, err));
	if ((*out = malloc(sizeof key)) == NULL)
		return kb_fail_memory(err);
	**out = key;
	return KB_OK;
}

kb_status kb_pubkey_load(kb_pubkey **out, const char *path, kb_error *err)
{
	kb_buf text = {0};
	kb_status rc;

	*out = NULL;
	KB_TRY(kb_text_load(&text, path, KEY_FILE_MAX, err));
	rc = kb_pubkey_parse(out, kb_buf_text(&text), err);
	rc = kb_within(rc, err, "%s", path);
done:
	kb_buf_dispose(&text);
	return rc;
}

const char *kb_pubkey_id(const kb_pubkey *key)
{
	return key->id;
}

const char *kb_pubkey_base64(const kb_pubkey *key)
{
	return key->base64;
}

void kb_pubkey_free(kb_pubkey *key)
{
	free(key);
}

/* The first half of a libsodium secret key is the seed that both halves follow from. */
static kb_status seckey_new(kb_seckey **out, const uint8_t *number, const uint8_t *seed, bool is_from_file,
                            kb_error *err)
{
	uint8_t public[crypto_sign_PUBLICKEYBYTES];

	if ((*out = sodium_malloc(sizeof **out)) == NULL)
		return kb_fail_memory(err);
	crypto_sign_seed_keypair(public, (*out)->key, seed);
	pubkey_init(&(*out)->public, number, public);
	(*out)->is_from_file = is_from_file;
	return KB_OK;
}

kb_status kb_seckey_generate(kb_seckey **out, kb_error *err)
{
	uint8_t random[KB_KEY_NUMBER_SIZE + crypto_sign_SEEDBYTES];
	kb_status rc;

	*out = NULL;
	KB_PASS(kb_sodium_start(err));
	randombytes_buf(random, sizeof random);
	rc = seckey_new(out, random, random + KB_KEY_NUMBER_SIZE, false, err);
	sodium_memzero(random, sizeof random);
	return rc;
}

static void checksum(uint8_t out[crypto_generichash_BYTES], const secret_file *file)
{
	crypto_generichash_state state;

	crypto_generichash_init(&state, NULL, 0, crypto_generichash_BYTES);
	crypto_generichash_update(&state, (const uint8_t *)file->algorithm, sizeof file->algorithm);
	crypto_generichash_update(&state, file->masked.number, sizeof file->masked.number);
	crypto_generichash_update(&state, file->masked.key, sizeof file->masked.key);
	crypto_generichash_final(&state, out, crypto_generichash_BYTES);
}

/* Encrypts and decrypts alike. */
static kb_status apply_mask(secret_file *file, kb_password_fn password, void *context, kb_error *err)
{
	uint64_t operations = le64toh(file->operations_le), memory = le64toh(file->memory_le);
	uint8_t mask[sizeof file->masked], *bytes = (uint8_t *)&file->masked;
	char secret[PASSWORD_SIZE];
	kb_status rc;

	if (operations > SCRYPT_EXCESS * SCRYPT_OPERATIONS || memory > SCRYPT_EXCESS * SCRYPT_MEMORY)
		return kb_fail(err, KB_ELIMIT, "the key asks for too much time or memory; it is probably damaged");
	if (password == NULL)
		return kb_fail(err, KB_EINPUT, "the key is encrypted, and no password was given");
	KB_TRY(password(secret, sizeof secret, context, err));
	if (crypto_pwhash_scryptsalsa208sha256(mask, sizeof mask, secret, strlen(secret), file->salt, operations,
	                                       (size_t)memory) != 0)
		KB_TRY(kb_fail(err, KB_ESYSTEM, "out of memory: an encrypted key needs %" PRIu64 " MiB", memory >> 20));
	for (size_t i = 0; i < sizeof mask; i++)
		bytes[i] ^= mask[i];
done:
	sodium_memzero(secret, sizeof secret);
	sodium_memzero(mask, sizeof mask);
	return rc;
}

static bool has_checksum(const secret_file *file)
{
	uint8_t expected[crypto_generichash_BYTES];

	checksum(expected, file);
	return sodium_memcmp(expected, file->masked.checksum, sizeof expected) == 0;
}

static bool has_matching_halves(const secret_file *file)
{
	uint8_t public[crypto_sign_PUBLICKEYBYTES], secret[crypto_sign_SECRETKEYBYTES];
	bool match;

	crypto_sign_seed_keypair(public, secret, file->masked.key);
	match = sodium_memcmp(secret, file->masked.key, sizeof secret) == 0;
	sodium_memzero(secret, sizeof secret);
	return match;
}

static kb_status no_password(char *out, size_t size, void *context, kb_error *err)
{
	(void)size, (void)context, (void)err;
	out[0] = '\0';
	return KB_OK;
}

/* rsign marks a key that has no password as encrypted. It is then either plain, or encrypted with the empty one. */
static bool opens_without_password(secret_file *file, const char *text)
{
	secret_file tried = *file;
	kb_error ignored;
	bool opens = has_matching_halves(file) ||
	             (strstr(text, "rsign ") != NULL && apply_mask(&tried, no_password, NULL, &ignored) == KB_OK &&
	              has_checksum(&tried));

	if (opens)
		*file = tried;
	sodium_memzero(&tried, sizeof tried);
	return opens;
}

static kb_status open_secret(secret_file *file, const char *text, kb_password_fn password, void *context, kb_error *err)
{
	public_file public;

	if (read_key_line(&public, sizeof public, text))
		return kb_fail(err, KB_EINPUT, "is a public key; give the secret one");
	if (!read_key_line(file, sizeof *file, text) || memcmp(file->algorithm, "Ed", 2) != 0 ||
	    memcmp(file->checksum_algorithm, "B2", 2) != 0)
		return kb_fail(err, KB_EINPUT, "is not a minisign secret key; make one with kbundle keygen");
	if (sodium_is_zero((const uint8_t *)file->derivation, sizeof file->derivation))
		return KB_OK;
	if (memcmp(file->derivation, "Sc", 2) != 0)
		return kb_fail(err, KB_EINPUT, "is encrypted in an unknown way");
	if (opens_without_password(file, text))
		return KB_OK;
	KB_PASS(apply_mask(file, password, context, err));
	return has_checksum(file) ? KB_OK : kb_fail(err, KB_EINPUT, "wrong password for this key");
}

kb_status kb_seckey_load(kb_seckey **out, const char *path, kb_password_fn password, void *context, kb_error *err)
{
	secret_file file;
	kb_buf text = {0};
	kb_status rc;

	*out = NULL;
	KB_TRY(kb_sodium_start(err));
	KB_TRY(kb_text_load(&text, path, KEY_FILE_MAX, err));
	rc = open_secret(&file, kb_buf_text(&text), password, context, err);
	if (rc == KB_OK)
		rc = seckey_new(out, file.masked.number, file.masked.key, true, err);
	/* An unencrypted key has no checksum, but its halves must agree. */
	if (rc == KB_OK && sodium_memcmp((*out)->key, file.masked.key, sizeof file.masked.key) != 0) {
		kb_seckey_free(*out);
		*out = NULL;
		rc = kb_fail(err, KB_EINPUT, "the key is damaged; restore it from a copy");
	}
	rc = kb_within(rc, err, "%s", path);
done:
	sodium_memzero(&file, sizeof file);
	kb_buf_dispose(&text);
	return rc;
}

static kb_status write_secret(kb_buf *out, const kb_seckey *key, kb_password_fn password, void *context, kb_error *err)
{
	secret_file file = {.algorithm = {'E', 'd'}, .checksum_algorithm = {'B', '2'}};
	kb_status rc = KB_OK;

	memcpy(file.masked.number, key->public.number, sizeof file.masked.number);
	memcpy(file.masked.key, key->key, sizeof file.masked.key);
	if (password != NULL) {
		memcpy(file.derivation, "Sc", sizeof file.derivation);
		randombytes_buf(file.salt, sizeof file.salt);
		file.operations_le = htole64(SCRYPT_OPERATIONS);
		file.memory_le = htole64(SCRYPT_MEMORY);
		checksum(file.masked.checksum, &file);
		KB_TRY(apply_mask(&file, password, context, err));
	}
	kb_buf_printf(out, KB_COMMENT_PREFIX "minisign %s secret key\n", password != NULL ? "encrypted" : "plain");
	kb_base64_write_line(out, &file, sizeof file);
done:
	sodium_memzero(&file, sizeof file);
	return rc;
}

static kb_status stage_key_file(kb_output *output, const char *path, mode_t mode, const kb_buf *text, kb_error *err)
{
	kb_status rc;

	KB_PASS(kb_buf_check(text, err));
	KB_PASS(kb_output_file(output, path, mode, err));
	rc = kb_fd_write(output->fd, text->data, text->len, err);
	return kb_within(rc, err, "%s", path);
}

kb_status kb_seckey_save(const kb_seckey *key, const char *secret_path, const char *public_path, bool replace,
                         kb_password_fn password, void *context, kb_error *err)
{
	kb_output secret = KB_OUTPUT_INIT, public = KB_OUTPUT_INIT;
	kb_buf secret_text = {0}, public_text = {0};
	const char *taken = kb_path_exists(secret_path) ? secret_path : public_path;
	kb_status rc;

	if (kb_text_equal(secret_path, public_path))
		return kb_fail(err, KB_EINPUT, "%s: the two keys need two files", secret_path);
	if (!replace && kb_path_exists(taken))
		return kb_fail(err, KB_EINPUT, "%s: exists already; choose another name, or replace it with -f", taken);
	kb_pubkey_write(&public_text, &key->public);
	KB_TRY(write_secret(&secret_text, key, password, context, err));
	KB_TRY(stage_key_file(&secret, secret_path, 0600, &secret_text, err));
	KB_TRY(stage_key_file(&public, public_path, 0666, &public_text, err));
	/* The public key goes first, so that a failure never costs an old secret key. */
	KB_TRY(kb_output_commit(&public, replace, err));
	if ((rc = kb_output_commit(&secret, replace, err)) != KB_OK)
		unlink(public_path);
done:
	kb_output_dispose(&secret);
	kb_output_dispose(&public);
	kb_buf_dispose(&secret_text);
	kb_buf_dispose(&public_text);
	return rc;
}

const kb_pubkey *kb_seckey_public(const kb_seckey *key)
{
	return &key->public;
}

void kb_seckey_free(kb_seckey *key)
{
	sodium_free(key);
}
