/* FlashInfer-Bench's traces as reported bundles. Their logs stay behind, since they are full of local paths. */
#include "base/canonical.h"
#include "formats/dialect.h"
#include "import/flashinfer/recipe.h"
#include "import/input.h"
#include "import/reported.h"
#include "import/scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#define TRACES "traces"

enum { UUID_SHOWN = 8 }; /* its characters in a bundle's name */

typedef struct {
	kb_importer *importer;
	kb_dataset dataset;
	const char *file; /* below the input if that is a folder, and otherwise "" */
	size_t workloads;
} reader;

/* FlashInfer-Bench writes local time with no zone. 0 if it is no time. */
static int64_t time_of(bool *has_zone, const char *timestamp)
{
	struct tm parts = {0};
	const char *end = strptime(kb_text_or(timestamp, ""), "%Y-%m-%dT%H:%M:%S", &parts);
	long offset;

	if (end != NULL && *end == '.')
		end += 1 + strspn(end + 1, "0123456789");
	if ((*has_zone = end != NULL && *end != '\0'))
		end = strptime(end, "%z", &parts);
	offset = parts.tm_gmtoff;
	return end != NULL && *end == '\0' ? timegm(&parts) - offset : 0;
}

static json_t *number_of(kb_maybe_number number)
{
	return kb_json_finite(kb_number_or_nan(number));
}

static json_t *library(const kb_trace *trace, const char *name)
{
	return kb_json_clipped(kb_text_or(kb_pairs_find(&trace->libraries, name), ""), 100);
}

static json_t *software_of(const kb_trace *trace)
{
	json_t *others = json_object(), *pytorch = library(trace, "torch");
	bool failed = false;

	KB_EACH (one, trace->libraries)
		if (!kb_text_equal(one->name, "torch") && !kb_text_equal(one->name, "cuda") && one->value[0] != '\0')
			failed |= json_object_set_new(others, one->name, library(trace, one->name)) != 0;
	return json_pack("{so* so* so}", "framework",
	                 pytorch != NULL ? json_pack("{ss so}", "name", "pytorch", "version", pytorch) : NULL,
	                 "cudaToolkit", library(trace, "cuda"), "libraries", kb_json_unless(failed, others));
}

static void add_parts(kb_reported *reported, const kb_trace *trace, bool has_passed, kb_arena *arena)
{
	reported->software = kb_arena_keep(arena, software_of(trace));
	if (trace->correctness != NULL)
		reported->correctness =
		        kb_arena_keep(arena, json_pack("{ss so* so* so*}", "comparator", "flashinfer_bench_eval",
		                                       "maximumAbsoluteError", number_of(trace->max_absolute_error),
		                                       "maximumRelativeError", number_of(trace->max_relative_error),
		                                       "matchedRatio", number_of(trace->matched_ratio)));
	if (has_passed)
		reported->metrics =
		        kb_arena_keep(arena, json_pack("{so* so* so*}", "latency_ms", number_of(trace->latency_ms),
		                                       "reference_latency_ms", number_of(trace->reference_latency_ms),
		                                       "speedup_factor", number_of(trace->speedup)));
}

static const char *title_of(const kb_trace *trace, kb_arena *arena)
{
	kb_buf title = {0};
	const char *name;
	json_t *size;

	kb_buf_printf(&title, "%s, %s", trace->solution, trace->definition);
	json_object_foreach (trace->axes, name, size)
		kb_buf_printf(&title, ", %s %.0f", name, json_number_value(size));
	return kb_text_or(kb_arena_take(arena, &title), "");
}

static kb_status draft_record(kb_draft *draft, const kb_importer *importer, const kb_trace *trace, kb_error *err)
{
	kb_result *result = &draft->result;
	kb_arena *arena = &result->arena;
	const char *axes = kb_json_as_text(arena, trace->axes), *uuid = kb_text_or(trace->uuid, axes);
	bool has_passed = kb_text_equal(trace->status, "PASSED"), has_zone;
	kb_entry entry = {.figures = KB_NO_FIGURES, .device = kb_text_or(trace->hardware, "")};
	char status[32];
	kb_reported reported = {
	        .entry = &entry,
	        .source = KB_FLASHINFER,
	        .name = kb_arena_printf(arena, "flashinfer %.*s %.*s %.*s", (int)kb_text_prefix(trace->definition, 70),
	                                trace->definition, (int)kb_text_prefix(trace->solution, 70), trace->solution,
	                                (int)kb_text_prefix(uuid, trace->uuid != NULL ? UUID_SHOWN : 30), uuid),
	        .title = title_of(trace, arena),
	        .benchmark = trace->definition,
	        .id = kb_arena_printf(arena, "%s/%s/%s", trace->definition, trace->solution, uuid),
	        .workload = kb_arena_printf(arena, KB_FLASHINFER " %s %s %s", trace->definition, axes,
	                                    kb_json_as_text(arena, trace->inputs)),
	        .implementation = kb_arena_printf(arena, KB_FLASHINFER " %s/%s", trace->definition, trace->solution),
	        .status = kb_text_slug(status, sizeof status, trace->status, "_"),
	        .time_s = time_of(&has_zone, trace->timestamp),
	};

	entry.on_cpu = strcasecmp(entry.device, "cpu") == 0;
	entry.figures.mean_ns = has_passed ? round(trace->latency_ms.value * 1e6) : NAN;
	add_parts(&reported, trace, has_passed, arena);
	KB_PASS(kb_draft_report(draft, importer, &reported, err));
	result->software.pytorch = result->record.software.framework_version;
	result->software.cuda_runtime = result->record.software.cuda_toolkit;
	if (reported.time_s != 0 && !has_zone)
		result->inferred.date = "the trace's, which names no time zone, taken as UTC";
	return KB_OK;
}

static bool is_picked(const kb_importer *importer, const json_t *written, kb_arena *arena)
{
	const char *definition = kb_json_text(written, "definition"), *solution = kb_json_text(written, "solution");
	const char *uuid = kb_json_text(written, "workload.uuid");
	const char *names[] = {definition, solution, uuid, kb_arena_printf(arena, "%.*s", UUID_SHOWN, uuid),
	                       kb_arena_printf(arena, "%s/%s", definition, solution)};
	bool picked = false;

	for (size_t i = 0; i < KB_COUNT(names); i++)
		picked |= kb_name_is_picked(importer->only, names[i]);
	return picked;
}

static kb_status import_trace(reader *self, const json_t *written, const char *label, kb_error *err)
{
	kb_draft draft = {0};
	kb_arena *arena = &draft.result.arena;
	bool is_workload = kb_trace_is_workload(written);
	kb_trace trace;
	kb_status rc;

	if (is_workload || !is_picked(self->importer, written, arena)) {
		self->workloads += is_workload;
		self->importer->passed_over += !is_workload;
		kb_result_dispose(&draft.result);
		return KB_OK;
	}
	if (json_object_get(written, "reference") != NULL || json_object_get(written, "sources") != NULL)
		KB_TRY(kb_fail(
		        err, KB_EINPUT,
		        "is a definition or a solution, which holds no result; import its traces, or the dataset's folder"));
	KB_TRY(kb_trace_read(&trace, written, arena, err));
	KB_TRY(draft_record(&draft, self->importer, &trace, err));
	if ((rc = kb_trace_add_sources(&draft, self->importer, &self->dataset, &trace, err)) == KB_EINPUT) {
		draft.result.obstacle = kb_arena_copy(arena, err->message);
		kb_importer_warn(self->importer, "%s cannot be rerun: %s", trace.solution, draft.result.obstacle);
		rc = KB_OK;
	}
done:
	return kb_draft_finish(&draft, self->importer, label, rc, err);
}

static kb_status import_value(reader *self, const json_t *value, size_t line, kb_error *err)
{
	bool is_list = json_is_array(value);
	char label[PATH_MAX + 32];

	for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++) {
		snprintf(label, sizeof label, "%s%s%s %zu", self->file, self->file[0] != '\0' ? ": " : "",
		         is_list ? "trace" : "line", is_list ? i + 1 : line);
		KB_PASS(import_trace(self, is_list ? json_array_get(value, i) : value, label, err));
	}
	return KB_OK;
}

static kb_status import_lines(reader *self, const kb_buf *text, kb_error *err)
{
	kb_scanner scanner;
	kb_buf mended = {0};
	json_t *value;
	kb_status rc;

	KB_TRY(kb_json_mend(&mended, text, err));
	scanner = (kb_scanner){.text = mended.data, .len = mended.len, .is_exact = true};
	if (kb_scan_is_page(&scanner) && mended.data[strspn(mended.data, " \t\n")] != '\0')
		KB_TRY(kb_fail(err, KB_EINPUT, "is not JSON%s",
		               kb_text_starts(mended.data, "version ") ? ", but a Git LFS pointer; run git lfs pull"
		                                                       : ""));
	while ((rc = kb_scan_next(&value, &scanner, err)) != KB_OK || value != NULL) {
		rc = rc == KB_OK
		             ? import_value(self, value, scanner.line, err)
		             : kb_draft_finish(&(kb_draft){0}, self->importer, kb_text_or(self->file, NULL), rc, err);
		json_decref(value);
		KB_TRY(rc);
	}
done:
	kb_buf_dispose(&mended);
	return rc;
}

static kb_status start(reader *self, const char *folder, kb_error *err)
{
	if (self->importer->by_reference)
		return kb_fail(err, KB_EINPUT,
		               "a solution is rerun from copies of its files, so --by-reference cannot leave them out");
	if (self->importer->settings.given.workload.dtype != KB_PRECISION_NONE)
		return kb_fail(err, KB_EINPUT, "a definition gives the types of its tensors; leave out --dtype");
	return kb_dataset_open(&self->dataset, self->importer, folder, err);
}

static kb_status finish(reader *self, kb_status rc, kb_error *err)
{
	kb_importer *importer = self->importer;

	kb_dataset_dispose(&self->dataset);
	if (rc != KB_OK || self->workloads == 0)
		return rc;
	if (importer->count + importer->passed_over == 0)
		return kb_fail(err, KB_EINPUT,
		               "holds only workloads, with no evaluation; import the files below " TRACES "/");
	kb_notify(importer->listener, KB_NOTICE_PROGRESS, "%s: skipped %zu workload%s with no evaluation",
	          importer->path, self->workloads, kb_plural(self->workloads));
	return KB_OK;
}

static kb_status import_text(kb_importer *importer, const kb_buf *text, kb_error *err)
{
	reader self = {.importer = importer, .file = ""};
	char folder[PATH_MAX];
	kb_status rc = start(&self, kb_path_parent(folder, importer->path), err);

	return finish(&self, rc == KB_OK ? import_lines(&self, text, err) : rc, err);
}

static kb_status import_file(reader *self, const char *folder, kb_error *err)
{
	char path[PATH_MAX];
	kb_buf text = {0};
	kb_status rc;

	KB_TRY(kb_path_join(path, folder, self->file, err));
	KB_TRY(kb_text_load(&text, path, KB_INPUT_MAX, err));
	rc = import_lines(self, &text, err);
done:
	kb_buf_dispose(&text);
	return rc == KB_OK ? KB_OK : kb_draft_finish(&(kb_draft){0}, self->importer, self->file, rc, err);
}

/* The folder that holds the input's traces, which is the input itself or its traces/. */
static bool find_traces(char out[PATH_MAX], const char *input)
{
	char root[PATH_MAX], real[PATH_MAX];

	if (!kb_dataset_find_root(root, input) || !kb_path_try_join(out, root, TRACES) ||
	    realpath(input, real) == NULL || !kb_path_is_folder(out))
		return false;
	return kb_text_equal(real, root) || (kb_path_within(real, out) && kb_path_try_join(out, "", real));
}

bool kb_traces_are_in(const char *folder)
{
	char traces[PATH_MAX];

	return find_traces(traces, folder);
}

kb_status kb_traces_import_folder(kb_importer *importer, kb_error *err)
{
	reader self = {.importer = importer};
	char folder[PATH_MAX];
	kb_list files = {0};
	kb_status rc;

	KB_TRY(start(&self, importer->path, err));
	if (find_traces(folder, importer->path))
		KB_TRY(kb_dataset_list(&files, folder, "", err));
	for (size_t i = 0; i < files.count; i++) {
		self.file = files.items[i];
		KB_TRY(import_file(&self, folder, err));
	}
done:
	kb_list_dispose(&files);
	return finish(&self, rc, err);
}

/* "name" starts a definition or a solution, which people will try too. */
static bool recognises(const char *key, const char *file)
{
	(void)file;
	return kb_text_equal(key, "definition") || kb_text_equal(key, "solution") || kb_text_equal(key, "evaluation") ||
	       kb_text_equal(key, "name");
}

const kb_input_kind kb_traces_input = {.recognises = recognises, .import_text = import_text};
