#include "proof/object.h"

#include "base/error.h"
#include "base/text.h"
#include "model/paths.h"

#include <sodium.h>
#include <stdlib.h>

enum { ID_BYTES = KB_SHA1_HEX / 2 };

/* The raw id follows the name's NUL. */
typedef struct {
	const char *name;
	unsigned mode;
} entry;

struct kb_object {
	const char *id, *body;
	bool is_commit;
	entry *entries; /* a tree's, sorted by name */
	size_t count, capacity;
};

static int by_name(const void *a, const void *b)
{
	return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static kb_status parse_tree(struct kb_object *tree, size_t size, kb_error *err)
{
	for (const char *at = tree->body, *end = at + size; at < end;) {
		size_t digits = strspn(at, "01234567"), len = strlen(at);
		entry *grown;

		if (digits == 0 || digits > 6 || at[digits] != ' ' || (size_t)(end - at) < len + 1 + ID_BYTES)
			return kb_fail(err, KB_ECLAIM, "is a malformed tree");
		if ((grown = kb_array_reserve(tree->entries, &tree->capacity, tree->count + 1, sizeof *grown)) == NULL)
			return kb_fail_memory(err);
		tree->entries = grown;
		tree->entries[tree->count++] = (entry){at + digits + 1, (unsigned)strtoul(at, NULL, 8)};
		at += len + 1 + ID_BYTES;
	}
	if (tree->count > 1)
		qsort(tree->entries, tree->count, sizeof *tree->entries, by_name);
	/* Otherwise one commit could prove two different files at one path. */
	for (size_t i = 1; i < tree->count; i++)
		if (by_name(&tree->entries[i - 1], &tree->entries[i]) == 0)
			return kb_fail(err, KB_ECLAIM, "is a tree that names %s twice", tree->entries[i].name);
	return KB_OK;
}

static kb_status load_object(struct kb_object *out, const kb_file *file, kb_error *err)
{
	char id[KB_SHA1_HEX + 1];

	out->id = file->path + strlen(KB_GIT_OBJECTS);
	out->body = file->data;
	out->is_commit = kb_text_starts(out->body, "tree ");
	KB_PASS(kb_git_id(id, out->is_commit ? "commit" : "tree", file->data, file->size, err));
	if (!kb_text_equal(id, out->id))
		return kb_fail(err, KB_ECLAIM, "is not the git object that it is named after");
	if (!out->is_commit)
		return parse_tree(out, file->size, err);
	if (strspn(out->body + 5, "0123456789abcdef") != KB_SHA1_HEX || out->body[5 + KB_SHA1_HEX] != '\n')
		return kb_fail(err, KB_ECLAIM, "is a malformed commit");
	return KB_OK;
}

kb_status kb_objects_load(kb_objects *out, const kb_fileset *files, kb_error *err)
{
	size_t count;
	const kb_file *file = kb_fileset_range(&count, files, KB_GIT_OBJECTS);

	if ((out->objects = calloc(count + 1, sizeof *out->objects)) == NULL)
		return kb_fail_memory(err);
	out->count = count;
	for (size_t i = 0; i < count; i++) {
		kb_status rc = load_object(&out->objects[i], &file[i], err);

		KB_PASS(kb_within(rc, err, "%s", file[i].path));
	}
	return KB_OK;
}

static int by_id(const void *id, const void *object)
{
	return strcmp(id, ((const struct kb_object *)object)->id);
}

static kb_status find(const struct kb_object **out, const kb_objects *objects, const char *id, bool is_commit,
                      kb_error *err)
{
	*out = bsearch(id, objects->objects, objects->count, sizeof **out, by_id);
	if (*out == NULL || (*out)->is_commit != is_commit)
		return kb_fail(err, KB_ECLAIM, "the proof lacks %s %s", is_commit ? "commit" : "tree", id);
	return KB_OK;
}

kb_status kb_objects_root(char tree[KB_SHA1_HEX + 1], const kb_objects *objects, const char *commit, kb_error *err)
{
	const struct kb_object *object;

	KB_PASS(find(&object, objects, commit, true, err));
	memcpy(tree, object->body + 5, KB_SHA1_HEX);
	tree[KB_SHA1_HEX] = '\0';
	return KB_OK;
}

kb_status kb_objects_resolve(kb_tree_entry *out, const kb_objects *objects, const char *commit, const char *path,
                             kb_error *err)
{
	char parts[PATH_MAX], *rest = parts;
	entry wanted = {0};

	KB_PASS(kb_path_join(parts, "", path, err));
	KB_PASS(kb_objects_root(out->id, objects, commit, err));
	out->mode = KB_MODE_TREE;
	while ((wanted.name = strsep(&rest, "/")) != NULL) {
		const struct kb_object *tree = NULL;
		const entry *found = NULL;

		if (out->mode == KB_MODE_SUBMODULE)
			KB_PASS(kb_objects_root(out->id, objects, out->id, err));
		if (out->mode == KB_MODE_SUBMODULE || out->mode == KB_MODE_TREE)
			KB_PASS(find(&tree, objects, out->id, false, err));
		if (tree != NULL && tree->count > 0)
			found = bsearch(&wanted, tree->entries, tree->count, sizeof wanted, by_name);
		if (found == NULL)
			return kb_fail(err, KB_ECLAIM, "is not in commit %s", commit);
		/* Early git wrote 100664, which it reads as 100644. */
		out->mode = found->mode == 0100664 ? KB_MODE_FILE : found->mode;
		sodium_bin2hex(out->id, sizeof out->id, (const uint8_t *)found->name + strlen(found->name) + 1,
		               ID_BYTES);
	}
	return KB_OK;
}

void kb_objects_dispose(kb_objects *objects)
{
	for (size_t i = 0; i < objects->count; i++)
		free(objects->objects[i].entries);
	free(objects->objects);
	*objects = (kb_objects){0};
}
