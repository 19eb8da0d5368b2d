#include "checkout/pattern.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Copy the first part of a path and return the rest. */
static const char *split(char first[NAME_MAX + 1], const char *path)
{
	size_t len = strcspn(path, "/");

	snprintf(first, NAME_MAX + 1, "%.*s", (int)len, path);
	return path + len + (path[len] == '/');
}

unsigned kb_pattern_match(const char *pattern, const char *path)
{
	char glob[NAME_MAX + 1], name[NAME_MAX + 1];
	const char *pattern_rest = split(glob, pattern), *path_rest = split(name, path);

	if (pattern[0] == '\0')
		return KB_MATCH_WITHIN;
	if (path[0] == '\0')
		return KB_MATCH_BELOW;
	if (strcmp(glob, "**") == 0)
		return kb_pattern_match(pattern_rest, path) |
		       (name[0] == '.' ? 0 : kb_pattern_match(pattern, path_rest));
	/* A name with brackets in it matches itself too. */
	if (strcmp(glob, name) != 0 && fnmatch(glob, name, FNM_PERIOD) != 0)
		return 0;
	return kb_pattern_match(pattern_rest, path_rest);
}
