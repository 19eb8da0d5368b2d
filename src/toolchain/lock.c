#include "toolchain/lock.h"

#include "base/digest.h"
#include "base/index.h"
#include "base/json.h"
#include "sandbox/tools.h"

#include <stdlib.h>

#define RECORD_MAX (256 * KB_MIB)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* The last name of the address that the author used, which may be a private mirror's, with a token in it. */
static const char *channel_of(const json_t *record, kb_arena *arena)
{
	const char *subdir = kb_arena_printf(arena, "/%s", kb_json_text(record, "subdir")), *label;
	kb_buf address = {0};

	kb_buf_puts(&address, kb_json_text_or(record, "channel", "schannel"));
	while (kb_text_ends(kb_buf_text(&address), "/"))
		kb_buf_truncate(&address, address.len - 1);
	if (kb_text_ends(kb_buf_text(&address), subdir))
		kb_buf_truncate(&address, address.len - strlen(subdir));
	if ((label = strstr(kb_buf_text(&address), "/label/")) != NULL)
		kb_buf_truncate(&address, (size_t)(label - address.data));
	label = kb_text_or(kb_arena_take(arena, &address), "");
	/* What is left of an address with no path is its host, and of a folder's its name. */
	if (label[0] == '\0' || label[0] == '/' || kb_text_starts(label, "file:") ||
	    strpbrk(kb_path_name(label), ".:@") != NULL ||
	    (strstr(label, "://") != NULL && kb_path_name(label) == strstr(label, "://") + strlen("://")))
		return "unknown";
	return kb_path_name(label);
}

static kb_status add_conda_package(kb_lock *lock, kb_index *names, const char *path, kb_arena *arena, kb_error *err)
{
	json_t *record = json_load_file(path, 0, NULL);
	const char *file = kb_path_name(kb_json_text_or(record, "fn", "url")),
	           *name = kb_conda_name_of(file, arena).name;
	kb_status rc = KB_OK;

	if (name[0] != '\0' && !kb_index_has(names, name) && (rc = kb_index_set(names, name, 0, err)) == KB_OK)
		KB_PUSH(arena, &lock->conda,
		        (kb_conda_package){channel_of(record, arena),
		                           kb_arena_copy(arena, kb_text_or(kb_json_text(record, "subdir"), "noarch")),
		                           kb_arena_copy(arena, file),
		                           kb_arena_copy(arena, kb_text_or(kb_json_text(record, "sha256"), NULL))});
	json_decref(record);
	return rc;
}

kb_status kb_lock_add_conda(kb_lock *lock, const char *prefix, kb_arena *arena, kb_error *err)
{
	kb_index names = {0};
	kb_status rc = KB_OK;
	glob_t found;

	kb_glob_below(&found, prefix, "conda-meta/*.json");
	KB_EACH (package, lock->conda)
		KB_TRY(kb_index_set(&names, kb_conda_name_of(package->file, arena).name, 0, err));
	for (size_t i = 0; i < found.gl_pathc; i++)
		KB_TRY(add_conda_package(lock, &names, found.gl_pathv[i], arena, err));
done:
	globfree(&found);
	kb_index_dispose(&names);
	return rc;
}

static const char *slug_of(const char *text, size_t len, kb_arena *arena)
{
	char slug[200];

	return kb_arena_copy(arena,
	                     kb_text_slug(slug, sizeof slug, kb_arena_printf(arena, "%.*s", (int)len, text), ""));
}

static const char *read_part(const char *folder, const char *name, kb_arena *arena)
{
	kb_buf text = {0};
	kb_error ignored;

	kb_file_read_beneath(&text, folder, name, RECORD_MAX, &ignored);
	kb_buf_replace(&text, "\r", "");
	return kb_text_or(kb_arena_take(arena, &text), "");
}

/* Left out is what the installer wrote: bytecode, its own notes, and scripts, whose first line holds the folder. */
static kb_status digest_files(const char **out, const char *record, kb_arena *arena, kb_error *err)
{
	char digest[KB_SHA256_HEX + 1];
	kb_buf joined = {0};
	kb_list lines = {0};
	kb_status rc;

	for (size_t len; *record != '\0'; record += len + (record[len] != '\0')) {
		const char *sum = memmem(record, len = strcspn(record, "\n"), ",sha256=", strlen(",sha256="));

		if (sum != NULL && !kb_text_starts(record, "../") && !kb_text_starts(record, "bin/") &&
		    memmem(record, len, ".dist-info/", strlen(".dist-info/")) == NULL &&
		    memmem(record, len, ".pyc,", strlen(".pyc,")) == NULL)
			kb_list_printf(&lines, "%.*s\n", (int)(sum + 1 + strcspn(sum + 1, ",\n") - record), record);
	}
	kb_list_sort(&lines);
	for (size_t i = 0; i < lines.count; i++)
		kb_buf_puts(&joined, lines.items[i]);
	joined.failed |= lines.failed;
	KB_TRY(kb_buf_check(&joined, err));
	KB_TRY(kb_sha256(digest, kb_buf_text(&joined), joined.len, err));
	*out = lines.count > 0 ? kb_arena_copy(arena, digest) : NULL;
done:
	kb_list_dispose(&lines);
	kb_buf_dispose(&joined);
	return rc;
}

/* Each is "NAME", or "NAME[EXTRA,...]" as it was asked for. */
static void add_requirements(kb_texts *queue, const char *metadata, const char *extras, kb_arena *arena)
{
	static const char field[] = "\nRequires-Dist:";
	const char *end = strstr(metadata, "\n\n");

	for (const char *at = metadata; (at = strstr(at, field)) != NULL && (end == NULL || at < end);) {
		const char *line, *extra, *after;

		at += strlen(field) + strspn(at + strlen(field), " ");
		line = kb_arena_printf(arena, "%.*s", (int)strcspn(at, "\n"), at);
		after = line + strspn(line, NAME_CHARACTERS);
		if ((extra = strstr(line, "extra ==")) != NULL && *(extra += strcspn(extra, "'\"")) != '\0' &&
		    strstr(extras, kb_arena_printf(arena, "%.*s", (int)strcspn(extra + 1, "'\""), extra + 1)) == NULL)
			continue;
		line = kb_arena_printf(arena, "%s%.*s", slug_of(line, (size_t)(after - line), arena),
		                       *after == '[' ? (int)strcspn(after, "]") : 0, after);
		if (!kb_texts_have(queue, line))
			KB_PUSH(arena, queue, line);
	}
}

static kb_pairs find_distributions(const kb_texts *folders, kb_arena *arena)
{
	kb_pairs places = {0};

	KB_EACH (folder, *folders) {
		glob_t found;

		kb_glob_below(&found, *folder, "*-*.dist-info");
		for (size_t i = 0; i < found.gl_pathc; i++) {
			const char *entry = kb_path_name(found.gl_pathv[i]),
			           *name = slug_of(entry, strcspn(entry, "-"), arena);

			if (kb_pairs_find(&places, name) == NULL)
				kb_pairs_set(&places, arena, name, kb_arena_copy(arena, found.gl_pathv[i]));
		}
		globfree(&found);
	}
	return places;
}

kb_status kb_lock_add_python(kb_lock *lock, const kb_texts *folders, const kb_texts *names, kb_arena *arena,
                             kb_error *err)
{
	kb_arena scratch = {0};
	kb_pairs places = find_distributions(folders, &scratch);
	kb_texts queue = {0}, added = {0};
	kb_status rc = KB_OK;

	for (size_t i = 0; i < (names != NULL ? names->count : places.count); i++)
		KB_PUSH(&scratch, &queue,
		        names != NULL ? slug_of(names->items[i], strlen(names->items[i]), &scratch)
		                      : places.items[i].name);
	for (size_t i = 0; i < queue.count; i++) {
		const char *asked = queue.items[i],
		           *name = kb_arena_printf(&scratch, "%.*s", (int)strcspn(asked, "["), asked),
		           *place = kb_pairs_find(&places, name), *version;
		kb_python_package one = {0};

		if (place == NULL)
			continue;
		add_requirements(&queue, read_part(place, "METADATA", &scratch), asked + strlen(name), &scratch);
		if (kb_texts_have(&added, name) || kb_text_starts(read_part(place, "INSTALLER", &scratch), "conda"))
			continue;
		version = strchr(kb_path_name(place), '-') + 1;
		one.name = kb_arena_copy(arena, name);
		one.version = kb_arena_clip(
		        arena,
		        kb_arena_printf(&scratch, "%.*s", (int)(strlen(version) - strlen(".dist-info")), version), 100);
		KB_TRY(digest_files(&one.files, read_part(place, "RECORD", &scratch), arena, err));
		KB_PUSH(&scratch, &added, name);
		if (one.version != NULL)
			KB_PUSH(arena, &lock->python, one);
	}
	rc = kb_arena_check(&scratch, err);
done:
	kb_arena_dispose(&scratch);
	return rc;
}

kb_status kb_lock_record(kb_result *result, const kb_sandbox *sandbox, const kb_python *python, kb_error *err)
{
	const char *compiler = kb_text_or(kb_pairs_find(&result->toolchain, "cc"), "");
	bool uses_python = result->software.python != NULL || result->packages.count > 0;
	kb_arena *arena = &result->arena;
	kb_texts names = {0};

	result->lock = (kb_lock){0};
	if (sandbox->env[0] != '\0')
		KB_PASS(kb_lock_add_conda(&result->lock, sandbox->env, arena, err));
	for (size_t i = 0; i < sandbox->compiler_prefixes.count; i++)
		if (!kb_text_equal(sandbox->compiler_prefixes.items[i], sandbox->env) &&
		    (strstr(compiler, "conda") != NULL || kb_pairs_find(&result->toolchain, "nvcc") != NULL ||
		     kb_pairs_find(&result->toolchain, "cmake") != NULL))
			KB_PASS(kb_lock_add_conda(&result->lock, sandbox->compiler_prefixes.items[i], arena, err));
	if (!uses_python)
		return kb_arena_check(arena, err);
	KB_EACH (prefix, python->prefixes)
		if (!kb_text_equal(*prefix, sandbox->env) &&
		    (prefix == python->prefixes.items || !kb_text_equal(*prefix, prefix[-1])))
			KB_PASS(kb_lock_add_conda(&result->lock, *prefix, arena, err));
	KB_EACH (package, result->packages)
		KB_PUSH(arena, &names, package->name);
	if (result->software.pytorch != NULL)
		KB_PUSH(arena, &names, "torch");
	/* PyTorch starts it to compile an extension, and never imports it. */
	if (result->software.pytorch != NULL && result->code.count > 0)
		KB_PUSH(arena, &names, "ninja");
	KB_PASS(kb_lock_add_python(&result->lock, &python->package_folders, &names, arena, err));
	return kb_arena_check(arena, err);
}
