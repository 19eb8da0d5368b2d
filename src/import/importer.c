#include "import/importer.h"

#include "base/error.h"
#include "base/text.h"
#include "compare/compare.h"
#include "model/protocol.h"
#include "model/record.h"
#include "spec/kernelbench.h"
#include "verify/bundle.h"

#include <math.h>
#include <stdarg.h>

/* Nothing here depends on the file, the clock or kbundle's version, so a record always gives the same id. */
static json_t *describe(const json_t *record, const json_t *settings)
{
	const json_t *title = kb_json_at(record, "run.metadata.title"),
	             *margin = kb_json_at(settings, "protocol.margin");
	char name[201];

	kb_text_slug(name, sizeof name, kb_json_text(record, "run.metadata.name"), "._");
	return json_pack("{ss ss ss sO* s[o] s{sf} sf s[] s[]}", "kind", "run", "origin", "imported", "name", name,
	                 "title", json_is_string(title) ? title : NULL, "devices", kb_record_device(record), "protocol",
	                 "margin", margin != NULL ? json_number_value(margin) : KB_DEFAULT_MARGIN, "halfUnitNs",
	                 kb_record_half_unit_ns(record), "pins", "executable");
}

kb_status kb_draft_start(kb_draft *out, const kb_importer *importer, json_t *record, kb_error *err)
{
	size_t digests;
	kb_status rc;

	out->files.want = kb_result_want;
	out->result.record = json_incref(record);
	rc = kb_record_check(out->result.run_digest, &digests, record, err);
	if (rc == KB_ECLAIM)
		return kb_fail(err, KB_ECLAIM, "%s; save the record again", err->message);
	KB_PASS(rc);
	KB_PASS(kb_result_check_statistics(&out->result, err));
	return (out->result.meta = describe(record, importer->settings)) != NULL ? KB_OK : kb_fail_memory(err);
}

static void warn_if_noisy(const kb_importer *importer, const kb_result *result, const char *label)
{
	size_t launches;
	double least = kb_result_least_margin(&launches, result),
	       margin = kb_json_number(result->meta, "protocol.margin");

	if (least > margin)
		kb_notify(
		        importer->options, KB_NOTICE_WARNING,
		        "%s: %s: too noisy ever to be reproduced within %g%% by %zu launches; it needs a --margin of at least %g",
		        importer->path, label, 100 * margin, launches, ceil(least * 1000) / 1000);
}

static kb_status write_draft(kb_written *out, kb_draft *draft, const kb_options *options, kb_error *err)
{
	json_t *meta;

	KB_PASS(kb_meta_read(&meta, draft->result.meta, err));
	json_decref(draft->result.meta);
	draft->result.meta = meta;
	KB_PASS(kb_result_store(&draft->files, &draft->result, err));
	return kb_payload_write(out, &draft->files, options, err);
}

kb_status kb_draft_finish(kb_draft *draft, kb_importer *importer, const char *label, kb_status rc, kb_error *err)
{
	kb_written written = {0};

	if (rc == KB_OK)
		rc = write_draft(&written, draft, importer->options, err);
	if (rc == KB_OK)
		warn_if_noisy(importer, &draft->result, label);
	kb_result_dispose(&draft->result);
	kb_fileset_dispose(&draft->files);
	if (rc != KB_OK) {
		KB_PASS(kb_cancel_check(err));
		kb_error_prepend(err, "%s%s%s", importer->path, label != NULL ? ": " : "", label != NULL ? label : "");
	}
	importer->each(rc == KB_OK ? &written : NULL, rc == KB_OK ? NULL : err, importer->context);
	importer->count++;
	return KB_OK;
}

void kb_importer_warn(kb_importer *importer, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	kb_vformat(text, sizeof text, format, args);
	va_end(args);
	if (json_object_get(importer->warned, text) != NULL)
		return;
	json_object_set_new_nocheck(importer->warned, text, json_true());
	kb_notify(importer->options, KB_NOTICE_WARNING, "%s: %s", importer->path, text);
}

bool kb_importer_picks(kb_importer *importer, const char *level, const char *file)
{
	bool picked = kb_problem_is_picked(importer->options, level, file);

	importer->passed_over += !picked;
	return picked;
}
