#include "review/checkpoint.h"

#include "base/canonical.h"
#include "pack/attest.h"
#include "verify/bundle.h"
#include "verify/find.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define REFUSAL ".json"

/*
 * An artifact could come with a checkpoint of its author's making, which would pass for the reviewer's own work. So the
 * tasks lie in a folder that is named after what no archive can set: a file's inode and the time of its last change.
 */
static kb_status enter_own_folder(kb_checkpoint *self, kb_error *err)
{
	char path[PATH_MAX], name[80];
	struct stat stamp;
	int fd;

	KB_PASS(kb_folder_make(self->top, err));
	KB_PASS(kb_path_join(path, self->top, "stamp", err));
	if ((fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) >= 0)
		close(fd);
	if (lstat(path, &stamp) != 0)
		return kb_fail_errno(err, path);
	snprintf(name, sizeof name, "%jx-%jx-%lx", (uintmax_t)stamp.st_ino, (uintmax_t)stamp.st_ctim.tv_sec,
	         (unsigned long)stamp.st_ctim.tv_nsec);
	KB_PASS(kb_path_join(self->folder, self->top, name, err));
	return kb_folder_make(self->folder, err);
}

kb_status kb_checkpoint_open(kb_checkpoint *out, const kb_bundle *collection, const kb_settings *settings,
                             const kb_job_options *options, bool last, kb_error *err)
{
	char key[KB_ID_SIZE], name[NAME_MAX + 1];

	out->is_temporary = !last;
	if (!last) {
		KB_PASS(kb_scratch_make(out->top, err));
		return enter_own_folder(out, err);
	}
	KB_PASS(kb_json_digest(key,
	                       json_pack("[s O s? b]", collection->id, json_object_get(settings->patch, "protocol"),
	                                 options->device, options->any_hardware),
	                       err));
	snprintf(name, sizeof name, ".%s" KB_RERUN_SUFFIX "-%.12s.parts", collection->info.name,
	         key + strlen("sha256:"));
	KB_PASS(kb_path_join(out->top, options->output_folder != NULL ? options->output_folder : "", name, err));
	return enter_own_folder(out, err);
}

void kb_checkpoint_close(kb_checkpoint *checkpoint, bool keep)
{
	kb_list names = {0};
	kb_error ignored;

	if (checkpoint->folder[0] != '\0' && kb_folder_list(&names, checkpoint->folder, &ignored) == KB_OK)
		keep &= names.count > 0;
	if (checkpoint->top[0] != '\0' && (!keep || checkpoint->is_temporary))
		kb_folder_remove(checkpoint->top);
	kb_list_dispose(&names);
}

static kb_status numbered(char out[PATH_MAX], const char *folder, const char *word, size_t number, const char *ending,
                          kb_error *err)
{
	char name[64];

	snprintf(name, sizeof name, "%s-%zu%s", word, number, ending);
	return kb_path_join(out, folder, name, err);
}

kb_status kb_checkpoint_task_path(char out[PATH_MAX], const kb_checkpoint *checkpoint, const kb_task *task,
                                  kb_error *err)
{
	return numbered(out, checkpoint->folder, "part", task->number, "", err);
}

kb_status kb_checkpoint_member_path(char out[PATH_MAX], const char *folder, size_t member, kb_error *err)
{
	return numbered(out, folder, "member", member, "", err);
}

bool kb_checkpoint_has(const kb_checkpoint *checkpoint, const kb_task *task)
{
	char path[PATH_MAX];
	kb_error ignored;

	return kb_checkpoint_task_path(path, checkpoint, task, &ignored) == KB_OK && kb_path_is_folder(path);
}

/* Empty if there is none. */
static void find_attestation(char out[PATH_MAX], const kb_checkpoint *checkpoint, const kb_task *task, size_t member)
{
	char folder[PATH_MAX];
	kb_list found = {0};
	kb_error ignored;

	if (kb_checkpoint_task_path(out, checkpoint, task, &ignored) == KB_OK &&
	    kb_checkpoint_member_path(folder, out, member, &ignored) == KB_OK)
		kb_bundle_list(&found, folder, false, &ignored);
	snprintf(out, PATH_MAX, "%s", found.count == 1 ? found.items[0] : "");
	kb_list_dispose(&found);
}

bool kb_checkpoint_has_all(const kb_checkpoint *checkpoint, const kb_task *task)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < task->count; i++) {
		find_attestation(path, checkpoint, task, task->members[i]);
		if (path[0] == '\0')
			return false;
	}
	return true;
}

kb_status kb_checkpoint_refuse(const char *folder, size_t member, const kb_refusal *refusal, kb_error *err)
{
	json_t *document = json_pack("{si ss sb}", "status", refusal->error.status, "message", refusal->error.message,
	                             "blocked", refusal->is_blocked);
	char name[PATH_MAX];
	kb_buf text = {.failed = document == NULL};
	kb_status rc;

	if (document != NULL)
		kb_json_write(&text, document, KB_JSON_SORTED);
	KB_TRY(kb_buf_check(&text, err));
	KB_TRY(numbered(name, "", "member", member, REFUSAL, err));
	rc = kb_file_write(folder, name, text.data, text.len, false, err);
done:
	kb_buf_dispose(&text);
	json_decref(document);
	return rc;
}

static kb_status read_refusal(kb_refusal *out, const kb_checkpoint *checkpoint, const kb_task *task, size_t member,
                              kb_error *err)
{
	char folder[PATH_MAX], path[PATH_MAX];
	json_t *document = NULL;
	kb_buf text = {0};
	kb_status rc;

	KB_TRY(kb_checkpoint_task_path(folder, checkpoint, task, err));
	KB_TRY(numbered(path, folder, "member", member, REFUSAL, err));
	KB_TRY(kb_file_read(&text, path, KB_MIB, err));
	KB_TRY(kb_json_parse(&document, kb_buf_text(&text), text.len, err));
	kb_error_format(&out->error,
	                kb_json_is_whole(json_object_get(document, "status"), KB_ESYSTEM, KB_EUNVOUCHED)
	                        ? (kb_status)kb_json_number(document, "status")
	                        : KB_ESYSTEM,
	                "%s", kb_json_text(document, "message"));
	out->is_blocked = json_is_true(json_object_get(document, "blocked"));
done:
	json_decref(document);
	kb_buf_dispose(&text);
	return rc;
}

kb_status kb_checkpoint_read(kb_bundle **out, kb_refusal *refusal, const kb_checkpoint *checkpoint, const kb_task *task,
                             const kb_bundle *collection, size_t member, kb_error *err)
{
	char path[PATH_MAX];
	kb_status rc;

	*out = NULL;
	find_attestation(path, checkpoint, task, member);
	if (path[0] == '\0')
		rc = read_refusal(refusal, checkpoint, task, member, err);
	else if ((rc = kb_bundle_open(out, NULL, path, NULL, err)) == KB_OK &&
	         !kb_text_equal((*out)->info.subject, collection->members[member].id))
		rc = kb_fail(err, KB_EINPUT, "%s: is about another bundle", path);
	if (rc == KB_OK || rc == KB_ECANCELLED)
		return rc;
	return kb_fail(err, KB_EINPUT, "%s; remove %s to start afresh", err->message, checkpoint->top);
}
