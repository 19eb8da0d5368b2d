#include "job/anonymity.h"

#include "base/canonical.h"
#include "spec/spec.h"

#include <unistd.h>

kb_status kb_anonymity_strip_spec(const char *bag, const char *source, const char *seed, kb_error *err)
{
	json_t *written = NULL, *patch;
	const char *name;
	bool has_authors;
	char path[PATH_MAX];
	kb_buf text = {0};
	kb_status rc;

	KB_TRY(kb_path_join(path, bag, source, err));
	KB_TRY(kb_spec_parse(&written, path, err));
	has_authors = json_object_del(written, "authors") == 0;
	json_object_foreach (kb_json_at(written, "matrix.implementations"), name, patch)
		has_authors |= json_object_del(patch, "authors") == 0;
	if (!has_authors)
		goto done;
	/* A seed may have more digits than a JSON number keeps. */
	if (json_is_integer(json_object_get(written, "seed")))
		KB_TRY(kb_json_set(written, "seed", json_string(seed), err));
	kb_json_write(&text, written, KB_JSON_AS_BUILT);
	KB_TRY(kb_buf_check(&text, err));
	unlink(path);
	rc = kb_file_write(bag, source, text.data, text.len, false, err);
done:
	json_decref(written);
	kb_buf_dispose(&text);
	return rc;
}

static kb_status warn_if_named(const kb_file *file, const kb_list *names, kb_listener listener, kb_error *err)
{
	kb_buf data = {0};
	kb_status rc = kb_file_send(file, kb_sink_buf(&data), err);

	for (size_t i = 0; rc == KB_OK && i < names->count; i++) {
		const char *name = names->items[i];

		if (name[0] != '\0' && memmem(kb_buf_text(&data), data.len, name, strlen(name)) != NULL) {
			kb_notify(listener, KB_NOTICE_WARNING, "not anonymous: %s holds \"%s\"", file->path, name);
			break;
		}
	}
	kb_buf_dispose(&data);
	return rc;
}

kb_status kb_anonymity_warn(const kb_fileset *files, const kb_list *identities, const kb_texts *authors,
                            kb_listener listener, kb_error *err)
{
	kb_list names = {0};
	kb_status rc;

	kb_list_extend(&names, identities);
	for (size_t i = 0; i < authors->count; i++) {
		const char *author = authors->items[i], *comma = strstr(author, ", ");

		kb_list_add(&names, author);
		if (comma != NULL)
			kb_list_printf(&names, "%s %.*s", comma + 2, (int)(comma - author), author);
	}
	rc = kb_list_check(&names, err);
	for (size_t i = 0; rc == KB_OK && i < files->count; i++)
		rc = warn_if_named(&files->files[i], &names, listener, err);
	kb_list_dispose(&names);
	return rc;
}
