#include "pack/collection.h"

#include "archive/layout.h"
#include "model/paths.h"
#include "pack/attest.h"
#include "pack/store.h"
#include "verify/bundle.h"
#include "verify/contents.h"
#include "verify/readme.h"
#include "verify/table.h"

/* A member of a collection is fetched with all of that, in one pass. */
static kb_status add_member(kb_collection *listing, kb_store *store, const kb_bundle *member, const kb_bundle *before,
                            const char *pool, kb_error *err)
{
	kb_fileset files = {0}, outer = {0};
	kb_status rc;

	if (member->collection != NULL && (before == NULL || before->collection != member->collection))
		KB_TRY(kb_bundle_fetch(&outer, member->collection, pool, NULL, err));
	KB_TRY(kb_bundle_fetch(&files, member, pool, NULL, err));
	rc = kb_store_add(store, listing, member, &files, err);
done:
	kb_fileset_dispose(&files);
	kb_fileset_dispose(&outer);
	return kb_within(rc, err, "%s", member->path);
}

/* It goes through a file, since it may be too long to count as metadata. */
static kb_status add_index(kb_fileset *files, const kb_collection *listing, const char *pool, kb_error *err)
{
	char path[PATH_MAX];
	int fd;

	KB_PASS(kb_path_join(path, pool, KB_INDEX, err));
	KB_PASS(kb_file_create(&fd, path, false, err));
	KB_PASS(kb_file_close(fd, kb_contents_write(kb_sink_fd(&fd), listing, files, err), err));
	return kb_fileset_put_file(files, KB_INDEX, pool, KB_INDEX, err);
}

kb_status kb_collection_write(kb_written *out, kb_collection *listing, const kb_bundle *const *members, size_t count,
                              const kb_bundle *subject, kb_destination destination, kb_error *err)
{
	kb_buf table = {0}, readme = {0};
	kb_store store = {0};
	char pool[PATH_MAX];
	kb_status rc;

	KB_PASS(kb_scratch_make(pool, err));
	kb_table_write_header(&table);
	for (size_t i = 0; i < count; i++) {
		KB_TRY(add_member(listing, &store, members[i], i > 0 ? members[i - 1] : NULL, pool, err));
		kb_table_write_row(&table, members[i]);
	}
	kb_fileset_sort(&store.files);
	if (subject != NULL)
		KB_TRY(kb_subject_carry(&store.files, subject, err));
	KB_TRY(add_index(&store.files, listing, pool, err));
	kb_readme_write_collection(&readme, listing, true);
	KB_TRY(kb_fileset_put_buf(&store.files, KB_PAYLOAD KB_TABLE, &table, err));
	KB_TRY(kb_payload_put_json(&store.files, KB_PAYLOAD KB_DESCRIPTION, kb_collection_document(listing),
	                           KB_JSON_AS_BUILT, err));
	KB_TRY(kb_fileset_put_buf(&store.files, KB_README, &readme, err));
	rc = kb_payload_write(out, &store.files, destination, err);
done:
	kb_buf_dispose(&table);
	kb_buf_dispose(&readme);
	kb_store_dispose(&store);
	kb_folder_remove(pool);
	return rc;
}
