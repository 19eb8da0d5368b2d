/* KernelIndex records as reported bundles. */
#include "base/text.h"
#include "bundle/bundle.h"
#include "import/scan.h"
#include "record/index.h"
#include "spec/protocol.h"

#define RECORDS_FILE_MAX (1024 * KB_MIB)

typedef struct {
	const char *path;
	kb_scanner scanner;
	const kb_options *options;
	kb_import_fn each;
	void *context;
	size_t count;
} importer;

/* Nothing here depends on the file, the clock or kbundle's version, so a record always gives the same id. */
static json_t *describe(const json_t *record)
{
	const json_t *title = kb_json_at(record, "run.metadata.title");
	char name[201];

	kb_text_slug(name, sizeof name, kb_json_text(record, "run.metadata.name"), "._");
	return json_pack("{ss ss ss sO* s[o] s{sf} sf}", "kind", "run", "origin", "imported", "name", name, "title",
	                 json_is_string(title) ? title : NULL, "devices", kb_index_device(record), "protocol", "margin",
	                 KB_DEFAULT_MARGIN, "halfUnitNs", kb_index_half_unit_ns(record));
}

/* No manifest names the run's own digest, but a page shows the start of it on a line of its own. */
static void compare_with_page(const importer *self, const char *run_digest)
{
	const char *page = self->scanner.text;
	char line[32];

	snprintf(line, sizeof line, "\n%.23s", run_digest);
	if (kb_scan_is_page(&self->scanner) && strstr(page, "\nsha256:") != NULL && strstr(page, line) == NULL)
		kb_notify(self->options, KB_NOTICE_WARNING,
		          "%s: the run's digest is %s, which the page does not show; was the JSON edited?", self->path,
		          run_digest);
}

static kb_status import_record(kb_written *out, const importer *self, json_t *record, kb_error *err)
{
	kb_fileset files = {.want = kb_result_want};
	kb_result result = {.record = json_incref(record)};
	json_t *meta = NULL;
	size_t digests;
	kb_status rc;

	rc = kb_index_check(result.run_digest, &digests, record, err);
	if (rc == KB_ECLAIM)
		rc = kb_fail(err, KB_ECLAIM, "%s; save the record again", err->message);
	KB_TRY(rc);
	compare_with_page(self, result.run_digest);
	if ((meta = describe(record)) == NULL)
		KB_TRY(kb_fail_memory(err));
	KB_TRY(kb_meta_read(&result.meta, meta, err));
	KB_TRY(kb_result_store(&files, &result, err));
	rc = kb_payload_write(out, &files, self->options, err);
done:
	json_decref(meta);
	kb_result_dispose(&result);
	kb_fileset_dispose(&files);
	return rc;
}

static void refuse(importer *self, kb_error *err)
{
	kb_error_prepend(err, "%s", self->path);
	self->each(NULL, err, self->context);
	self->count++;
}

static kb_status import_value(importer *self, json_t *value, kb_error *err)
{
	bool is_list = json_is_array(value);

	for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++) {
		kb_written written = {0};

		if (import_record(&written, self, is_list ? json_array_get(value, i) : value, err) == KB_OK) {
			self->each(&written, NULL, self->context);
			self->count++;
			continue;
		}
		KB_PASS(kb_cancel_check(err));
		kb_error_prepend(err, is_list ? "record %zu" : "line %zu", is_list ? i + 1 : self->scanner.line);
		refuse(self, err);
	}
	return KB_OK;
}

kb_status kb_import(const char *path, const kb_options *options, kb_import_fn each, void *context, kb_error *err)
{
	importer self = {.path = path, .options = options, .each = each, .context = context};
	json_t *value = NULL;
	kb_buf text = {0};
	kb_status rc;

	KB_TRY(kb_text_load(&text, path, RECORDS_FILE_MAX, err));
	self.scanner = (kb_scanner){.text = text.data, .len = text.len};
	for (;;) {
		if (kb_scan_next(&value, &self.scanner, err) != KB_OK) {
			refuse(&self, err);
			continue;
		}
		if (value == NULL)
			break;
		rc = import_value(&self, value, err);
		json_decref(value);
		KB_TRY(rc);
	}
	if (self.count == 0)
		rc = kb_fail(
		        err, KB_EINPUT,
		        "%s: holds no KernelIndex record; save its JSON, or the page's text with the manifest shown",
		        path);
done:
	kb_buf_dispose(&text);
	return rc;
}
