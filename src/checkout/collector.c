#include "checkout/collector.h"

#include "archive/layout.h"
#include "archive/name.h"
#include "base/text.h"
#include "checkout/repository.h"
#include "model/paths.h"

#include <stdio.h>

kb_status kb_collect_object(kb_collector *collector, git_repository *git, const git_oid *id, kb_error *err)
{
	char relative[64], path[PATH_MAX];
	kb_buf body = {0};
	kb_status rc;

	snprintf(relative, sizeof relative, KB_GIT_OBJECTS "%s", git_oid_tostr_s(id));
	KB_PASS(kb_path_join(path, collector->bag, relative, err));
	if (collector->options.anonymous || collector->options.by_reference || kb_path_exists(path))
		return KB_OK;
	KB_TRY(kb_git_object_read(&body, git, id, err));
	rc = kb_file_write(collector->bag, relative, body.data, body.len, false, err);
done:
	kb_buf_dispose(&body);
	return rc;
}

kb_status kb_collect_link(kb_collector *collector, const char *path, const char *target, kb_error *err)
{
	kb_arena *arena = collector->arena;

	if (!kb_text_is_utf8(path) || !kb_text_is_utf8(target))
		return kb_fail(err, KB_EINPUT, "%s: the link's name or target is not UTF-8; rename it", path);
	kb_pairs_set(&collector->pin.links, arena, kb_arena_copy(arena, path), kb_arena_copy(arena, target));
	return KB_OK;
}

static kb_status refer(kb_collector *self, const kb_source_file *source, kb_error *err)
{
	char own[KB_SHA256_HEX + 1];
	const char *sha256 = source->pointer != NULL ? source->pointer->sha256 : own;

	if (source->pointer == NULL)
		KB_PASS(kb_sha256(own, kb_buf_text(source->bytes), source->bytes->len, err));
	KB_PUSH(self->arena, &self->pin.references,
	        (kb_listed_file){kb_arena_copy(self->arena, source->path), kb_arena_copy(self->arena, sha256)});
	return KB_OK;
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

kb_status kb_collect_source(kb_collector *collector, const kb_source_file *given, kb_error *err)
{
	bool is_proven = given->proven && !collector->options.anonymous;
	kb_arena *arena = collector->arena;
	char relative[PATH_MAX], composed[PATH_MAX];
	kb_source_file renamed = *given;
	const kb_source_file *source = &renamed;

	/* A reference is looked up in a clone by its one name. */
	if (!collector->options.by_reference && !kb_text_equal(kb_name_compose(composed, given->path), given->path)) {
		renamed.path = kb_arena_copy(arena, composed);
		kb_pairs_set(&collector->pin.spellings, arena, renamed.path, kb_arena_copy(arena, given->path));
	}
	if (kb_name_check(source->path, err) != KB_OK)
		return kb_fail(err, KB_EINPUT, "%s; rename it or leave it out of \"sources\"", err->message);
	snprintf(relative, sizeof relative, KB_SOURCES "%s/%s", collector->pin.name, source->path);
	if (source->executable)
		KB_PUSH(arena, collector->executable, kb_arena_copy(arena, relative + strlen(KB_PAYLOAD)));
	if (source->proven && collector->options.by_reference)
		return refer(collector, source, err);
	if (!is_proven)
		KB_PUSH(arena, &collector->pin.unproven, kb_arena_copy(arena, source->path));
	else if (source->pointer != NULL)
		KB_PUSH(arena, &collector->pin.lfs, kb_arena_copy(arena, source->path));
	collector->proven += is_proven;
	return write_source(collector, source, relative, err);
}
