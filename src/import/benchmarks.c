/* The saved JSON of nvbench or Google Benchmark, as reported bundles. Host names and paths stay behind. */
#include "formats/output.h"
#include "import/input.h"
#include "import/reported.h"

#include <stdio.h>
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
	kb_entry entry = {
	        .figures = found->summary, .device = kb_text_or(found->device_name, ""), .on_cpu = found->on_cpu};
	char full[1024];
	kb_reported reported = {
	        .entry = &entry,
	        .source = kb_output_format_of(document),
	        .name = full,
	        .title = found->name,
	        .benchmark = "",
	        .id = found->name,
	        .workload = full,
	        .status = kb_run_status_names[found->error != NULL ? KB_RUN_RUNTIME_ERROR : KB_RUN_PASSED],
	        .samples = &draft->result.samples,
	        .architecture = found->architecture,
	        .time_s = time_of(document),
	};

	snprintf(full, sizeof full, "%s %s", reported.source, found->name);
	draft->result.samples = found->samples;
	found->samples = (kb_samples){0};
	return kb_draft_report(draft, importer, &reported, err);
}

static kb_status import_json(kb_importer *importer, json_t *document, const char *file, kb_error *err)
{
	const char *format = kb_output_format_of(document);
	kb_program_cases cases = {0};
	char folder[PATH_MAX];
	size_t skipped = 0;
	kb_status rc;

	if (json_object_get(document, "machine_info") != NULL)
		return kb_fail(
		        err, KB_EINPUT,
		        "is the JSON of pytest-benchmark, which is not imported; time its tests with kbundle run");
	if (format == NULL)
		return kb_fail(err, KB_EINPUT, "has no list of \"benchmarks\"");
	if (importer->clone.git != NULL)
		return kb_fail(
		        err, KB_EINPUT,
		        "does not say which sources were timed, so --repo cannot add them; time them with kbundle run");
	KB_TRY(kb_output_format_named(format)->read_cases(&cases, document,
	                                                  (kb_output_place){kb_path_parent(folder, file), ""}, err));
	KB_TRY(kb_arena_check(&cases.arena, err));
	KB_EACH (found, cases.list) {
		kb_draft draft = {0};

		if (!kb_name_is_picked(importer->only, found->name))
			importer->passed_over++;
		else if (found->skipped != NULL)
			skipped++;
		else
			KB_TRY(kb_draft_finish(&draft, importer, found->name,
			                       draft_case(&draft, importer, document, found, err), err));
	}
	if (skipped > 0)
		kb_notify(importer->listener, KB_NOTICE_PROGRESS, "%s: passed over %zu case%s that %s skipped",
		          importer->path, skipped, kb_plural(skipped), format);
done:
	kb_program_dispose(&cases);
	return rc;
}

static bool recognises(const char *key, const char *file)
{
	(void)file;
	return kb_text_equal(key, "context") || kb_text_equal(key, "meta") || kb_text_equal(key, "devices") ||
	       kb_text_equal(key, "benchmarks") || kb_text_equal(key, "machine_info");
}

const kb_input_kind kb_benchmarks_input = {.recognises = recognises, .import_json = import_json};
