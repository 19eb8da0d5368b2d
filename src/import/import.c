/* Telling the kinds of input apart, by their content. */
#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "checkout/repository.h"
#include "formats/dialect.h"
#include "import/importer.h"
#include "spec/kernelbench.h"
#include "spec/settings.h"

#include <stdio.h>
#include <string.h>

#define INPUT_MAX (1024 * KB_MIB)

typedef enum { RECORDS, TIMINGS, CANDIDATES, BENCHMARKS } input_kind;

/* The first key decides, so that a fault later in the file is reported as a fault of that kind of file. */
static input_kind kind_of(const char *text)
{
	static const char blank[] = " \t\n\xc2\xa0";
	char key[32];

	text += strspn(text, blank);
	if (*text != '{' || text[1 + strspn(text + 1, blank)] != '"')
		return RECORDS;
	text += 2 + strspn(text + 1, blank);
	snprintf(key, sizeof key, "%.*s", (int)strcspn(text, "\""), text);
	if (kb_text_equal(key, "context") || kb_text_equal(key, "meta") || kb_text_equal(key, "devices") ||
	    kb_text_equal(key, "benchmarks"))
		return BENCHMARKS;
	if (kb_is_level(key))
		return TIMINGS;
	return key[0] != '\0' && key[strspn(key, "0123456789")] == '\0' ? CANDIDATES : RECORDS;
}

static kb_status import_text(kb_importer *self, const char *file, const kb_buf *text, kb_error *err)
{
	input_kind kind = kb_text_equal(kb_path_name(file), KB_EVAL_RESULTS) ? CANDIDATES : kind_of(text->data);
	char folder[PATH_MAX];
	json_t *document;
	kb_status rc;

	if (kind == RECORDS)
		return kb_import_records(self, text, err);
	if ((rc = kb_json_parse_python(&document, text, err)) != KB_OK)
		return kb_text_equal(file, self->path) ? rc : kb_within(rc, err, KB_EVAL_RESULTS);
	if (kind == BENCHMARKS)
		rc = kb_import_benchmarks(self, document, err);
	else if (kind == TIMINGS)
		rc = kb_import_timings(self, document, err);
	else
		rc = kb_import_candidates(self, kb_path_parent(folder, file), document, err);
	json_decref(document);
	return rc;
}

static kb_status open_clone(kb_importer *self, kb_error *err)
{
	const char *const *clones = self->options->clones;

	if (clones == NULL || clones[0] == NULL)
		return KB_OK;
	if (clones[1] != NULL)
		return kb_fail(err, KB_EINPUT, "import takes one --repo");
	KB_PASS(kb_clone_open(&self->clone, clones[0], err));
	return self->clone.head != NULL ? KB_OK : kb_fail(err, KB_EINPUT, "%s: the clone has no commit", clones[0]);
}

kb_status kb_import(const char *path, const kb_options *given, kb_written_fn each, void *context, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_importer self = {
	        .path = path, .options = &options, .each = each, .context = context, .warned = json_object()};
	bool is_folder = kb_path_is_folder(path);
	char file[PATH_MAX];
	kb_buf text = {0};
	kb_status rc;

	KB_TRY(kb_settings_read(&self.settings, &options, err));
	KB_TRY(open_clone(&self, err));
	KB_TRY(kb_path_join(file, is_folder ? path : "", is_folder ? KB_EVAL_RESULTS : path, err));
	if (is_folder && !kb_path_exists(file))
		KB_TRY(kb_fail(err, KB_EINPUT, "%s: is a folder with no " KB_EVAL_RESULTS "; name the files to import",
		               path));
	KB_TRY(kb_text_load(&text, file, INPUT_MAX, err));
	rc = import_text(&self, file, &text, err);
	if (rc == KB_OK && self.count == 0)
		rc = self.passed_over > 0
		             ? kb_fail(err, KB_EINPUT, "--only picks none of its %zu results", self.passed_over)
		             : kb_fail(err, KB_EINPUT, "holds no result");
	rc = kb_within(rc, err, "%s", path);
done:
	kb_buf_dispose(&text);
	kb_repository_dispose(&self.clone);
	json_decref(self.settings);
	json_decref(self.warned);
	return rc;
}
