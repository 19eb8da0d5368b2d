/* The environment of a bundle or a collection: writing it down, installing it, and checking what arrived. */
#include "base/canonical.h"
#include "base/options.h"
#include "base/output.h"
#include "compare/lock.h"
#include "env/conda.h"
#include "env/files.h"
#include "env/wheels.h"
#include "sandbox/sandbox.h"
#include "sandbox/tools.h"
#include "spec/settings.h"
#include "toolchain/lock.h"
#include "toolchain/toolchain.h"
#include "verify/bundle.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
	kb_wanted wanted;
	kb_installer installer;
	kb_sandbox sandbox; /* without the environment */
	kb_finding_fn each;
	void *context;
	json_t *differences;
} maker;

static void tell(maker *self, kb_finding finding)
{
	const char **texts[] = {&finding.item, &finding.needed, &finding.found, &finding.advice};
	char safe[KB_COUNT(texts)][512];

	for (size_t i = 0; i < KB_COUNT(texts); i++)
		*texts[i] = kb_escape(safe[i], sizeof safe[i], kb_text_or(*texts[i], ""));
	if (finding.state != KB_FINDING_OK)
		json_array_append_new(self->differences, json_pack("{ss ss ss}", "item", finding.item, "needed",
		                                                   finding.needed, "found", finding.found));
	self->each(&finding, self->context);
}

static kb_status gather(kb_wanted *wanted, const kb_bundle *bundle, const kb_options *options, kb_error *err)
{
	size_t count, taken = 0;
	const kb_bundle *runs = kb_bundle_runs(&count, bundle);

	for (const kb_bundle *run = runs; run < runs + count; run++) {
		if (run->result.plan.recipe.runner == NULL || (run != bundle && kb_member_attests_another(run)) ||
		    !kb_name_is_picked(options->only, run->info.name))
			continue;
		KB_PASS(kb_wanted_add(wanted, &run->result, options->channels, kb_listener_of(options), err));
		taken++;
	}
	if (taken == 0)
		return kb_fail(err, KB_EINPUT,
		               "has no run with sources and a recipe%s, so there is no environment to make",
		               options->only != NULL ? " that --only picks" : "");
	KB_EACH (one, wanted->lock.conda)
		if (kb_texts_have(&wanted->refused, one->file)) {
			kb_notify(
			        kb_listener_of(options), KB_NOTICE_WARNING,
			        "%zu of the packages are from other channels than conda-forge and nvidia, so conda-forge's stand in; "
			        "if you trust it, add --allow-channel %s",
			        wanted->refused.count, one->channel);
			break;
		}
	return KB_OK;
}

/* The system's build of the author's version is nearer than conda-forge's. */
static kb_status plan_tools(maker *self, kb_error *err)
{
	kb_list programs = {0}, missing = {0};
	kb_pairs here = {0};
	kb_status rc;

	kb_list_add(&programs, "make");
	KB_TRY(kb_toolchain_probe(&here, &missing, &self->sandbox, &programs, &self->wanted.arena, err));
	KB_EACH (tool, self->wanted.tools) {
		const char *found = kb_text_equal(tool->key, "make") && missing.count == 0
		                            ? "yes"
		                            : kb_pairs_find(&here, tool->key);

		if (found != NULL && (tool->stated[0] == '\0' || kb_text_equal(tool->stated, found))) {
			tell(self,
			     (kb_finding){tool->key, tool->stated, found, "this machine's own is used", KB_FINDING_OK});
			tool->key = NULL;
		} else {
			KB_TRY(kb_conda_plan_stand_in(&self->installer, tool, err));
		}
	}
done:
	kb_list_dispose(&programs);
	kb_list_dispose(&missing);
	return rc;
}

/* Without activation, conda's compilers have only names such as x86_64-conda-linux-gnu-cc, and clang has no `cc`. */
static void name_compilers(const maker *self)
{
	static const kb_pair names[] = {{"cc", "bin/{*-conda*-linux-gnu-gcc,clang}"},
	                                {"c++", "bin/{*-conda*-linux-gnu-g++,clang++}"}};
	bool is_wanted = self->wanted.uses_conda_cc;

	KB_EACH (tool, self->wanted.tools)
		is_wanted |= kb_text_equal(tool->key, "cc");
	for (size_t i = 0; is_wanted && i < KB_COUNT(names); i++) {
		kb_buf link = {0};
		glob_t found;

		kb_glob_below(&found, self->installer.prefix, names[i].value);
		kb_buf_printf(&link, "%s/bin/%s", self->installer.prefix, names[i].name);
		if (found.gl_pathc > 0 && !kb_path_exists(kb_buf_text(&link)) &&
		    symlink(kb_path_name(found.gl_pathv[0]), kb_buf_text(&link)) != 0)
			kb_notify(self->installer.listener, KB_NOTICE_WARNING, "cannot make the link %s",
			          kb_buf_text(&link));
		kb_buf_dispose(&link);
		globfree(&found);
	}
}

static kb_status read_installed(kb_lock *out, maker *self, kb_error *err)
{
	kb_arena *arena = &self->wanted.arena;
	kb_texts folders = {0};
	glob_t found;

	kb_glob_below(&found, self->installer.prefix, "lib/python3.*/site-packages");
	for (size_t i = 0; i < found.gl_pathc; i++)
		KB_PUSH(arena, &folders, kb_arena_copy(arena, found.gl_pathv[i]));
	globfree(&found);
	KB_PASS(kb_lock_add_conda(out, self->installer.prefix, arena, err));
	return kb_lock_add_python(out, &folders, NULL, arena, err);
}

static void check_stand_in(maker *self, const kb_wanted_tool *tool, const kb_lock *installed)
{
	kb_finding finding = {tool->key, tool->stated, "none", NULL, KB_FINDING_MISSING};

	KB_EACH (one, installed->conda) {
		kb_conda_name parts = kb_conda_name_of(one->file, &self->wanted.arena);

		if (!kb_text_equal(parts.name, tool->pinned.items[0]))
			continue;
		finding.found = kb_arena_printf(&self->wanted.arena, KB_CONDA_FORGE "'s %s", parts.version);
		finding.state = tool->stated[0] != '\0' ? KB_FINDING_DIFFERS : KB_FINDING_OK;
		if (tool->stated[0] != '\0')
			finding.advice = kb_text_equal(parts.version, tool->version)
			                         ? "the same version, but another build"
			                         : "the nearest version";
	}
	if (finding.state == KB_FINDING_DIFFERS && (kb_text_equal(tool->key, "cc") || kb_text_equal(tool->key, "nvcc")))
		finding.advice = kb_arena_printf(&self->wanted.arena,
		                                 "%s; it serves for a rerun, but a rebuild is unlikely to be identical",
		                                 finding.advice);
	tell(self, finding);
}

static kb_status check(maker *self, kb_error *err)
{
	const kb_lock *lock = &self->wanted.lock;
	kb_arena *arena = &self->wanted.arena;
	size_t all = lock->conda.count + lock->python.count;
	kb_lock_differences differences;
	kb_lock installed = {0};

	KB_PASS(read_installed(&installed, self, err));
	differences = kb_lock_compare(lock, &installed, arena);
	if (all > differences.count)
		tell(self,
		     (kb_finding){"packages", kb_arena_printf(arena, "%zu", all),
		                  kb_arena_printf(arena, "%zu %s", all - differences.count,
		                                  self->wanted.is_inferred ? "in that version" : "as in the lock"),
		                  NULL, KB_FINDING_OK});
	KB_EACH (one, differences)
		tell(self, (kb_finding){one->name, kb_text_or(one->needed, "any version"), one->found, NULL,
		                        kb_text_equal(one->found, "none") ? KB_FINDING_MISSING : KB_FINDING_DIFFERS});
	KB_EACH (tool, self->wanted.tools)
		if (tool->key != NULL)
			check_stand_in(self, tool, &installed);
	return kb_arena_check(arena, err);
}

static kb_status create(maker *self, const kb_bundle *bundle, const kb_options *options, kb_error *err)
{
	kb_arena *arena = &self->wanted.arena;
	char folder[PATH_MAX];
	const char *record;
	kb_buf text = {0};
	kb_status rc;

	if (realpath(options->output_folder, folder) == NULL)
		return kb_fail_errno(err, options->output_folder);
	KB_PASS(kb_sandbox_open(&self->sandbox, (kb_sandbox_options){.is_off = options->no_sandbox}, err));
	self->installer = (kb_installer){&self->wanted, kb_arena_copy(arena, folder),
	                                 kb_arena_printf(arena, "%s/" KB_ENV_PREFIX, folder), self->sandbox.bwrap,
	                                 .listener = kb_listener_of(options)};
	unlink(record = kb_arena_printf(arena, "%s/" KB_ENV_RECORD, folder));
	KB_PASS(kb_arena_check(arena, err));
	KB_PASS(kb_conda_open(&self->installer, err));
	KB_PASS(kb_env_write_files(folder, &self->wanted, bundle->id, self->installer.alias, err));
	kb_folder_remove(self->installer.prefix);
	KB_PASS(plan_tools(self, err));
	KB_PASS(kb_conda_install(&self->installer, err));
	name_compilers(self);
	KB_PASS(kb_wheels_install(&self->installer, err));
	KB_PASS(check(self, err));
	kb_json_write(
	        &text,
	        kb_arena_keep(arena, json_pack("{ss ss sb sO}", "bundle", bundle->id, "folder", folder, "inferred",
	                                       self->wanted.is_inferred, "differences", self->differences)),
	        KB_JSON_AS_BUILT);
	rc = kb_output_save(record, &text, true, err);
	kb_buf_dispose(&text);
	return rc;
}

kb_status kb_env(const kb_bundle *bundle, const kb_options *given, kb_finding_fn each, void *context, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	maker self = {.each = each, .context = context, .differences = json_array()};
	kb_status rc;

	if (options.output_folder == NULL)
		KB_TRY(kb_fail(err, KB_EINPUT, "name the folder to write with -o DIR"));
	if (options.create && !bundle->vouched)
		KB_TRY(kb_fail(err, KB_EUNVOUCHED,
		               "%s: is intact, but nothing vouches for it, so nothing was installed; "
		               "give the cited id with --id, or the author's key with -p or -P",
		               bundle->path));
	rc = gather(&self.wanted, bundle, &options, err);
	KB_TRY(kb_within(rc, err, "%s", bundle->path));
	KB_TRY(kb_env_check_folder(options.output_folder, err));
	if (!options.create &&
	    kb_path_exists(kb_arena_printf(&self.wanted.arena, "%s/" KB_ENV_RECORD, options.output_folder)))
		KB_TRY(kb_fail(err, KB_EINPUT,
		               "%s: holds an installed environment; name another folder, or replace it with --create",
		               options.output_folder));
	KB_TRY(kb_env_write_files(options.output_folder, &self.wanted, bundle->id, NULL, err));
	if (self.wanted.is_inferred)
		tell(&self, (kb_finding){"lock", "", "none",
		                         "the environment is inferred from the versions that the bundle names",
		                         KB_FINDING_DIFFERS});
	if (options.create)
		rc = create(&self, bundle, &options, err);
done:
	json_decref(self.differences);
	kb_sandbox_dispose(&self.sandbox);
	kb_arena_dispose(&self.wanted.arena);
	return rc;
}
