#include "base/embedded.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

const char *kb_embedded_text(const char *name)
{
	const kb_embedded *file = kb_embedded_files;

	while (file->name != NULL && !kb_text_equal(file->name, name))
		file++;
	return file->text;
}

kb_status kb_embedded_unpack(const char *folder, const char *prefix, kb_error *err)
{
	for (const kb_embedded *file = kb_embedded_files; file->name != NULL; file++)
		if (kb_text_starts(file->name, prefix))
			KB_PASS(kb_file_write(folder, file->name, file->text, file->size,
			                      kb_text_ends(file->name, ".sh"), err));
	return KB_OK;
}
