/* The saved JSON of nvbench or Google Benchmark, as reported bundles. Host names and paths stay behind. */
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/program.h"
#include "import/importer.h"
#include "import/reported.h"
#include "model/record.h"
#include "model/samples.h"
#include "spec/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Google Benchmark writes a local time with its offset. Without an offset the time is unknown. */
static int64_t time_of(const json_t *document)
{
	struct tm parts = {0};
	const char *end = strptime(kb_json_text(document, "context.date"), "%Y-%m-%dT%H:%M:%S%z", &parts);
	long offset = parts.tm_gmtoff;

	return end != NULL && *end == '\0' ? timegm(&parts) - offset : 0;
}

static kb_status draft_case(kb_draft *draft, const kb_importer *importer, const json_t *document,
                            kb_program_case *found, kb_error *err)
{
	const char *format = kb_program_format(document), *name = kb_json_text(found->facts, "name");
	const json_t *error = json_object_get(found->facts, "error");
	kb_entry entry = {.figures = kb_record_figures(NULL), .device = kb_json_text(found->facts, "device.name")};
	char full[1024];
	kb_reported reported = {
	        .entry = &entry,
	        .source = format,
	        .name = full,
	        .title = name,
	        .benchmark = "",
	        .id = name,
	        .workload = full,
	        .status = error != NULL ? "runtime_error" : "passed",
	        .samples = &found->samples,
	        .architecture = json_string_value(kb_json_at(found->facts, "device.architecture")),
	        .time_s = time_of(document),
	};
	json_t *record = NULL;
	kb_status rc;

	snprintf(full, sizeof full, "%s %s", format, name);
	entry.figures.mean_ns = kb_json_number(found->facts, "meanNs");
	entry.figures.std_ns = kb_json_number(found->facts, "stdNs");
	entry.figures.samples = (size_t)json_number_value(json_object_get(found->facts, "count"));
	KB_TRY(kb_reported_record(&record, &reported, err));
	KB_TRY(kb_draft_start(draft, importer, record, err));
	draft->result.samples = found->samples;
	found->samples = (kb_samples){0};
done:
	json_decref(record);
	return rc;
}

kb_status kb_import_benchmarks(kb_importer *importer, const json_t *document, kb_error *err)
{
	const char *format = kb_program_format(document);
	kb_program_cases cases = {0};
	char folder[PATH_MAX];
	size_t skipped = 0;
	kb_status rc;

	if (format == NULL)
		return kb_fail(err, KB_EINPUT, "has no list of \"benchmarks\"");
	if (importer->clone.git != NULL)
		return kb_fail(
		        err, KB_EINPUT,
		        "does not say which sources were timed, so --repo cannot add them; time them with kbundle run");
	if (kb_text_equal(format, KB_NVBENCH))
		KB_TRY(kb_nvbench_read(&cases, document, kb_path_parent(folder, importer->path), "", err));
	else
		KB_TRY(kb_gbench_read(&cases, document, err));
	for (size_t i = 0; i < cases.count; i++) {
		const char *name = kb_json_text(cases.cases[i].facts, "name");
		kb_draft draft = {0};

		if (!kb_name_is_picked(importer->options, name))
			importer->passed_over++;
		else if (json_object_get(cases.cases[i].facts, "skipped") != NULL)
			skipped++;
		else
			KB_TRY(kb_draft_finish(&draft, importer, name,
			                       draft_case(&draft, importer, document, &cases.cases[i], err), err));
	}
	if (skipped > 0)
		kb_notify(importer->options, KB_NOTICE_PROGRESS, "%s: passed over %zu case%s that %s skipped",
		          importer->path, skipped, kb_plural(skipped), format);
done:
	kb_program_dispose(&cases);
	return rc;
}
