/* KernelIndex records as reported bundles. */
#include "import/input.h"
#include "import/problem.h"
#include "import/scan.h"

#include <stdio.h>

typedef struct {
	kb_importer *importer;
	kb_scanner scanner;
	kb_history history; /* of the timing file that the last record named */
} reader;

/* No manifest names the run's own digest, but a page shows the start of it on a line of its own. */
static void compare_with_page(const reader *self, const char *run_digest)
{
	const char *page = self->scanner.text;
	char line[32];

	snprintf(line, sizeof line, "\n%.23s", run_digest);
	if (kb_scan_is_page(&self->scanner) && strstr(page, "\nsha256:") != NULL && strstr(page, line) == NULL)
		kb_importer_warn(self->importer,
		                 "the run's digest is %s, which the page does not show; was the JSON edited?",
		                 run_digest);
}

/* The index calls a baseline HOST/IMPLEMENTATION/LEVEL/FILE. */
static kb_entry entry_of(char level[PATH_MAX], const kb_record *record)
{
	const char *id = kb_text_or(record->source.id, "");

	return (kb_entry){.level = kb_path_name(kb_path_parent(level, id)),
	                  .file = kb_path_name(id),
	                  .figures = kb_record_figures(record)};
}

static kb_status add_sources(kb_draft *draft, reader *self, kb_entry entry, kb_error *err)
{
	const char *benchmark = kb_text_or(draft->result.record.source.benchmark, "");
	const kb_revision *version;

	if (!kb_record_is_kernelbench(&draft->result.record) || benchmark[0] == '\0' || entry.file[0] == '\0')
		return kb_fail(err, KB_EINPUT, "names no timing file of KernelBench; import it without --repo");
	entry.device = kb_result_device(&draft->result)->name;
	KB_PASS(kb_history_open(&self->history, &self->importer->clone, self->importer->clone.folder, benchmark, err));
	KB_PASS(kb_history_find(&version, &self->history, &entry, err));
	return kb_draft_add_baseline(draft, self->importer, version, &entry, err);
}

static kb_status import_record(reader *self, json_t *record, const char *label, kb_error *err)
{
	char level[PATH_MAX];
	kb_draft draft = {0};
	kb_entry entry;
	kb_status rc;

	KB_TRY(kb_record_read(&draft.result.record, record, &draft.result.arena, err));
	entry = entry_of(level, &draft.result.record);
	if (!kb_importer_picks(self->importer, entry.level, entry.file)) {
		kb_result_dispose(&draft.result);
		return KB_OK;
	}
	KB_TRY(kb_draft_start(&draft, self->importer, err));
	compare_with_page(self, draft.result.record.run_digest);
	if (self->importer->clone.git != NULL)
		rc = add_sources(&draft, self, entry, err);
	else
		kb_importer_lacks_clone(self->importer);
done:
	return kb_draft_finish(&draft, self->importer, label, rc, err);
}

static kb_status import_value(reader *self, json_t *value, kb_error *err)
{
	bool is_list = json_is_array(value);
	char label[32];

	for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++) {
		snprintf(label, sizeof label, "%s %zu", is_list ? "record" : "line",
		         is_list ? i + 1 : self->scanner.line);
		KB_PASS(import_record(self, is_list ? json_array_get(value, i) : value, label, err));
	}
	return KB_OK;
}

static kb_status import_text(kb_importer *importer, const kb_buf *text, kb_error *err)
{
	reader self = {.importer = importer, .scanner = {.text = text->data, .len = text->len}};
	json_t *value = NULL;
	kb_status rc;

	for (;;) {
		if ((rc = kb_scan_next(&value, &self.scanner, err)) != KB_OK) {
			KB_TRY(kb_draft_finish(&(kb_draft){0}, importer, NULL, rc, err));
			continue;
		}
		if (value == NULL)
			break;
		rc = import_value(&self, value, err);
		json_decref(value);
		KB_TRY(rc);
	}
	if (importer->count + importer->passed_over == 0)
		rc = kb_fail(
		        err, KB_EINPUT,
		        "holds no KernelIndex record and no JSON of KernelBench, FlashInfer-Bench, nvbench or Google Benchmark; save a record's JSON, or its page's text with the manifest shown");
done:
	kb_history_dispose(&self.history);
	return rc;
}

const kb_input_kind kb_kernelindex_input = {.import_text = import_text};
