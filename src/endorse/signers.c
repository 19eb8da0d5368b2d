#include "endorse/signers.h"

#include "base/error.h"
#include "base/text.h"
#include "endorse/ssh_key.h"
#include "endorse/ssh_signature.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#define BLANKS " \t"

/* Cut off the text up to the first of `ends` that is outside quotes. */
static char *take_field(char **rest, const char *ends)
{
	char *start = *rest + strspn(*rest, ends), *at = start;

	for (bool is_quoted = false; *at != '\0' && (is_quoted || strchr(ends, *at) == NULL); at++)
		is_quoted ^= *at == '"';
	*rest = at + (*at != '\0');
	*at = '\0';
	return start;
}

static char *unquoted(char *text)
{
	size_t len = strlen(text);

	if (len < 2 || text[0] != '"' || text[len - 1] != '"')
		return text;
	text[len - 1] = '\0';
	return text + 1;
}

/* Whether the two fields are a key's type and the base64 of a key of that type. */
static bool read_key(kb_wire *out, const char *type, const char *base64, kb_arena *arena)
{
	kb_buf bytes = {0};
	bool is_key = kb_wire_decode(&bytes, base64, strlen(base64));
	kb_wire rest = kb_wire_of(&bytes);
	uint8_t *kept;

	is_key = is_key && kb_wire_is(kb_wire_string(&rest), type) && rest.len > 0;
	/* Every key is a series of strings, so this notices one that was cut. */
	while (rest.len > 0)
		kb_wire_string(&rest);
	is_key = is_key && !rest.failed && (kept = kb_arena_alloc(arena, bytes.len, 1)) != NULL;
	if (is_key)
		*out = (kb_wire){memcpy(kept, bytes.data, bytes.len), bytes.len, false};
	kb_buf_dispose(&bytes);
	return is_key;
}

/* A list such as "git,kb*,!file". Only * and ? are special in SSH's patterns. */
static bool allows_kbundle(char *patterns)
{
	bool allows = false;

	for (const char *pattern; (pattern = strsep(&patterns, ",")) != NULL;) {
		bool denies = pattern[0] == '!';

		if (strchr(pattern, '[') != NULL || fnmatch(pattern + denies, KB_SSH_NAMESPACE, FNM_NOESCAPE) != 0)
			continue;
		if (denies)
			return false;
		allows = true;
	}
	return allows;
}

/* YYYYMMDD, with HHMM or HHMMSS or neither, in local time unless Z or UTC follows. */
static bool read_time(time_t *out, const char *text)
{
	size_t digits = strspn(text, "0123456789");
	const char *format = digits == 8 ? "%Y%m%d" : digits == 12 ? "%Y%m%d%H%M" : "%Y%m%d%H%M%S";
	struct tm parts = {.tm_isdst = -1};
	const char *zone = digits == 8 || digits == 12 || digits == 14 ? strptime(text, format, &parts) : NULL;

	if (zone == NULL || (zone[0] != '\0' && strcasecmp(zone, "Z") != 0 && strcasecmp(zone, "UTC") != 0))
		return false;
	*out = zone[0] != '\0' ? timegm(&parts) : mktime(&parts);
	return *out > 0;
}

/* An option that is not understood might be a restriction, so it is refused. */
static kb_status read_options(kb_signer *out, char *options, kb_error *err)
{
	while (*options != '\0') {
		char *value = take_field(&options, ",");
		const char *name = strsep(&value, "=");
		time_t *limit = strcasecmp(name, "valid-after") == 0    ? &out->after
		                : strcasecmp(name, "valid-before") == 0 ? &out->before
		                                                        : NULL;

		if (value == NULL && strcasecmp(name, "cert-authority") == 0)
			out->is_authority = true;
		else if (value != NULL && strcasecmp(name, "namespaces") == 0)
			out->is_for_other_uses |= !allows_kbundle(unquoted(value));
		else if (value == NULL || limit == NULL)
			return kb_fail(err, KB_EINPUT, "\"%s\" is not an option of an allowed_signers file", name);
		else if (*limit != 0 || !read_time(limit, unquoted(value)))
			return kb_fail(err, KB_EINPUT, "%s takes one date, such as \"20270131\"", name);
	}
	return KB_OK;
}

/* [PRINCIPALS [OPTIONS]] TYPE BASE64 [COMMENT] */
static kb_status read_line(kb_signers *out, char *line, kb_arena *arena, kb_error *err)
{
	kb_signer signer = {0};
	char *fields[4];
	size_t type = 0;

	for (size_t i = 0; i < KB_COUNT(fields); i++)
		fields[i] = take_field(&line, BLANKS);
	if (fields[0][0] == '\0' || fields[0][0] == '#')
		return KB_OK;
	while (type + 1 < KB_COUNT(fields) && !read_key(&signer.key, fields[type], fields[type + 1], arena))
		type++;
	KB_PASS(kb_arena_check(arena, err));
	if (type + 1 == KB_COUNT(fields))
		return kb_fail(err, KB_EINPUT, "is not a whole SSH public key, such as \"ssh-ed25519 AAAA...\"");
	/* In a known_hosts file such a line means the opposite of trust. */
	if (fields[0][0] == '@')
		return kb_fail(err, KB_EINPUT, "%s has no meaning in a list of signers", fields[0]);
	/* Without principals the options would pass for a name, and restrict nothing. */
	if (type == 1 && (strchr(fields[0], '=') != NULL || strcasecmp(fields[0], "cert-authority") == 0))
		KB_PASS(read_options(&signer, fields[0], err));
	else if (type > 0)
		signer.name = kb_arena_copy(arena, unquoted(fields[0]));
	if (type == 2)
		KB_PASS(read_options(&signer, fields[1], err));
	KB_PUSH(arena, out, signer);
	return kb_arena_check(arena, err);
}

/* If `text` is a JSON list of objects, write the "key" of each on a line. Otherwise copy it. */
static void take_lines(kb_buf *out, const char *text)
{
	json_t *list = json_loads(text, 0, NULL);

	kb_buf_puts(out, json_is_array(list) ? "" : text);
	for (size_t i = 0; i < json_array_size(list); i++)
		kb_buf_printf(out, "%s\n",
		              kb_text_or(json_string_value(json_object_get(json_array_get(list, i), "key")), ""));
	json_decref(list);
}

kb_status kb_signers_parse(kb_signers *out, const char *text, kb_arena *arena, kb_error *err)
{
	kb_buf lines = {0};
	size_t number = 0;
	kb_status rc;

	take_lines(&lines, text);
	KB_TRY(kb_buf_check(&lines, err));
	for (char *rest = lines.data, *line; (line = strsep(&rest, "\n")) != NULL;) {
		rc = read_line(out, line, arena, err);
		number++;
		KB_TRY(kb_within(rc, err, "line %zu", number));
	}
	if (out->count == 0)
		rc = kb_fail(err, KB_EINPUT, "holds no SSH public key");
done:
	kb_buf_dispose(&lines);
	return rc;
}

static const char *objection(const kb_signer *signer, time_t now)
{
	if (signer->is_authority)
		return "is listed only as a certificate authority";
	if (signer->is_for_other_uses)
		return "is not allowed for the namespace \"" KB_SSH_NAMESPACE "\"";
	if (now < signer->after)
		return "is not valid yet";
	return signer->before != 0 && now > signer->before ? "has expired" : NULL;
}

kb_status kb_signers_find(const kb_signer **out, const kb_signers *signers, kb_wire key, time_t now, kb_error *err)
{
	const char *why = "is not among the keys that you gave";
	char fingerprint[KB_SSH_FINGERPRINT_SIZE];

	KB_EACH (signer, *signers) {
		*out = signer;
		if (kb_wire_equal(signer->key, key) && (why = objection(signer, now)) == NULL)
			return KB_OK;
	}
	return kb_fail(err, KB_ETRUST, "its key %s %s", kb_ssh_fingerprint(fingerprint, key), why);
}
