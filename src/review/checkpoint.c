#include "review/checkpoint.h"

#include "base/canonical.h"
#include "pack/attest.h"
#include "verify/bundle.h"
#include "verify/find.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define REFUSAL ".json"
#define STAMP "stamp"

/* Bytes of the stamp to lock. Whoever gathers the tasks holds the first alone, and those who do a part share the other.
 */
enum { GATHERING, PARTS };
enum { ATTEMPTS_MAX = 100 };

/* A lock ends with its process. On a file system that has none, nothing is ever found to be held. */
static bool try_lock(const kb_checkpoint *self, int byte, short type)
{
	struct flock lock = {.l_type = type, .l_start = byte, .l_len = 1};

	return fcntl(self->stamp, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool is_held_by_another(const kb_checkpoint *self, int byte)
{
	struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};

	return fcntl(self->stamp, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static kb_status take_role(const kb_checkpoint *self, kb_error *err)
{
	if (self->role == KB_DOES_PART)
		try_lock(self, PARTS, F_RDLCK);
	else if (!try_lock(self, GATHERING, F_WRLCK))
		return kb_fail(
		        err, KB_EINPUT,
		        "another rerun of it is at work in %s; wait for that to end, or name another folder with -o",
		        self->top);
	if (self->role == KB_DOES_ALL && is_held_by_another(self, PARTS))
		return kb_fail(err, KB_EINPUT,
		               "jobs of an earlier rerun are at work in %s; gather them with --slurm, or name another "
		               "folder with -o",
		               self->top);
	return KB_OK;
}

/* A rerun that ends at this moment removes the stamp, and a lock on that one would keep nobody out. */
static kb_status lock_stamp(struct stat *out, kb_checkpoint *self, kb_error *err)
{
	char path[PATH_MAX];

	KB_PASS(kb_path_join(path, self->top, STAMP, err));
	for (int i = 0; i < ATTEMPTS_MAX; i++) {
		kb_status rc;

		KB_PASS(kb_folder_make(self->top, err));
		if ((self->stamp = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666)) < 0) {
			if (errno != ENOENT)
				return kb_fail_errno(err, path);
			continue;
		}
		rc = take_role(self, err);
		self->is_open = rc == KB_OK && fstat(self->stamp, out) == 0 && out->st_nlink > 0;
		if (self->is_open)
			return KB_OK;
		KB_PASS(kb_file_close(self->stamp, rc, err));
	}
	return kb_fail(err, KB_ESYSTEM, "%s: is removed as soon as it is made; name another folder with -o", path);
}

/*
 * An artifact could come with a checkpoint of its author's making, which would pass for the reviewer's own work. So the
 * tasks lie in a folder that is named after what no archive can set: a file's inode and the time of its last change.
 */
static kb_status enter_own_folder(kb_checkpoint *self, kb_error *err)
{
	struct stat stamp;
	char name[80];

	KB_PASS(lock_stamp(&stamp, self, err));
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
	                       json_pack("[s O s? b s* s*]", collection->id,
	                                 json_object_get(settings->patch, "protocol"), options->device,
	                                 options->any_hardware, options->sandbox.env,
	                                 options->rebuilds_for_gpu ? "rebuilt" : NULL),
	                       err));
	snprintf(name, sizeof name, ".%s" KB_RERUN_SUFFIX "-%.12s.parts", collection->info.name,
	         key + strlen("sha256:"));
	KB_PASS(kb_path_join(out->top, options->output_folder != NULL ? options->output_folder : "", name, err));
	return enter_own_folder(out, err);
}

/* The stamp goes last, since another rerun may start here as soon as it is gone. */
static void remove_all(const kb_checkpoint *self)
{
	char path[PATH_MAX];
	kb_list names = {0};
	kb_error ignored;

	kb_folder_list(&names, self->top, &ignored);
	for (size_t i = 0; i < names.count; i++)
		if (!kb_text_equal(names.items[i], STAMP) && kb_path_try_join(path, self->top, names.items[i]))
			kb_folder_remove(path);
	if (kb_path_try_join(path, self->top, STAMP))
		unlink(path);
	kb_list_dispose(&names);
}

static bool is_unused(const kb_checkpoint *self)
{
	kb_list names = {0};
	kb_error ignored;
	bool is_empty = kb_folder_list(&names, self->folder, &ignored) == KB_OK && names.count == 0;

	kb_list_dispose(&names);
	return is_empty && !is_held_by_another(self, GATHERING) && !is_held_by_another(self, PARTS);
}

void kb_checkpoint_close(kb_checkpoint *checkpoint, bool keep)
{
	if (checkpoint->is_open) {
		if (!keep || checkpoint->is_temporary || is_unused(checkpoint))
			remove_all(checkpoint);
		close(checkpoint->stamp);
	}
	/* This takes only an empty one. NFS keeps a removed file in its folder until it is closed. */
	if (checkpoint->top[0] != '\0')
		rmdir(checkpoint->top);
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
