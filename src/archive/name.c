#include "archive/name.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

static const char *character_fault(const char *path)
{
	bool ascii = true, composed;
	char *normal;

	for (const char *at = path; *at != '\0';) {
		int32_t c;
		utf8proc_ssize_t used = utf8proc_iterate((const uint8_t *)at, -1, &c);

		if (used <= 0)
			return "is not UTF-8";
		if (c < 0x20 || (c >= 0x7f && c <= 0x9f))
			return "holds a control character";
		if (c == '\\' || c == '%')
			return c == '%' ? "holds a percent sign" : "holds a backslash";
		ascii &= c < 0x80;
		at += used;
	}
	if (ascii)
		return NULL;
	normal = (char *)utf8proc_NFC((const uint8_t *)path);
	composed = normal != NULL && kb_text_equal(normal, path);
	free(normal);
	return composed ? NULL : "is not in composed Unicode form (NFC)";
}

const char *kb_name_compose(char out[PATH_MAX], const char *path)
{
	char *normal = (char *)utf8proc_NFC((const uint8_t *)path);

	snprintf(out, PATH_MAX, "%s", normal != NULL ? normal : path);
	free(normal);
	return out;
}

static const char *component_fault(const char *path)
{
	for (;;) {
		size_t len = strcspn(path, "/");

		if (len <= 2 && strspn(path, ".") == len)
			return "is not a plain relative path";
		if (len > NAME_MAX)
			return "has a part longer than 255 bytes";
		if (len == 4 && strncasecmp(path, ".git", len) == 0)
			return "holds .git";
		if (path[len] == '\0')
			return NULL;
		path += len + 1;
	}
}

kb_status kb_name_check(const char *path, kb_error *err)
{
	const char *fault = character_fault(path);

	if (fault == NULL)
		fault = component_fault(path);
	if (fault != NULL)
		return kb_fail(err, KB_EINPUT, "%s: the name %s, which a bundle does not allow", path, fault);
	if (strlen(path) > KB_NAME_MAX)
		return kb_fail(err, KB_ELIMIT, "%s: the name is longer than %d bytes", path, KB_NAME_MAX);
	return KB_OK;
}

typedef struct {
	const char *path;
	char *folded;
} spelling;

/* The separator sorts first, so that whatever shares a folder is adjacent. */
static int by_folded(const void *left, const void *right)
{
	const char *a = ((const spelling *)left)->folded, *b = ((const spelling *)right)->folded;

	for (; *a != '\0' && *a == *b; a++)
		b++;
	return (*a == '/' ? 1 : (unsigned char)*a) - (*b == '/' ? 1 : (unsigned char)*b);
}

/* How many leading parts two paths share. `*whole` says that one has no other part. */
static size_t shared_parts(bool *whole, const char *a, const char *b)
{
	*whole = false;
	for (size_t count = 0;; count++) {
		size_t len = strcspn(a, "/");

		if (len != strcspn(b, "/") || strncmp(a, b, len) != 0)
			return count;
		if (a[len] == '\0' || b[len] == '\0') {
			*whole = true;
			return count + 1;
		}
		a += len + 1;
		b += len + 1;
	}
}

static kb_status check_pair(const spelling *a, const spelling *b, kb_error *err)
{
	bool whole;
	size_t folded = shared_parts(&whole, a->folded, b->folded);

	if (shared_parts(&whole, a->path, b->path) != folded)
		return kb_fail(err, KB_EINPUT, "%s and %s: the names differ only by case", a->path, b->path);
	if (kb_text_equal(a->path, b->path))
		return kb_fail(err, KB_EINPUT, "%s: is there twice", a->path);
	if (whole)
		return kb_fail(err, KB_EINPUT, "%s: is both a file and a folder", a->path);
	return KB_OK;
}

/* NULL without memory. */
static char *fold_case(const char *path)
{
	const utf8proc_option_t fold = UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD;
	char *out = strdup(path), *at = out;

	for (; at != NULL && *at != '\0' && (unsigned char)*at < 0x80; at++)
		if (*at >= 'A' && *at <= 'Z')
			*at += 'a' - 'A';
	if (at == NULL || *at == '\0')
		return out;
	free(out);
	return utf8proc_map((const uint8_t *)path, 0, (uint8_t **)&out, fold) >= 0 ? out : NULL;
}

kb_status kb_names_check_distinct(const kb_list *paths, kb_error *err)
{
	spelling *all = calloc(paths->count + 1, sizeof *all);
	kb_status rc;

	if (all == NULL)
		return kb_fail_memory(err);
	KB_TRY(kb_list_check(paths, err));
	for (size_t i = 0; i < paths->count; i++) {
		all[i].path = paths->items[i];
		if ((all[i].folded = fold_case(all[i].path)) == NULL)
			KB_TRY(kb_fail_memory(err));
	}
	qsort(all, paths->count, sizeof *all, by_folded);
	for (size_t i = 1; i < paths->count; i++)
		KB_TRY(check_pair(&all[i - 1], &all[i], err));
done:
	for (size_t i = 0; i < paths->count; i++)
		free(all[i].folded);
	free(all);
	return rc;
}

bool kb_name_is_ignored(const char *path)
{
	const char *name = kb_path_name(path);

	return kb_text_equal(name, ".DS_Store") || kb_text_starts(name, "._");
}

bool kb_name_is_of_windows(const char *path)
{
	const char *name = kb_path_name(path);

	return strcasecmp(name, "Thumbs.db") == 0 || strcasecmp(name, "desktop.ini") == 0 ||
	       kb_text_ends(name, ":Zone.Identifier");
}

kb_status kb_bundle_name_check(const char *name, kb_error *err)
{
	if (name[0] == '.' || name[0] == '-' || strchr(name, '/') != NULL || strlen(name) > KB_BUNDLE_NAME_MAX)
		return kb_fail(err, KB_EINPUT, "name: \"%s\" must be at most %d bytes, with no / and no leading . or -",
		               name, KB_BUNDLE_NAME_MAX);
	return kb_name_check(name, err);
}
