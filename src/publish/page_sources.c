/* The report's sources: each different set once, and each different file's text once, as far as there is room. */
#include "base/index.h"
#include "model/paths.h"
#include "publish/catalog.h"
#include "publish/escape.h"
#include "publish/page.h"
#include "verify/bundle.h"

#include <inttypes.h>
#include <stdio.h>

enum { FILE_BYTES_MAX = 128 << 10, TEXT_BYTES_MAX = 2 << 20, SET_FILES_MAX = 300, FILES_MAX = 5000 };

/*
 * A collection whose small files come to this much is read in one pass, where each set would make its own. In the web
 * page the pool is memory, so no more than this is fetched for the sets either.
 */
#define POOL_BYTES_MAX (64 * KB_MIB)

typedef struct {
	kb_buf *out;
	char pool[PATH_MAX];
	kb_index seen; /* anchors of sets, digests of files and ids of collections */
	size_t text_bytes, files;
	uint64_t read_bytes; /* of the files that were read, binary ones too */
} source_listing;

const char *kb_page_sources_anchor(char out[32], const kb_bundle *run)
{
	const char *tree = kb_text_or(run->result.record.tree_digest, "");
	bool is_checked = run->result.origin == KB_MEASURED && strlen(tree) == KB_ID_SIZE - 1;

	out[0] = '\0';
	if (run->proof.proven + run->proof.unproven > 0)
		snprintf(out, 32, "sources-%.16s", (is_checked ? tree : run->id) + strlen("sha256:"));
	return out;
}

static bool has_room(const source_listing *self)
{
	return self->text_bytes < TEXT_BYTES_MAX && self->read_bytes < POOL_BYTES_MAX;
}

static kb_status put_file(source_listing *self, const kb_file *file, kb_error *err)
{
	bool is_repeat = kb_index_has(&self->seen, file->sha256);
	bool fits = !is_repeat && file->size <= FILE_BYTES_MAX && has_room(self);
	kb_buf text = {0};
	kb_status rc = KB_OK;

	if (fits)
		KB_TRY(kb_file_send(file, kb_sink_buf(&text), err));
	self->read_bytes += text.len;
	fits &= strlen(kb_buf_text(&text)) == text.len;
	kb_buf_puts(self->out, fits ? "<details><summary><code>" : "<div><code>");
	kb_put_html(self->out, file->path + strlen(KB_SOURCES));
	kb_buf_printf(self->out, "</code> <span class=soft>%" PRIu64 " bytes</span>", file->size);
	if (!fits) {
		kb_buf_printf(self->out, is_repeat ? " <a href=\"#file-%.16s\">as above</a></div>" : "</div>",
		              file->sha256);
		goto done;
	}
	kb_buf_printf(self->out, "</summary><pre id=file-%.16s>\n", file->sha256);
	kb_put_lines(self->out, kb_buf_text(&text), kb_put_html);
	kb_buf_puts(self->out, "</pre></details>\n");
	self->text_bytes += text.len;
	rc = kb_index_set(&self->seen, file->sha256, 0, err);
done:
	kb_buf_dispose(&text);
	return rc;
}

static kb_status fetch_collection(source_listing *self, const kb_bundle *collection, kb_error *err)
{
	kb_fileset all = {0};
	uint64_t bytes = 0;
	kb_status rc;

	if (collection == NULL || kb_index_has(&self->seen, collection->id))
		return KB_OK;
	KB_PASS(kb_index_set(&self->seen, collection->id, 0, err));
	for (const kb_file *file = collection->files.files; file < collection->files.files + collection->files.count;
	     file++)
		bytes += file->data == NULL && file->size <= FILE_BYTES_MAX ? file->size : 0;
	if (bytes > POOL_BYTES_MAX)
		return KB_OK;
	KB_TRY(kb_bundle_files(&all, collection, err));
	rc = kb_bundle_fetch_small(all.files, all.count, FILE_BYTES_MAX, collection, self->pool, err);
done:
	kb_fileset_dispose(&all);
	return rc;
}

static kb_status put_set(source_listing *self, const kb_bundle *run, const char *anchor, kb_error *err)
{
	size_t count, shown = 0;
	kb_file *sources;
	kb_fileset files = {0};
	kb_status rc;

	KB_TRY(fetch_collection(self, run->collection, err));
	KB_TRY(kb_bundle_files(&files, run, err));
	sources = kb_fileset_range(&count, &files, KB_SOURCES);
	if (has_room(self))
		KB_TRY(kb_bundle_fetch_small(sources, count < SET_FILES_MAX ? count : SET_FILES_MAX, FILE_BYTES_MAX,
		                             run, self->pool, err));
	kb_buf_printf(self->out, "<details class=card><summary>%zu file%s, first used by ", count, kb_plural(count));
	kb_put_html(self->out, run->info.name);
	kb_buf_printf(self->out, "</summary><div class=files id=%s>", anchor);
	for (; shown < count && shown < SET_FILES_MAX && self->files < FILES_MAX; shown++, self->files++)
		KB_TRY(put_file(self, &sources[shown], err));
	if (shown < count)
		kb_buf_printf(self->out, "<p class=soft>%zu more are in the bundle.</p>", count - shown);
	kb_buf_puts(self->out, "</div></details>\n");
done:
	kb_fileset_dispose(&files);
	return kb_within(rc, err, "%s", run->path);
}

kb_status kb_page_sources(kb_buf *out, const kb_catalog *catalog, kb_error *err)
{
	source_listing self = {.out = out};
	char anchor[32];
	kb_status rc = KB_OK;

	KB_PASS(kb_scratch_make(self.pool, err));
	for (size_t i = 0; i < catalog->count; i++) {
		if (kb_page_sources_anchor(anchor, catalog->runs[i].bundle)[0] == '\0' ||
		    kb_index_has(&self.seen, anchor))
			continue;
		if (kb_index_count(&self.seen) == 0)
			kb_buf_puts(
			        out,
			        "<h2>Sources</h2><p class=soft>Large and binary files are only named; <code>kbundle unpack</code> gives them all.</p>");
		KB_TRY(kb_index_set(&self.seen, anchor, 0, err));
		KB_TRY(put_set(&self, catalog->runs[i].bundle, anchor, err));
	}
done:
	kb_index_dispose(&self.seen);
	kb_folder_remove(self.pool);
	return rc;
}
