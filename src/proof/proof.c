#include "proof/proof.h"

#include "archive/name.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "checkout/lfs.h"
#include "proof/link.h"
#include "proof/object.h"

#include <stdio.h>
#include <string.h>

const kb_field kb_digest_fields[] = {
        {.key = "path", .type = KB_FIELD_TEXT, .required = true},
        {.key = "sha256", .type = KB_FIELD_TEXT, .required = true},
        {0},
};

const kb_field kb_pin_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        {.key = "algorithm", .type = KB_FIELD_TEXT, .required = true},
        {.key = "commit", .type = KB_FIELD_TEXT},
        {.key = "url", .type = KB_FIELD_TEXT},
        {.key = "unproven", .type = KB_FIELD_TEXTS, .fallback = "[]"},
        {.key = "references", .type = KB_FIELD_OBJECTS, .fields = kb_digest_fields},
        {.key = "links", .type = KB_FIELD_OBJECT},
        {.key = "lfs", .type = KB_FIELD_TEXTS},
        {0},
};

typedef struct {
	const kb_fileset *files;
	kb_objects objects;
	json_t *pins;                                       /* by name */
	json_t *unproven, *executable, *referenced, *large; /* sets of bundle paths */
} prover;

static kb_status add_paths(json_t *set, const prover *self, const char *folder, const json_t *paths, kb_error *err)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < json_array_size(paths); i++) {
		KB_PASS(kb_path_join(path, folder, kb_json_item(paths, i), err));
		if (kb_fileset_find(self->files, path) == NULL &&
		    (set != self->executable || json_object_get(self->referenced, path) == NULL))
			return kb_fail(err, KB_ECLAIM, "%s: is named in bundle.json, but is not in the bundle", path);
		KB_PASS(kb_json_set(set, path, json_true(), err));
	}
	return KB_OK;
}

/* These paths will be written to disk if a clone supplies them, so they are held to the rules for members. */
static kb_status add_references(prover *self, const json_t *pin, const char *folder, kb_error *err)
{
	char path[PATH_MAX];
	json_t *reference;
	size_t i;

	json_array_foreach (json_object_get(pin, "references"), i, reference) {
		KB_PASS(kb_path_join(path, folder, kb_json_text(reference, "path"), err));
		KB_PASS(kb_error_blame(kb_name_check(path, err), KB_ECLAIM, err));
		if (!kb_text_is_hex(kb_json_text(pin, "commit"), KB_SHA1_HEX) ||
		    !kb_text_is_hex(kb_json_text(reference, "sha256"), KB_SHA256_HEX))
			return kb_fail(err, KB_ECLAIM, "%s: a reference needs a commit and a SHA-256", path);
		if (kb_fileset_find(self->files, path) != NULL || json_object_get(self->referenced, path) != NULL)
			return kb_fail(err, KB_ECLAIM, "%s: is referred to twice, or is in the bundle as well", path);
		KB_PASS(kb_json_set(self->referenced, path, json_true(), err));
	}
	return KB_OK;
}

static kb_status add_pin(prover *self, json_t *pin, kb_error *err)
{
	const char *name = kb_json_text(pin, "name");
	char folder[PATH_MAX], tree[KB_SHA1_HEX + 1];

	if (!kb_json_is(pin, "algorithm", "sha1"))
		return kb_fail(err, KB_EVERSION, "pin %s uses the hash %s; upgrade kbundle to check it", name,
		               kb_json_text(pin, "algorithm"));
	if (strchr(name, '/') != NULL || json_object_get(self->pins, name) != NULL)
		return kb_fail(err, KB_ECLAIM, "pin %s: the name is repeated or holds a slash", name);
	if (json_object_get(pin, "commit") != NULL && json_array_size(json_object_get(pin, "references")) == 0)
		KB_PASS(kb_objects_root(tree, &self->objects, kb_json_text(pin, "commit"), err));
	KB_PASS(kb_path_join(folder, KB_SOURCES, name, err));
	KB_PASS(add_references(self, pin, folder, err));
	KB_PASS(add_paths(self->unproven, self, folder, json_object_get(pin, "unproven"), err));
	KB_PASS(add_paths(self->large, self, folder, json_object_get(pin, "lfs"), err));
	return kb_json_set(self->pins, name, json_incref(pin), err);
}

/* Replace the first link that the pin declares on the way to `path`, once the commit bears it out. */
static kb_status follow_link(bool *found, char path[PATH_MAX], const prover *self, const json_t *pin, kb_error *err)
{
	const char *commit = kb_json_text(pin, "commit"), *target = NULL;
	char link[PATH_MAX], next[PATH_MAX], id[KB_SHA1_HEX + 1];
	kb_tree_entry entry;
	size_t len = 0;

	while (target == NULL && path[len] != '\0') {
		len += strcspn(path + len + 1, "/") + 1;
		snprintf(link, sizeof link, "%.*s", (int)len, path);
		target = json_string_value(json_object_get(json_object_get(pin, "links"), link));
	}
	if (!(*found = target != NULL))
		return KB_OK;
	KB_PASS(kb_objects_resolve(&entry, &self->objects, commit, link, err));
	KB_PASS(kb_git_id(id, "blob", target, strlen(target), err));
	if (entry.mode != KB_MODE_LINK || !kb_text_equal(entry.id, id) ||
	    !kb_link_follow(next, link, target, path + len))
		return kb_fail(err, KB_ECLAIM, "%s is no link to %s within commit %s", link, target, commit);
	memcpy(path, next, PATH_MAX);
	return KB_OK;
}

static kb_status prove(prover *self, const kb_file *file, const json_t *pin, const char *given, kb_error *err)
{
	bool executable = json_object_get(self->executable, file->path) != NULL,
	     linked = json_object_get(pin, "links") != NULL;
	const char *commit = kb_json_text(pin, "commit");
	char path[PATH_MAX], blob[KB_SHA1_HEX + 1];
	kb_tree_entry entry;

	if (commit[0] == '\0')
		return kb_fail(err, KB_ECLAIM, "is neither pinned to a commit nor declared unproven");
	KB_PASS(kb_path_join(path, "", given, err));
	for (int i = 0; linked && i < KB_LINKS_MAX; i++)
		KB_PASS(follow_link(&linked, path, self, pin, err));
	KB_PASS(kb_objects_resolve(&entry, &self->objects, commit, path, err));
	if (entry.mode != KB_MODE_FILE && entry.mode != KB_MODE_EXECUTABLE)
		return kb_fail(err, KB_ECLAIM, "is not a regular file in commit %s", commit);
	memcpy(blob, file->git_blob, sizeof blob);
	if (json_object_get(self->large, file->path) != NULL)
		KB_PASS(kb_pointer_id(blob, file, err));
	if (!kb_text_equal(entry.id, blob))
		return kb_fail(err, KB_ECLAIM, "differs from the file in commit %s", commit);
	if (executable != (entry.mode == KB_MODE_EXECUTABLE))
		return kb_fail(err, KB_ECLAIM, "is %sexecutable in commit %s, unlike in bundle.json",
		               executable ? "not " : "", commit);
	return KB_OK;
}

static kb_status check_source(kb_proof *out, prover *self, const kb_file *file, kb_error *err)
{
	const char *name = file->path + strlen(KB_SOURCES);
	size_t len = strcspn(name, "/");
	char repository[NAME_MAX + 1];
	const json_t *pin;

	snprintf(repository, sizeof repository, "%.*s", (int)len, name);
	if (name[len] != '/' || (pin = json_object_get(self->pins, repository)) == NULL)
		return kb_fail(err, KB_ECLAIM, "belongs to no pinned repository");
	if (json_object_get(self->unproven, file->path) != NULL) {
		out->unproven++;
		return KB_OK;
	}
	out->proven++;
	return prove(self, file, pin, name + len + 1, err);
}

kb_status kb_proof_check(kb_proof *out, const kb_fileset *files, const json_t *pins, const json_t *executable,
                         kb_error *err)
{
	prover self = {.files = files,
	               .pins = json_object(),
	               .unproven = json_object(),
	               .executable = json_object(),
	               .referenced = json_object(),
	               .large = json_object()};
	size_t count;
	const kb_file *sources = kb_fileset_range(&count, files, KB_SOURCES);
	kb_status rc;

	*out = (kb_proof){0};
	KB_TRY(kb_objects_load(&self.objects, files, err));
	for (size_t i = 0; i < json_array_size(pins); i++)
		KB_TRY(add_pin(&self, json_array_get(pins, i), err));
	KB_TRY(add_paths(self.executable, &self, "data", executable, err));
	out->referenced = json_object_size(self.referenced);
	for (size_t i = 0; i < count; i++) {
		rc = check_source(out, &self, &sources[i], err);
		KB_TRY(kb_within(rc, err, "%s", sources[i].path));
	}
done:
	kb_objects_dispose(&self.objects);
	json_decref(self.pins);
	json_decref(self.unproven);
	json_decref(self.executable);
	json_decref(self.referenced);
	json_decref(self.large);
	return rc;
}
