#include "pin/proof.h"

#include "base/text.h"
#include "pin/object.h"

const kb_field kb_pin_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        {.key = "algorithm", .type = KB_FIELD_TEXT, .required = true},
        {.key = "commit", .type = KB_FIELD_TEXT},
        {.key = "url", .type = KB_FIELD_TEXT},
        {.key = "unproven", .type = KB_FIELD_TEXTS, .fallback = "[]"},
        {0},
};

typedef struct {
	const kb_fileset *files;
	kb_objects objects;
	json_t *pins;                  /* by name */
	json_t *unproven, *executable; /* sets of bundle paths */
} prover;

static kb_status add_paths(json_t *set, const kb_fileset *files, const char *folder, const json_t *paths, kb_error *err)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < json_array_size(paths); i++) {
		KB_PASS(kb_path_join(path, folder, kb_json_item(paths, i), err));
		if (kb_fileset_find(files, path) == NULL)
			return kb_fail(err, KB_ECLAIM, "%s: is named in bundle.json, but is not in the bundle", path);
		KB_PASS(kb_json_set(set, path, json_true(), err));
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
	if (json_object_get(pin, "commit") != NULL)
		KB_PASS(kb_objects_root(tree, &self->objects, kb_json_text(pin, "commit"), err));
	KB_PASS(kb_path_join(folder, KB_SOURCES, name, err));
	KB_PASS(add_paths(self->unproven, self->files, folder, json_object_get(pin, "unproven"), err));
	return kb_json_set(self->pins, name, json_incref(pin), err);
}

static kb_status prove(prover *self, const kb_file *file, const char *commit, const char *path, kb_error *err)
{
	bool executable = json_object_get(self->executable, file->path) != NULL;
	kb_tree_entry entry;

	if (commit[0] == '\0')
		return kb_fail(err, KB_ECLAIM, "is neither pinned to a commit nor declared unproven");
	KB_PASS(kb_objects_resolve(&entry, &self->objects, commit, path, err));
	if (entry.mode != KB_MODE_FILE && entry.mode != KB_MODE_EXECUTABLE)
		return kb_fail(err, KB_ECLAIM, "is not a regular file in commit %s", commit);
	if (!kb_text_equal(entry.id, file->git_blob))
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
	return prove(self, file, kb_json_text(pin, "commit"), name + len + 1, err);
}

kb_status kb_proof_check(kb_proof *out, const kb_fileset *files, const json_t *pins, const json_t *executable,
                         kb_error *err)
{
	prover self = {.files = files, .pins = json_object(), .unproven = json_object(), .executable = json_object()};
	size_t count;
	const kb_file *sources = kb_fileset_range(&count, files, KB_SOURCES);
	kb_status rc;

	*out = (kb_proof){0};
	KB_TRY(kb_objects_load(&self.objects, files, err));
	KB_TRY(add_paths(self.executable, files, "data", executable, err));
	for (size_t i = 0; i < json_array_size(pins); i++)
		KB_TRY(add_pin(&self, json_array_get(pins, i), err));
	for (size_t i = 0; i < count; i++) {
		rc = check_source(out, &self, &sources[i], err);
		KB_TRY(kb_within(rc, err, "%s", sources[i].path));
	}
done:
	kb_objects_dispose(&self.objects);
	json_decref(self.pins);
	json_decref(self.unproven);
	json_decref(self.executable);
	return rc;
}
