#include "runner/code.h"

#include "archive/fileset.h"
#include "archive/name.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/tree.h"
#include "checkout/pattern.h"
#include "model/result.h"
#include "process/process.h"
#include "proof/listing.h"
#include "sandbox/sandbox.h"
#include "sandbox/scrub.h"
#include "toolchain/toolchain.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINKED_MAX = 100 };

static bool is_elf(const kb_job *job, const char *relative)
{
	char magic[4] = "";
	kb_error ignored;
	uint64_t size;
	int fd;

	if (kb_file_open_beneath(&fd, &size, job->sandbox.work, relative, &ignored) != KB_OK)
		return false;
	size = (uint64_t)read(fd, magic, sizeof magic);
	close(fd);
	return size == sizeof magic && memcmp(magic, "\177ELF", sizeof magic) == 0;
}

/* Logs can be cleared of the home folder, but machine code has to stay as it is. */
static void warn_of_home(const kb_job *job, const char *relative)
{
	kb_buf data = {0};
	kb_error ignored;

	if (kb_file_read_beneath(&data, job->sandbox.work, relative, 256 * KB_MIB, &ignored) == KB_OK &&
	    kb_text_names_home(&data))
		kb_notify(job->options, KB_NOTICE_WARNING,
		          "%s holds the path of your home folder, and is packed as it is", relative);
	kb_buf_dispose(&data);
}

kb_status kb_code_add(kb_job *job, const char *relative, kb_error *err)
{
	kb_fileset built = {0};
	char path[PATH_MAX];
	kb_status rc;

	KB_TRY(kb_path_join(path, KB_CODE, relative, err));
	KB_TRY(kb_fileset_put_file(&built, path, job->sandbox.work, relative, err));
	KB_TRY(kb_json_push(job->result.meta, "code",
	                    json_pack("{ss ss}", "path", relative, "sha256", built.files->sha256), err));
	if (job->withholds_text || job->stored != NULL)
		goto done;
	warn_of_home(job, relative);
	/* A copy, because the launches can write where it lies. */
	KB_TRY(kb_file_save(built.files, job->bag, path, err));
	rc = kb_fileset_put_file(&job->files, path, job->bag, path, err);
done:
	kb_fileset_dispose(&built);
	return rc;
}

typedef struct {
	kb_job *job;
	kb_list patterns, found;
	bool *used;
} search;

static bool is_named(search *self, const char *relative)
{
	bool named = json_object_get(json_object_get(self->job->result.meta, "recipe"), "machineCode") == NULL;

	for (size_t i = 0; i < self->patterns.count; i++)
		if (kb_pattern_match(self->patterns.items[i], relative) & KB_MATCH_WITHIN)
			named = self->used[i] = true;
	return named;
}

static kb_status note_if_created(const char *relative, const struct stat *info, void *context, kb_error *err)
{
	search *self = context;
	const kb_job *job = self->job;
	bool is_source = kb_text_starts(relative, "sources/") && info->st_mtime == KB_SOURCE_DATE &&
	                 kb_sources_find(&job->files, json_object_get(job->result.meta, "pins"),
	                                 relative + strlen("sources/")) != NULL;

	if (!S_ISREG(info->st_mode) || is_source || kb_name_is_ignored(relative) || !is_named(self, relative))
		return KB_OK;
	kb_list_add(&self->found, relative);
	return kb_name_check(relative, err);
}

static kb_status find_created(search *self, kb_error *err)
{
	const json_t *named = kb_json_at(self->job->result.meta, "recipe.machineCode");
	char pattern[PATH_MAX];

	for (size_t i = 0; i < json_array_size(named); i++)
		kb_list_add(&self->patterns,
		            kb_path_resolve(pattern, self->job->folder, kb_json_item(named, i)) ? pattern : "/");
	KB_PASS(kb_list_check(&self->patterns, err));
	if ((self->used = calloc(self->patterns.count + 1, sizeof *self->used)) == NULL)
		return kb_fail_memory(err);
	KB_PASS(kb_tree_walk(self->job->sandbox.work, "build", note_if_created, self, err));
	KB_PASS(kb_tree_walk(self->job->sandbox.work, "sources", note_if_created, self, err));
	/* In a rebuild this is a difference, which the comparison reports. */
	for (size_t i = 0; i < self->patterns.count && self->job->stored == NULL; i++)
		if (!self->used[i])
			return kb_fail(err, KB_EINPUT, "%s matches no file that the build created",
			               kb_json_item(named, i));
	return kb_names_check_distinct(&self->found, err);
}

kb_status kb_code_add_created(kb_job *job, kb_error *err)
{
	search self = {.job = job};
	kb_status rc = find_created(&self, err);

	if (rc == KB_EINPUT)
		rc = kb_fail(err, KB_EINPUT, "%s; name the files to keep in \"machineCode\"", err->message);
	for (size_t i = 0; rc == KB_OK && i < self.found.count; i++)
		rc = kb_code_add(job, self.found.items[i], err);
	kb_list_dispose(&self.patterns);
	kb_list_dispose(&self.found);
	free(self.used);
	return rc;
}

kb_status kb_code_record_libraries(kb_job *job, kb_error *err)
{
	const json_t *program = kb_json_at(job->result.meta, "recipe.command.run");
	json_t *libraries = json_object(), *entry;
	kb_exit ending = {0};
	kb_list argv = {0};
	kb_status rc;
	size_t i;

	kb_list_add(&argv, "sh");
	kb_list_printf(&argv, "%s/harness/libraries.sh", job->sandbox.root);
	if (program != NULL)
		kb_list_add(&argv, kb_json_item(program, 0));
	json_array_foreach (json_object_get(job->result.meta, "code"), i, entry)
		if (argv.count < LINKED_MAX && !kb_text_ends(kb_json_text(entry, "path"), ".o") &&
		    is_elf(job, kb_json_text(entry, "path")))
			kb_list_printf(&argv, "%s/%s", job->sandbox.root, kb_json_text(entry, "path"));
	/* What cannot be found out stays unknown. */
	rc = argv.count > 2
	             ? kb_job_step(
	                       &ending, job,
	                       &(kb_step){.name = "libraries", .argv = &argv, .split_stdout = true, .is_quiet = true},
	                       err)
	             : KB_OK;
	if (rc == KB_OK || rc == KB_ETOOL)
		rc = kb_pairs_read(libraries, &ending.out, err);
	if (rc == KB_OK && json_object_size(libraries) > 0)
		rc = kb_json_set(job->device.software, "libraries", json_incref(libraries), err);
	json_decref(libraries);
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
	return rc;
}

kb_status kb_code_check_unchanged(kb_job *job, kb_error *err)
{
	json_t *entry;
	size_t i;

	json_array_foreach (json_object_get(job->result.meta, "code"), i, entry) {
		const char *relative = kb_json_text(entry, "path");
		kb_fileset now = {0};
		bool changed = is_elf(job, relative) &&
		               kb_fileset_put_file(&now, "now", job->sandbox.work, relative, err) == KB_OK &&
		               !kb_json_is(entry, "sha256", now.files->sha256);

		kb_fileset_dispose(&now);
		if (changed) {
			kb_error_format(
			        err, KB_ERUN,
			        "the run replaced %s, so what was built is not what was timed; compile in \"build\" alone",
			        relative);
			return kb_job_fail(job, "policy_violation", err);
		}
	}
	return kb_cancel_check(err);
}
