#include "proof/proof.h"

#include "archive/name.h"
#include "base/index.h"
#include "base/text.h"
#include "model/paths.h"
#include "proof/link.h"
#include "proof/object.h"
#include "proof/pointer.h"

#include <stdio.h>

typedef struct {
	const kb_fileset *files;
	const kb_pins *pins;
	kb_objects objects;
	kb_index pin_numbers;                             /* by name */
	kb_index link_numbers;                            /* within their pin, by "REPO/PATH" */
	kb_index unproven, executable, referenced, large; /* sets of bundle paths */
} prover;

static kb_status add_paths(kb_index *set, const prover *self, const char *folder, const kb_texts *paths, kb_error *err)
{
	char path[PATH_MAX];

	KB_EACH (relative, *paths) {
		KB_PASS(kb_path_join(path, folder, *relative, err));
		if (kb_fileset_find(self->files, path) == NULL &&
		    (set != &self->executable || !kb_index_has(&self->referenced, path)))
			return kb_fail(err, KB_ECLAIM, "%s: is named in bundle.json, but is not in the bundle", path);
		KB_PASS(kb_index_set(set, path, 0, err));
	}
	return KB_OK;
}

/* These paths will be written to disk if a clone supplies them, so they are held to the rules for members. */
static kb_status add_references(prover *self, const kb_pin *pin, const char *folder, kb_error *err)
{
	char path[PATH_MAX];

	KB_EACH (reference, pin->references) {
		KB_PASS(kb_path_join(path, folder, reference->path, err));
		KB_PASS(kb_error_blame(kb_name_check(path, err), KB_ECLAIM, err));
		if (!kb_text_is_hex(kb_text_or(pin->commit, ""), KB_SHA1_HEX) ||
		    !kb_text_is_hex(reference->sha256, KB_SHA256_HEX))
			return kb_fail(err, KB_ECLAIM, "%s: a reference needs a commit and a SHA-256", path);
		if (kb_fileset_find(self->files, path) != NULL || kb_index_has(&self->referenced, path))
			return kb_fail(err, KB_ECLAIM, "%s: is referred to twice, or is in the bundle as well", path);
		KB_PASS(kb_index_set(&self->referenced, path, 0, err));
	}
	return KB_OK;
}

static kb_status add_pin(prover *self, const kb_pin *pin, kb_error *err)
{
	char folder[PATH_MAX], key[2 * PATH_MAX], tree[KB_SHA1_HEX + 1];

	if (!kb_text_equal(pin->algorithm, "sha1"))
		return kb_fail(err, KB_EVERSION, "pin %s uses the hash %s; upgrade kbundle to check it", pin->name,
		               pin->algorithm);
	if (strchr(pin->name, '/') != NULL || kb_index_has(&self->pin_numbers, pin->name))
		return kb_fail(err, KB_ECLAIM, "pin %s: the name is repeated or holds a slash", pin->name);
	if (pin->commit != NULL && pin->references.count == 0)
		KB_PASS(kb_objects_root(tree, &self->objects, pin->commit, err));
	KB_PASS(kb_path_join(folder, KB_SOURCES, pin->name, err));
	KB_PASS(add_references(self, pin, folder, err));
	KB_PASS(add_paths(&self->unproven, self, folder, &pin->unproven, err));
	KB_PASS(add_paths(&self->large, self, folder, &pin->lfs, err));
	KB_EACH (spelling, pin->spellings)
		if (strlen(spelling->value) > KB_NAME_MAX ||
		    !kb_text_equal(kb_name_compose(key, spelling->value), spelling->name))
			return kb_fail(err, KB_ECLAIM, "%s: \"%s\" is not another spelling of that name",
			               spelling->name, spelling->value);
	for (size_t i = 0; i < pin->links.count; i++) {
		snprintf(key, sizeof key, "%s/%s", pin->name, pin->links.items[i].name);
		KB_PASS(kb_index_set(&self->link_numbers, key, i, err));
	}
	return kb_index_set(&self->pin_numbers, pin->name, (size_t)(pin - self->pins->items), err);
}

/* Replace the first link that the pin declares on the way to `path`, once the commit bears it out. */
static kb_status follow_link(bool *found, char path[PATH_MAX], const prover *self, const kb_pin *pin, kb_error *err)
{
	const char *commit = pin->commit, *target = NULL;
	char link[PATH_MAX], key[2 * PATH_MAX], next[PATH_MAX], id[KB_SHA1_HEX + 1];
	kb_tree_entry entry;
	size_t len = 0;

	while (target == NULL && path[len] != '\0') {
		len += strcspn(path + len + 1, "/") + 1;
		snprintf(link, sizeof link, "%.*s", (int)len, path);
		snprintf(key, sizeof key, "%s/%s", pin->name, link);
		if (kb_index_has(&self->link_numbers, key))
			target = pin->links.items[kb_index_get(&self->link_numbers, key)].value;
	}
	if (!(*found = target != NULL))
		return KB_OK;
	KB_PASS(kb_objects_resolve(&entry, &self->objects, commit, link, err));
	KB_PASS(kb_git_id(id, "blob", target, strlen(target), err));
	if (entry.mode != KB_MODE_LINK || !kb_text_equal(entry.id, id) ||
	    !kb_link_follow(next, link, target, path + len))
		return kb_fail(err, KB_ECLAIM, "%s is not a link to %s within commit %s", link, target, commit);
	memcpy(path, next, PATH_MAX);
	return KB_OK;
}

static kb_status prove(prover *self, const kb_file *file, const kb_pin *pin, const char *given, kb_error *err)
{
	bool executable = kb_index_has(&self->executable, file->path), linked = pin->links.count > 0;
	const char *commit = pin->commit;
	char path[PATH_MAX], blob[KB_SHA1_HEX + 1];
	kb_tree_entry entry;

	if (commit == NULL)
		return kb_fail(err, KB_ECLAIM, "is neither pinned to a commit nor declared unproven");
	KB_PASS(kb_path_join(path, "", kb_text_or(kb_pairs_find(&pin->spellings, given), given), err));
	for (int i = 0; linked && i < KB_LINKS_MAX; i++)
		KB_PASS(follow_link(&linked, path, self, pin, err));
	KB_PASS(kb_objects_resolve(&entry, &self->objects, commit, path, err));
	if (entry.mode != KB_MODE_FILE && entry.mode != KB_MODE_EXECUTABLE)
		return kb_fail(err, KB_ECLAIM, "is not a regular file in commit %s", commit);
	memcpy(blob, file->git_blob, sizeof blob);
	if (kb_index_has(&self->large, file->path))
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

	snprintf(repository, sizeof repository, "%.*s", (int)len, name);
	if (name[len] != '/' || !kb_index_has(&self->pin_numbers, repository))
		return kb_fail(err, KB_ECLAIM, "belongs to no pinned repository");
	if (kb_index_has(&self->unproven, file->path)) {
		out->unproven++;
		return KB_OK;
	}
	out->proven++;
	return prove(self, file, &self->pins->items[kb_index_get(&self->pin_numbers, repository)], name + len + 1, err);
}

kb_status kb_proof_check(kb_proof *out, const kb_fileset *files, const kb_pins *pins, const kb_texts *executable,
                         kb_error *err)
{
	prover self = {.files = files, .pins = pins};
	kb_index *indexes[] = {&self.pin_numbers, &self.link_numbers, &self.unproven,
	                       &self.executable,  &self.referenced,   &self.large};
	size_t count;
	const kb_file *sources = kb_fileset_range(&count, files, KB_SOURCES);
	kb_status rc;

	*out = (kb_proof){0};
	KB_TRY(kb_objects_load(&self.objects, files, err));
	KB_EACH (pin, *pins)
		KB_TRY(add_pin(&self, pin, err));
	KB_TRY(add_paths(&self.executable, &self, "data", executable, err));
	out->referenced = kb_index_count(&self.referenced);
	for (size_t i = 0; i < count; i++) {
		rc = check_source(out, &self, &sources[i], err);
		KB_TRY(kb_within(rc, err, "%s", sources[i].path));
	}
done:
	kb_objects_dispose(&self.objects);
	for (size_t i = 0; i < KB_COUNT(indexes); i++)
		kb_index_dispose(indexes[i]);
	return rc;
}
