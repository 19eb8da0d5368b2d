/* Telling the kinds of input apart, by their content. */
#include "base/options.h"
#include "formats/dialect.h"
#include "import/input.h"
#include "spec/kernelbench.h"

#include <stdio.h>
#include <strings.h>

static const kb_input_kind *kind_of(const char *text, const char *file)
{
#define ROW(name) &kb_##name##_input,
	static const kb_input_kind *const kinds[] = {KB_INPUT_KINDS(ROW)};
	static const char blank[] = " \t\n\xc2\xa0";
	const char *start = text + strspn(text, blank),
	           *brace = *start == '[' ? start + 1 + strspn(start + 1, blank) : start,
	           *quote = *brace == '{' ? brace + 1 + strspn(brace + 1, blank) : "";
	char key[32] = "";
	size_t i = 0;

	if (*quote == '"')
		snprintf(key, sizeof key, "%.*s", (int)strcspn(quote + 1, "\""), quote + 1);
	while (i + 1 < KB_COUNT(kinds) && !kinds[i]->recognises(key, file))
		i++;
	return kinds[i];
}

static kb_status import_text(kb_importer *self, const char *file, const kb_buf *text, kb_error *err)
{
	const kb_input_kind *kind = kind_of(text->data, file);
	json_t *document;
	kb_status rc;

	if (kind->import_text != NULL)
		return kind->import_text(self, text, err);
	if ((rc = kb_json_parse_python(&document, text, err)) != KB_OK)
		return kb_text_equal(file, self->path) ? rc : kb_within(rc, err, KB_EVAL_RESULTS);
	rc = kind->import_json(self, document, file, err);
	json_decref(document);
	return rc;
}

static kb_status open_clone(kb_importer *self, const char *const *clones, kb_error *err)
{

	if (clones == NULL || clones[0] == NULL)
		return KB_OK;
	if (clones[1] != NULL)
		return kb_fail(err, KB_EINPUT, "import takes one --repo");
	KB_PASS(kb_clone_open(&self->clone, clones[0], err));
	return self->clone.head != NULL ? KB_OK : kb_fail(err, KB_EINPUT, "%s: the clone has no commit", clones[0]);
}

/* The path that a folder's results have, or would have. */
static kb_status find_results(char out[PATH_MAX], const char *folder, kb_error *err)
{
	const char *name = KB_EVAL_RESULTS;
	kb_list names = {0};
	kb_status rc;

	KB_TRY(kb_folder_list(&names, folder, err));
	for (size_t i = 0; i < names.count; i++)
		if (strcasecmp(names.items[i], KB_EVAL_RESULTS) == 0)
			name = names.items[i];
	rc = kb_path_join(out, folder, name, err);
done:
	kb_list_dispose(&names);
	return rc;
}

kb_status kb_import(const char *path, const kb_options *given, kb_written_fn each, void *context, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_importer self = {.path = path,
	                    .destination = kb_destination_of(&options),
	                    .listener = kb_listener_of(&options),
	                    .only = options.only,
	                    .protocol = options.protocol,
	                    .by_reference = options.by_reference,
	                    .each = each,
	                    .context = context};
	bool is_folder = kb_path_is_folder(path);
	char file[PATH_MAX];
	kb_buf text = {0};
	kb_status rc;

	KB_TRY(kb_settings_read(&self.settings, options.protocol, options.settings, err));
	KB_TRY(open_clone(&self, options.clones, err));
	KB_TRY(is_folder ? find_results(file, path, err) : kb_path_join(file, "", path, err));
	if (is_folder && !kb_path_exists(file)) {
		rc = kb_traces_are_in(path) ? kb_traces_import_folder(&self, err)
		                            : kb_fail(err, KB_EINPUT,
		                                      "is a folder with no " KB_EVAL_RESULTS
		                                      " and no traces of FlashInfer-Bench; name the files to import");
	} else {
		KB_TRY(kb_text_load(&text, file, KB_INPUT_MAX, err));
		rc = import_text(&self, file, &text, err);
	}
	if (rc == KB_OK && self.count == 0)
		rc = self.passed_over > 0
		             ? kb_fail(err, KB_EINPUT, "--only picks none of its %zu results", self.passed_over)
		             : kb_fail(err, KB_EINPUT, "holds no result");
	rc = kb_within(rc, err, "%s", path);
done:
	kb_buf_dispose(&text);
	kb_repository_dispose(&self.clone);
	kb_settings_dispose(&self.settings);
	kb_index_dispose(&self.warned);
	return rc;
}
