#include "import/importer.h"

#include "archive/name.h"
#include "compare/compare.h"
#include "spec/kernelbench.h"
#include "verify/agreement.h"

#include <strings.h>

/* Nothing here depends on the file, the clock or kbundle's version, so a record always gives the same id. */
kb_status kb_draft_start(kb_draft *draft, const kb_importer *importer, kb_error *err)
{
	double margin = importer->settings.given.protocol.margin;
	kb_result *result = &draft->result;
	char name[KB_BUNDLE_NAME_MAX + 1];
	size_t digests;
	kb_status rc = kb_record_check(&digests, &result->record, err);

	if (rc == KB_ECLAIM)
		return kb_fail(err, KB_ECLAIM, "%s; save the record again", err->message);
	KB_PASS(rc);
	draft->files.want = kb_bundle_want;
	result->kind = KB_KIND_RUN;
	result->origin = KB_IMPORTED;
	result->plan.name = kb_arena_copy(&result->arena,
	                                  kb_text_slug(name, sizeof name, kb_text_or(result->record.name, ""), "._"));
	result->plan.title = result->record.title;
	result->plan.protocol.margin = margin > 0 ? margin : KB_DEFAULT_MARGIN;
	result->half_unit_ns = kb_record_half_unit_ns(&result->record);
	KB_PUSH(&result->arena, &result->devices, kb_record_device(&result->record, &result->arena));
	KB_PASS(kb_arena_check(&result->arena, err));
	return kb_result_check_statistics(result, err);
}

static void warn_if_noisy(const kb_importer *importer, const kb_result *result, const char *label)
{
	size_t launches;
	double least = kb_result_least_margin(&launches, result), margin = result->plan.protocol.margin;

	if (least > margin)
		kb_notify(
		        importer->listener, KB_NOTICE_WARNING,
		        "%s: %s: too noisy ever to be reproduced within %g%% by %zu launches; it needs a --margin of at least %g",
		        importer->path, label, 100 * margin, launches, ceil(least * 1000) / 1000);
}

kb_status kb_draft_finish(kb_draft *draft, kb_importer *importer, const char *label, kb_status rc, kb_error *err)
{
	kb_written written = {0};

	if (rc == KB_OK)
		rc = kb_payload_put_result(&draft->files, &draft->result, err);
	if (rc == KB_OK)
		rc = kb_payload_write(&written, &draft->files, importer->destination, err);
	if (rc == KB_OK)
		warn_if_noisy(importer, &draft->result, label);
	if (rc == KB_OK && kb_record_has_excessive_speedup(&draft->result.record))
		kb_notify(importer->listener, KB_NOTICE_WARNING, "%s: %s: " KB_EXCESSIVE_SPEEDUP, importer->path,
		          label);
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
	kb_error ignored;
	va_list args;

	va_start(args, format);
	kb_vformat(text, sizeof text, format, args);
	va_end(args);
	if (kb_index_has(&importer->warned, text))
		return;
	kb_index_set(&importer->warned, text, 0, &ignored);
	kb_notify(importer->listener, KB_NOTICE_WARNING, "%s: %s", importer->path, text);
}

bool kb_name_is_json(const char *name)
{
	return strrchr(name, '.') != NULL && strcasecmp(strrchr(name, '.'), ".json") == 0;
}

void kb_name_lower_json(char *name)
{
	if (kb_name_is_json(name))
		memcpy(strrchr(name, '.'), ".json", sizeof ".json");
}

bool kb_importer_picks(kb_importer *importer, const char *level, const char *file)
{
	bool picked = kb_problem_is_picked(importer->only, level, file);

	importer->passed_over += !picked;
	return picked;
}
