#include "runner/triton.h"

#include "base/digest.h"
#include "base/tree.h"
#include "model/paths.h"
#include "sandbox/scrub.h"

#include <stdio.h>
#include <stdlib.h>

#define KEPT_BYTES_MAX (128 * KB_MIB)
#define FILE_BYTES_MAX (64 * KB_MIB)

enum { LISTED_MAX = 20000, KERNEL_NAME_MAX = 120 };

/* A cubin and then its PTX, which Triton may have been told not to keep. */
static const char *const endings[] = {".cubin", ".ptx"};

typedef struct {
	kb_execution *run;
	size_t kept_bytes, too_many, private_count;
} search;

/* Whether it has a path that logs are cleared of. Code has to stay as it is, so it is then left out. */
static bool is_private(const kb_buf *data, const kb_sandbox *sandbox)
{
	kb_buf scrubbed = {0};
	bool differs;

	kb_buf_add(&scrubbed, kb_buf_text(data), data->len);
	kb_scrub_paths(&scrubbed, sandbox);
	differs = scrubbed.len != data->len || memcmp(kb_buf_text(&scrubbed), kb_buf_text(data), data->len) != 0;
	kb_buf_dispose(&scrubbed);
	return differs;
}

static bool is_listed(const kb_listed_files *listed, const char *name)
{
	KB_EACH (file, *listed)
		if (kb_text_equal(file->path, name))
			return true;
	return false;
}

/* PTX spells its strings as numbers, so only the cubin shows what they hold. Both are kept, or neither. */
static bool may_keep(search *self, const kb_buf data[2])
{
	const kb_execution *run = self->run;

	if (run->space.withholds_text || run->stored != NULL)
		return false;
	if (is_private(&data[0], &run->space.sandbox) || is_private(&data[1], &run->space.sandbox)) {
		self->private_count++;
		return false;
	}
	if (self->kept_bytes + data[0].len + data[1].len > KEPT_BYTES_MAX) {
		self->too_many++;
		return false;
	}
	self->kept_bytes += data[0].len + data[1].len;
	return true;
}

/* Its files are named by the kernel and the cubin's digest, since an autotuner compiles one kernel many times. */
static kb_status add_kernel(search *self, const char *kernel, const kb_buf data[2], kb_error *err)
{
	kb_result *result = &self->run->result;
	char id[KB_SHA256_HEX + 1], sha256[KB_SHA256_HEX + 1], slug[KERNEL_NAME_MAX], path[PATH_MAX];
	bool is_kept = false;

	KB_PASS(kb_sha256(id, data[0].data, data[0].len, err));
	kb_text_slug(slug, sizeof slug, kernel, "_");
	for (size_t i = 0; i < KB_COUNT(endings) && data[i].len > 0; i++) {
		const char *name = path + strlen(KB_TRITON);

		snprintf(path, sizeof path, KB_TRITON "%s-%.12s%s", slug, id, endings[i]);
		if (i == 0 && is_listed(&result->triton, name))
			return KB_OK;
		if (i == 0 && result->triton.count >= LISTED_MAX)
			return kb_fail(err, KB_ELIMIT, "Triton has compiled more than the limit of %d files",
			               LISTED_MAX);
		is_kept = i == 0 ? may_keep(self, data) : is_kept;
		KB_PASS(kb_sha256(sha256, data[i].data, data[i].len, err));
		KB_PUSH(&result->arena, &result->triton,
		        (kb_listed_file){kb_arena_copy(&result->arena, name), kb_arena_copy(&result->arena, sha256)});
		if (is_kept)
			KB_PASS(kb_fileset_put_buf(&self->run->space.files, path, &data[i], err));
	}
	return KB_OK;
}

/* Wherever a program has its cache, Triton marks a finished kernel with a file __grp__NAME.json beside the others. */
static kb_status visit(const char *relative, const struct stat *info, void *context, kb_error *err)
{
	static const char marker[] = "__grp__";
	search *self = context;
	const char *name = kb_path_name(relative);
	char kernel[NAME_MAX + 1], folder[PATH_MAX], path[2 * PATH_MAX];
	kb_buf data[KB_COUNT(endings)] = {0};
	kb_error ignored;
	kb_status rc = KB_OK;

	/* One with the sources' date was committed, not compiled here. */
	if (!kb_text_starts(name, marker) || !kb_text_ends(name, ".json") || info->st_mtime == KB_SOURCE_DATE)
		return KB_OK;
	snprintf(kernel, sizeof kernel, "%.*s", (int)(strlen(name) - strlen(marker) - strlen(".json")),
	         name + strlen(marker));
	for (size_t i = 0; i < KB_COUNT(endings); i++) {
		snprintf(path, sizeof path, "%s/%s%s", kb_path_parent(folder, relative), kernel, endings[i]);
		if (kb_file_read_beneath(&data[i], self->run->space.sandbox.work, path, FILE_BYTES_MAX, &ignored) !=
		    KB_OK)
			kb_buf_dispose(&data[i]);
	}
	if (data[0].len > 0)
		rc = add_kernel(self, kernel, data, err);
	kb_buf_dispose(&data[0]);
	kb_buf_dispose(&data[1]);
	return rc;
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const kb_listed_file *)a)->path, ((const kb_listed_file *)b)->path);
}

kb_status kb_triton_collect(kb_execution *run, kb_error *err)
{
	static const char *const folders[] = {"tmp", "build", "sources"};
	search self = {.run = run};
	size_t count;
	const kb_file *kept = kb_fileset_range(&count, &run->space.files, KB_TRITON);

	for (size_t i = 0; i < count; i++)
		self.kept_bytes += kept[i].size;
	for (size_t i = 0; i < KB_COUNT(folders); i++) {
		kb_error why;

		/* A run is worth keeping without this record, and a program may leave a folder that cannot be read. */
		if (kb_tree_walk(run->space.sandbox.work, folders[i], visit, &self, &why) == KB_OK)
			continue;
		KB_PASS(kb_cancel_check(err));
		if (run->result.triton.count > 0)
			kb_notify(run->listener, KB_NOTICE_WARNING,
			          "the list of Triton's kernels may be incomplete: %s", why.message);
	}
	if (run->result.triton.count > 0)
		qsort(run->result.triton.items, run->result.triton.count, sizeof(kb_listed_file), by_path);
	if (self.private_count > 0)
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "only the digests are kept of %zu Triton kernel%s with a path of this machine in the code",
		          self.private_count, kb_plural(self.private_count));
	if (self.too_many > 0)
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "only the digests are kept of %zu Triton kernel%s; a bundle keeps %zu MiB of them",
		          self.too_many, kb_plural(self.too_many), KEPT_BYTES_MAX / KB_MIB);
	return kb_arena_check(&run->result.arena, err);
}
