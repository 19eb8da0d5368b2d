#include "model/lock.h"

#include "base/text.h"

static const kb_field conda_fields[] = {
        KB_FIELD(kb_conda_package, channel, "channel", .required = true),
        KB_FIELD(kb_conda_package, subdir, "subdir", .required = true),
        KB_FIELD(kb_conda_package, file, "file", .required = true),
        KB_FIELD(kb_conda_package, sha256, "sha256"),
        {0},
};

static const kb_field distribution_fields[] = {
        KB_FIELD(kb_python_package, name, "name", .required = true),
        KB_FIELD(kb_python_package, version, "version", .required = true),
        KB_FIELD(kb_python_package, files, "files"),
        {0},
};

const kb_field kb_lock_fields[] = {
        KB_OBJECTS(kb_lock, conda, conda_fields, "conda"),
        KB_OBJECTS(kb_lock, python, distribution_fields, "python"),
        {0},
};

kb_conda_name kb_conda_name_of(const char *file, kb_arena *arena)
{
	size_t ending = kb_text_ends(file, ".conda")     ? strlen(".conda")
	                : kb_text_ends(file, ".tar.bz2") ? strlen(".tar.bz2")
	                                                 : 0;
	const char *build = strrchr(file, '-'), *version = build;

	while (version != NULL && version > file && *--version != '-')
		continue;
	if (ending == 0 || version == NULL || version == file)
		return (kb_conda_name){"", "", ""};
	return (kb_conda_name){kb_arena_printf(arena, "%.*s", (int)(version - file), file),
	                       kb_arena_printf(arena, "%.*s", (int)(build - version - 1), version + 1),
	                       kb_arena_printf(arena, "%.*s", (int)(strlen(build + 1) - ending), build + 1)};
}
