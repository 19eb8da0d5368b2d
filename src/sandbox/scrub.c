#include "sandbox/scrub.h"

#include "base/text.h"
#include "model/paths.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { UUID_LEN = 36 };

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || (c & 0x80) != 0;
}

/* A path must end where a name does, and a word must begin so too. */
static void replace_whole(kb_buf *text, const char *from, const char *to)
{
	const char *start = kb_buf_text(text), *at = start, *end = start + text->len, *match;
	kb_buf result = {.failed = text->failed};
	size_t len = strlen(from);

	while (len > 0 && (match = memmem(at, (size_t)(end - at), from, len)) != NULL) {
		bool whole = !is_word_character(match[len]) &&
		             (from[0] == '/' || match == start || !is_word_character(match[-1]));

		kb_buf_add(&result, at, (size_t)(match - at));
		kb_buf_puts(&result, whole ? to : from);
		at = match + len;
	}
	kb_buf_add(&result, at, (size_t)(end - at));
	kb_buf_dispose(text);
	*text = result;
}

static bool starts_with_uuid(const char *text)
{
	for (size_t i = 0; i < UUID_LEN; i++)
		if (i == 8 || i == 13 || i == 18 || i == 23 ? text[i] != '-' : !isxdigit((unsigned char)text[i]))
			return false;
	return true;
}

/* Any, since a program may list the other GPUs too, and with or without "GPU-". */
static void replace_uuids(kb_buf *text)
{
	static const char stand_in[] = "(uuid)";
	size_t kept = 0;

	for (size_t at = 0; at < text->len;)
		if (starts_with_uuid(text->data + at)) {
			memcpy(text->data + kept, stand_in, sizeof stand_in - 1);
			kept += sizeof stand_in - 1;
			at += UUID_LEN;
		} else {
			text->data[kept++] = text->data[at++];
		}
	kb_buf_truncate(text, kept);
}

void kb_scrub_paths(kb_buf *text, const kb_sandbox *sandbox)
{
	char home[PATH_MAX];

	kb_buf_replace(text, sandbox->work, KB_SANDBOX_ROOT);
	kb_buf_replace(text, sandbox->scratch, "(scratch)");
	for (size_t i = 0; i + 1 < sandbox->renamed.count; i += 2)
		replace_whole(text, sandbox->renamed.items[i], sandbox->renamed.items[i + 1]);
	if (kb_home_find(home))
		replace_whole(text, home, "~");
	replace_uuids(text);
}

/* Shorter and commoner names tell nothing, and stand in many messages. */
static void replace_name(kb_buf *text, const char *name, const char *stand_in)
{
	if (name != NULL && strlen(name) >= 3 && !kb_text_equal(name, "root") && !kb_text_equal(name, "user") &&
	    !kb_text_equal(name, "localhost") && !kb_text_equal(name, "kbundle"))
		replace_whole(text, name, stand_in);
}

void kb_scrub_prose(kb_buf *text, const kb_sandbox *sandbox)
{
	struct passwd entry, *account = NULL;
	struct utsname system = {0};
	char strings[4096];

	kb_scrub_paths(text, sandbox);
	uname(&system);
	replace_name(text, system.nodename, "(host)");
	system.nodename[strcspn(system.nodename, ".")] = '\0';
	replace_name(text, system.nodename, "(host)");
	if (getpwuid_r(getuid(), &entry, strings, sizeof strings, &account) == 0 && account != NULL) {
		if (account->pw_gecos != NULL)
			account->pw_gecos[strcspn(account->pw_gecos, ",")] = '\0';
		replace_name(text, account->pw_gecos, "(user)");
		replace_name(text, account->pw_name, "(user)");
	}
	replace_name(text, getenv("USER"), "(user)");
}

bool kb_text_names_home(const kb_buf *text)
{
	char home[PATH_MAX + 1];

	if (!kb_home_find(home))
		return false;
	/* With a slash at its end, so that it matches no longer name. */
	memcpy(home + strlen(home), "/", 2);
	return memmem(kb_buf_text(text), text->len, home, strlen(home)) != NULL;
}
