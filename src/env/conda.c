#include "env/conda.h"

#include "base/json.h"
#include "base/output.h"
#include "env/files.h"
#include "process/process.h"

#include <unistd.h>

static void start_create(kb_list *argv, const kb_installer *self, const char *prefix, bool solves)
{
	/* What a failed attempt left would be taken for someone's folder. */
	kb_folder_remove(prefix);
	kb_list_add(argv, self->micromamba);
	kb_list_words(argv, "create --yes --skip-run-link-scripts --no-pyc --prefix");
	kb_list_add(argv, prefix);
	if (solves)
		kb_list_words(argv, "--override-channels --channel " KB_CONDA_FORGE);
}

/* Plan what the solver chooses for `words`, which are disposed of, in place of any package of the same name. */
static kb_status plan_solution(kb_installer *self, kb_list *words, kb_error *err)
{
	kb_arena *arena = &self->wanted->arena;
	json_t *answer = NULL, *package;
	kb_buf printed = {0};
	kb_list argv = {0};
	kb_status rc;
	size_t i;

	start_create(&argv, self, self->prefix, true);
	kb_list_words(&argv, "--dry-run --json");
	kb_list_extend(&argv, words);
	kb_list_dispose(words);
	KB_TRY(kb_installer_run(&printed, self, &argv, err));
	if (json_array_size(kb_json_at(answer = json_loads(kb_buf_text(&printed), 0, NULL), "actions.LINK")) == 0)
		KB_TRY(kb_fail(err, KB_ETOOL, KB_CONDA_FORGE " has no such version"));
	json_array_foreach (kb_json_at(answer, "actions.LINK"), i, package)
		kb_pairs_set(&self->planned, arena, kb_arena_copy(arena, kb_json_text(package, "name")),
		             kb_arena_printf(arena, "%s#%s", kb_json_text(package, "url"),
		                             kb_json_text_or(package, "sha256", "md5")));
done:
	json_decref(answer);
	kb_buf_dispose(&printed);
	return rc;
}

static kb_status plan_other_build(kb_installer *self, const kb_conda_package *one, kb_error *err)
{
	kb_conda_name parts = kb_conda_name_of(one->file, &self->wanted->arena);
	kb_list words = {0};

	kb_pairs_set(&self->planned, &self->wanted->arena, parts.name, NULL);
	kb_list_add(&words, "--no-deps");
	kb_list_printf(&words, "%s=%s", parts.name, parts.version);
	return kb_installer_go_on(plan_solution(self, &words, err), self, one->file, err);
}

kb_status kb_conda_open(kb_installer *self, kb_error *err)
{
	static const char key[] = "channel_alias: ";
	kb_arena *arena = &self->wanted->arena;
	kb_buf setting = {0};
	kb_list argv = {0};
	kb_status rc;

	if (!kb_companion_find(self->micromamba, "micromamba"))
		return kb_fail(
		        err, KB_ETOOL,
		        "--create needs micromamba on PATH; it is one file that needs no root, and the binary download has it");
	kb_list_add(&argv, self->micromamba);
	kb_list_words(&argv, "config list channel_alias");
	rc = kb_installer_run(&setting, self, &argv, err);
	kb_buf_truncate(&setting, strcspn(kb_buf_text(&setting), "\n"));
	while (kb_text_ends(kb_buf_text(&setting), "/"))
		kb_buf_truncate(&setting, setting.len - 1);
	self->alias =
	        kb_text_starts(kb_buf_text(&setting), key) ? kb_arena_copy(arena, setting.data + strlen(key)) : NULL;
	kb_buf_dispose(&setting);
	KB_PASS(rc);
	KB_EACH (one, self->wanted->lock.conda)
		if (kb_texts_have(&self->wanted->refused, one->file))
			KB_PASS(plan_other_build(self, one, err));
		else
			kb_pairs_set(&self->planned, arena, kb_conda_name_of(one->file, arena).name,
			             kb_conda_address(one, self->alias, arena));
	return KB_OK;
}

/* For each version, first so that the lock's packages stay as they are. */
kb_status kb_conda_plan_stand_in(kb_installer *self, const kb_wanted_tool *tool, kb_error *err)
{
	kb_arena *arena = &self->wanted->arena;
	kb_status rc = KB_ETOOL;

	kb_notify(self->listener, KB_NOTICE_PROGRESS, "looking for " KB_CONDA_FORGE "'s %s %s", tool->pinned.items[0],
	          tool->version);
	for (size_t parts = tool->version[0] != '\0' ? 4 : 1; rc == KB_ETOOL && parts-- > 0;)
		for (int keeps = self->wanted->lock.conda.count > 0; rc == KB_ETOOL && keeps >= 0; keeps--) {
			kb_list words = {0}, own = {0};

			kb_wanted_put_specs(&own, tool, parts);
			kb_list_extend(&words, &own);
			kb_list_add_texts(&words, &self->solved);
			KB_EACH (one, self->wanted->lock.conda) {
				kb_conda_name name = kb_conda_name_of(one->file, arena);

				if (keeps && kb_text_equal(one->channel, KB_CONDA_FORGE))
					kb_list_printf(&words, "%s=%s=%s", name.name, name.version, name.build);
			}
			rc = plan_solution(self, &words, err);
			for (size_t i = 0; rc == KB_OK && i < own.count; i++)
				KB_PUSH(arena, &self->solved, kb_arena_copy(arena, own.items[i]));
			kb_list_dispose(&own);
		}
	return kb_installer_go_on(rc, self, tool->pinned.items[0], err);
}

static kb_status create_from(kb_installer *self, const kb_pair *packages, size_t count, bool only_downloads,
                             kb_error *err)
{
	const char *path = kb_arena_printf(&self->wanted->arena, "%s/installed.txt", self->folder);
	kb_list argv = {0};
	kb_buf list = {0};
	kb_status rc;

	kb_buf_puts(&list, "@EXPLICIT\n");
	for (size_t i = 0; i < count; i++)
		kb_buf_printf(&list, "%s\n", packages[i].value);
	rc = kb_output_save(path, &list, true, err);
	kb_buf_dispose(&list);
	KB_PASS(rc);
	start_create(&argv, self, self->prefix, false);
	kb_list_words(&argv, only_downloads ? "--download-only --file" : "--file");
	kb_list_add(&argv, path);
	rc = kb_installer_run(NULL, self, &argv, err);
	unlink(path);
	return rc;
}

kb_status kb_conda_install(kb_installer *self, kb_error *err)
{
	kb_arena *arena = &self->wanted->arena;
	size_t failures = 0;
	kb_status rc;

	if (self->planned.count == 0)
		return KB_OK;
	kb_notify(self->listener, KB_NOTICE_PROGRESS, "installing %zu conda package%s", self->planned.count,
	          kb_plural(self->planned.count));
	if ((rc = create_from(self, self->planned.items, self->planned.count, false, err)) != KB_ETOOL)
		return rc;
	kb_notify(self->listener, KB_NOTICE_WARNING, "%s; trying the packages one by one", err->message);
	KB_EACH (one, self->wanted->lock.conda) {
		kb_pair package = {kb_conda_name_of(one->file, arena).name, NULL};

		if ((package.value = kb_pairs_find(&self->planned, package.name)) == NULL ||
		    (rc = create_from(self, &package, 1, true, err)) == KB_OK)
			continue;
		/* Then it is the network that fails, and not a package. */
		if (rc != KB_ETOOL ||
		    (++failures == (size_t)(one - self->wanted->lock.conda.items) + 1 && failures == 5))
			return rc;
		KB_PASS(plan_other_build(self, one, err));
	}
	return create_from(self, self->planned.items, self->planned.count, false, err);
}

kb_status kb_conda_install_tool(kb_installer *self, const char *prefix, const char *package, kb_error *err)
{
	kb_list argv = {0};

	kb_notify(self->listener, KB_NOTICE_PROGRESS, "installing %s", package);
	start_create(&argv, self, prefix, true);
	kb_list_add(&argv, package);
	return kb_installer_run(NULL, self, &argv, err);
}
