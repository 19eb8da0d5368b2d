#include "checkout/collector.h"

#include "archive/name.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"
#include "checkout/reference.h"
#include "checkout/repository.h"
#include "proof/proof.h"

#include <stdio.h>
#include <string.h>

kb_status kb_collect_object(kb_collector *collector, git_repository *git, const git_oid *id, kb_error *err)
{
	char relative[64], path[PATH_MAX];
	kb_buf body = {0};
	kb_status rc;

	snprintf(relative, sizeof relative, KB_GIT_OBJECTS "%s", git_oid_tostr_s(id));
	KB_PASS(kb_path_join(path, collector->bag, relative, err));
	if (collector->options->anonymous || collector->options->by_reference || kb_path_exists(path))
		return KB_OK;
	KB_TRY(kb_git_object_read(&body, git, id, err));
	rc = kb_file_write(collector->bag, relative, body.data, body.len, false, err);
done:
	kb_buf_dispose(&body);
	return rc;
}

kb_status kb_collect_link(kb_collector *collector, const char *path, const char *target, kb_error *err)
{
	if (json_object_get(collector->pin, "links") == NULL)
		KB_PASS(kb_json_set(collector->pin, "links", json_object(), err));
	if (kb_json_set(json_object_get(collector->pin, "links"), path, json_string(target), err) != KB_OK)
		return kb_fail(err, KB_EINPUT, "%s: the link's name or target is not UTF-8; rename it", path);
	return KB_OK;
}

static kb_status refer(kb_collector *self, const kb_source_file *source, kb_error *err)
{
	char sha256[KB_SHA256_HEX + 1];

	if (source->pointer != NULL)
		return kb_reference_add(self->pin, source->path, source->pointer->sha256, err);
	KB_PASS(kb_sha256(sha256, kb_buf_text(source->bytes), source->bytes->len, err));
	return kb_reference_add(self->pin, source->path, sha256, err);
}

static kb_status write_source(const kb_collector *self, const kb_source_file *source, const char *relative,
                              kb_error *err)
{
	if (source->bytes != NULL)
		return kb_file_write(self->bag, relative, source->bytes->data, source->bytes->len, source->executable,
		                     err);
	source->file->files->executable = source->executable;
	return kb_file_save(source->file->files, self->bag, relative, err);
}

kb_status kb_collect_source(kb_collector *collector, const kb_source_file *source, kb_error *err)
{
	char relative[PATH_MAX];

	if (kb_name_check(source->path, err) != KB_OK)
		return kb_fail(err, KB_EINPUT, "%s; rename it or leave it out of \"sources\"", err->message);
	snprintf(relative, sizeof relative, KB_SOURCES "%s/%s", kb_json_text(collector->pin, "name"), source->path);
	if (source->executable)
		KB_PASS(kb_json_append(collector->executable, json_string(relative + strlen("data/")), err));
	if (source->proven && collector->options->by_reference)
		return refer(collector, source, err);
	KB_PASS(write_source(collector, source, relative, err));
	if (!source->proven || collector->options->anonymous)
		return kb_json_append(json_object_get(collector->pin, "unproven"), json_string(source->path), err);
	collector->proven++;
	return source->pointer != NULL ? kb_json_push(collector->pin, "lfs", json_string(source->path), err) : KB_OK;
}
