#include "run/harness.h"

#include "base/text.h"

const kb_embedded *kb_harness_find(const char *name)
{
	const kb_embedded *file = kb_harness_files;

	while (file->name != NULL && !kb_text_equal(file->name, name))
		file++;
	return file;
}

kb_status kb_harness_unpack(const char *work, kb_error *err)
{
	char folder[PATH_MAX];

	KB_PASS(kb_path_join(folder, work, "harness", err));
	for (const kb_embedded *file = kb_harness_files; file->name != NULL; file++)
		KB_PASS(kb_file_write(folder, file->name, file->data, file->size, kb_text_ends(file->name, ".sh"),
		                      err));
	return KB_OK;
}
