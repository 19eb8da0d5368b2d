#include "runner/workspace.h"

#include "archive/layout.h"
#include "base/error.h"
#include "base/tree.h"
#include "model/paths.h"
#include "proof/clones.h"
#include "sandbox/sandbox.h"
#include "verify/bundle.h"
#include "verify/find.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Each takes a mount. Beyond this their whole folder is covered. */
enum { COVERS_MAX = 200 };

static void hide_bundles(kb_sandbox *sandbox, const char *folder)
{
	char real[PATH_MAX];
	kb_list found = {0};
	kb_error ignored;

	if (realpath(folder, real) == NULL || !kb_sandbox_shows(sandbox, real))
		return;
	kb_bundle_list(&found, real, false, &ignored);
	if (found.count > COVERS_MAX && !kb_list_has(&sandbox->folders, real))
		kb_sandbox_hide(sandbox, real);
	else
		for (size_t i = 0; i < found.count; i++)
			kb_sandbox_hide(sandbox, found.items[i]);
	kb_list_dispose(&found);
}

void kb_workspace_hide(kb_workspace *space)
{
	space->sandbox.hidden.failed |= space->secrets.failed || space->bundle_folders.failed;
	for (size_t i = 0; i < space->secrets.count; i++)
		kb_sandbox_hide(&space->sandbox, space->secrets.items[i]);
	for (size_t i = 0; i < space->bundle_folders.count; i++)
		hide_bundles(&space->sandbox, space->bundle_folders.items[i]);
}

/* So that the spec's path to a further repository leads there. */
static kb_status link_repositories(const kb_sandbox *sandbox, const kb_recipe *recipe, kb_error *err)
{
	char path[3 * PATH_MAX], parent[PATH_MAX], target[3 * PATH_MAX];

	KB_EACH (place, recipe->places) {
		snprintf(path, sizeof path, "%s/sources/%s", sandbox->work, place->path);
		snprintf(target, sizeof target, "%s/sources/%s", sandbox->root, place->repository);
		KB_PASS(kb_folder_make(kb_path_parent(parent, path), err));
		if (symlink(target, path) != 0 && errno != EEXIST)
			return kb_fail_errno(err, place->path);
	}
	return KB_OK;
}

/* The code gets a copy, so that whatever it does to its sources, the bundle has what it started from. */
kb_status kb_workspace_stage(kb_workspace *space, const kb_plan *plan, const char *const *clones, kb_error *err)
{
	const char *work = space->sandbox.work;
	char path[PATH_MAX];
	const kb_file *sources;
	size_t count;

	space->files.want = kb_bundle_want;
	KB_PASS(kb_fileset_read(&space->files, space->bag, err));
	KB_PASS(kb_fileset_check_names(&space->files, err));
	kb_files_mark_executable(&space->files, plan);
	sources = kb_fileset_range(&count, &space->files, KB_SOURCES);
	for (size_t i = 0; i < count; i++) {
		char spelled[PATH_MAX];

		KB_PASS(kb_path_join(path, "sources",
		                     kb_pins_spell(spelled, &plan->pins, sources[i].path + strlen(KB_SOURCES)), err));
		KB_PASS(kb_file_save(&sources[i], work, path, err));
	}
	KB_PASS(kb_references_supply(&plan->pins, &plan->executable, clones, work, err));
	KB_EACH (pin, plan->pins)
		space->withholds_text |= pin->references.items != NULL;
	if (!kb_path_resolve(space->folder, "sources/" KB_MAIN_REPOSITORY, plan->recipe.folder))
		return kb_fail(err, KB_ELIMIT, "the spec's folder has too long a path");
	KB_PASS(kb_path_join(path, work, space->folder, err));
	KB_PASS(kb_folder_make(path, err));
	KB_PASS(kb_tree_date(work, "sources", KB_SOURCE_DATE, err));
	return link_repositories(&space->sandbox, &plan->recipe, err);
}

void kb_workspace_dispose(kb_workspace *space)
{
	kb_sandbox_dispose(&space->sandbox);
	kb_fileset_dispose(&space->files);
	kb_buf_dispose(&space->commands);
	kb_list_dispose(&space->environment);
	kb_list_dispose(&space->secrets);
	kb_list_dispose(&space->bundle_folders);
}
