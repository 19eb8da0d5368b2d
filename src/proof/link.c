#include "proof/link.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>

bool kb_link_follow(char out[PATH_MAX], const char *path, const char *target, const char *rest)
{
	char folder[PATH_MAX], joined[2 * PATH_MAX];
	const char *names = target;

	while (kb_text_starts(names, "../") || kb_text_starts(names, "./"))
		names += strcspn(names, "/") + 1;
	if (target[0] == '\0' || strstr(names, "/../") != NULL || kb_text_ends(names, "/.."))
		return false;
	snprintf(joined, sizeof joined, "%s/%s", target, rest != NULL ? rest : "");
	return kb_path_resolve(out, kb_path_parent(folder, path), joined);
}
