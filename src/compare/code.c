#include "compare/code.h"

#include "base/index.h"
#include "base/text.h"
#include "model/paths.h"

enum { NAMED_MAX = 4 };

static kb_status index_paths(kb_index *out, const kb_listed_files *code, kb_error *err)
{
	for (size_t i = 0; i < code->count; i++)
		KB_PASS(kb_index_set(out, code->items[i].path, i, err));
	return KB_OK;
}

static const char *digest_of(const char *path, const kb_listed_files *code, const kb_index *index)
{
	return kb_index_has(index, path) ? code->items[kb_index_get(index, path)].sha256 : NULL;
}

static kb_status check_folder(const char *key, const kb_listed_files *code, const kb_fileset *files, const char *folder,
                              kb_error *err)
{
	size_t count;
	const kb_file *held = kb_fileset_range(&count, files, folder);
	kb_index index = {0};
	kb_status rc = index_paths(&index, code, err);

	if (rc == KB_OK && kb_index_count(&index) != code->count)
		rc = kb_fail(err, KB_ECLAIM, KB_DESCRIPTION ": %s: a path is listed twice", key);
	for (size_t i = 0; rc == KB_OK && i < count; i++)
		if (strcmp(kb_text_or(digest_of(held[i].path + strlen(folder), code, &index), ""), held[i].sha256) != 0)
			rc = kb_fail(err, KB_ECLAIM, "%s: is not the machine code that " KB_DESCRIPTION " lists",
			             held[i].path);
	kb_index_dispose(&index);
	return rc;
}

kb_status kb_code_check(const kb_result *result, const kb_fileset *files, kb_error *err)
{
	KB_PASS(check_folder("code", &result->code, files, KB_CODE, err));
	return check_folder("triton", &result->triton, files, KB_TRITON, err);
}

bool kb_code_is_bookkeeping(const char *path)
{
	static const char *const endings[] = {".log",        "/CMakeCache.txt", "/cmake_install.cmake",
	                                      "/.ninja_log", "/.ninja_deps",    "/config.status"};
	const char *own = strstr(path, "/CMakeFiles/");
	bool found = own != NULL && (strstr(own, ".dir/") == NULL || !kb_text_ends(path, ".o"));

	for (size_t i = 0; i < KB_COUNT(endings); i++)
		found |= kb_text_ends(path, endings[i]);
	return found;
}

size_t kb_code_count(const kb_listed_files *code)
{
	size_t count = 0;

	KB_EACH (file, *code)
		count += !kb_code_is_bookkeeping(file->path);
	return count;
}

static void add_difference(kb_buf *out, size_t *count, const char *path, const char *how)
{
	if (++*count <= NAMED_MAX)
		kb_buf_printf(out, "%s%s %s", *count > 1 ? ", " : "", path, how);
}

void kb_code_compare(kb_buf *out, const kb_listed_files *before, const kb_listed_files *after)
{
	kb_index old_paths = {0}, new_paths = {0};
	size_t count = 0;
	kb_error err;

	if (index_paths(&old_paths, before, &err) != KB_OK || index_paths(&new_paths, after, &err) != KB_OK)
		add_difference(out, &count, "the code", "could not be compared");
	KB_EACH (file, *before)
		if (!kb_code_is_bookkeeping(file->path) &&
		    !kb_text_equal(file->sha256, digest_of(file->path, after, &new_paths)))
			add_difference(out, &count, file->path,
			               kb_index_has(&new_paths, file->path) ? "differs" : "was not built");
	KB_EACH (file, *after)
		if (!kb_code_is_bookkeeping(file->path) && !kb_index_has(&old_paths, file->path))
			add_difference(out, &count, file->path, "is new");
	if (count > NAMED_MAX)
		kb_buf_printf(out, ", and so on for %zu more", count - NAMED_MAX);
	kb_index_dispose(&old_paths);
	kb_index_dispose(&new_paths);
}

size_t kb_cubins_count(const kb_listed_files *triton)
{
	size_t count = 0;

	KB_EACH (file, *triton)
		count += kb_text_ends(file->path, ".cubin");
	return count;
}

/* The number of cubins in `these` that are not among `others`. */
static size_t count_only_in(const kb_listed_files *these, const kb_listed_files *others, bool *failed)
{
	kb_index digests = {0};
	size_t count = 0;
	kb_error err;

	KB_EACH (file, *others)
		if (kb_text_ends(file->path, ".cubin"))
			*failed |= kb_index_set(&digests, file->sha256, 0, &err) != KB_OK;
	KB_EACH (file, *these)
		count += kb_text_ends(file->path, ".cubin") && !kb_index_has(&digests, file->sha256);
	kb_index_dispose(&digests);
	return count;
}

void kb_cubins_compare(kb_buf *out, const kb_listed_files *before, const kb_listed_files *after)
{
	size_t old_count = kb_cubins_count(before), new_count = kb_cubins_count(after), lost, gained;

	if (old_count == 0 || new_count == 0)
		return;
	lost = count_only_in(before, after, &out->failed);
	gained = count_only_in(after, before, &out->failed);
	if (lost + gained > 0)
		kb_buf_printf(out, "different: of %zu cubin%s now, %zu %s new; of %zu before, %zu %s not compiled",
		              new_count, kb_plural(new_count), gained, gained == 1 ? "is" : "are", old_count, lost,
		              lost == 1 ? "was" : "were");
	else if (new_count == 1)
		kb_buf_puts(out, "the same cubin was compiled");
	else
		kb_buf_printf(
		        out, "the same %zu cubins were compiled, though an autotuner may have picked others among them",
		        new_count);
}
