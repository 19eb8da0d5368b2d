#include "model/result.h"

#include "archive/layout.h"
#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "model/record.h"
#include "pack/readme.h"
#include "proof/listing.h"
#include "proof/proof.h"
#include "stats/calibration.h"
#include "stats/plausible.h"
#include "stats/statistics.h"
#include "verify/manifests.h"

unsigned kb_result_want(const char *path)
{
	if (kb_text_starts(path, KB_SOURCES) || kb_text_starts(path, KB_FILE_STORE))
		return KB_WANT_GIT_BLOB;
	if (kb_text_starts(path, KB_METADATA_STORE))
		return KB_WANT_DATA | KB_WANT_GIT_BLOB;
	if (kb_text_starts(path, KB_GIT_OBJECTS) || kb_text_starts(path, KB_SUBJECT) ||
	    kb_text_equal(path, KB_PAYLOAD KB_DESCRIPTION) || kb_text_equal(path, KB_PAYLOAD KB_RECORD) ||
	    kb_text_equal(path, KB_PAYLOAD KB_SAMPLES))
		return KB_WANT_DATA;
	return 0;
}

static kb_status take_meta(kb_result *out, json_t *document, kb_error *err)
{
	return kb_meta_read(&out->meta, document, err);
}

static kb_status take_record(kb_result *out, json_t *document, kb_error *err)
{
	(void)err;
	out->record = json_incref(document);
	return KB_OK;
}

static kb_status take_samples(kb_result *out, json_t *document, kb_error *err)
{
	return kb_samples_read(&out->samples, document, err);
}

kb_status kb_document_load(json_t **out, const kb_fileset *files, const char *folder, const char *name, kb_error *err)
{
	char path[PATH_MAX];
	const kb_file *file;
	kb_status rc;

	*out = NULL;
	KB_PASS(kb_path_join(path, folder, name, err));
	if ((file = kb_fileset_find(files, path)) == NULL)
		return kb_fail(err, KB_ECLAIM, "%s: is missing", path);
	rc = kb_error_blame(kb_json_parse(out, file->data, file->size, err), KB_ECLAIM, err);
	return kb_within(rc, err, "%s", path);
}

kb_status kb_result_load(kb_result *out, const kb_fileset *files, const char *folder, kb_error *err)
{
	static const struct {
		const char *name;
		kb_status (*take)(kb_result *out, json_t *document, kb_error *err);
	} parts[] = {{KB_DESCRIPTION, take_meta}, {KB_RECORD, take_record}, {KB_SAMPLES, take_samples}};

	for (size_t i = 0; i < KB_COUNT(parts); i++) {
		char path[PATH_MAX];
		const kb_file *file;
		json_t *document;
		kb_status rc;

		KB_PASS(kb_path_join(path, folder, parts[i].name, err));
		file = kb_fileset_find(files, path);
		if (parts[i].take == take_samples &&
		    (file == NULL || kb_samples_scan(&out->samples, file->data, file->size)))
			continue;
		KB_PASS(kb_document_load(&document, files, folder, parts[i].name, err));
		rc = parts[i].take(out, document, err);
		json_decref(document);
		rc = kb_error_blame(rc, KB_ECLAIM, err);
		KB_PASS(kb_within(rc, err, "%s", path));
	}
	return KB_OK;
}

static kb_status check_imported(const kb_result *result, kb_error *err)
{
	json_t *device = kb_record_device(result->record);
	bool same = kb_json_equal(device, kb_result_device(result));

	json_decref(device);
	return same ? KB_OK : kb_fail(err, KB_ECLAIM, "the hardware is not the device of " KB_DESCRIPTION);
}

kb_status kb_result_check_sources(const kb_result *result, const kb_fileset *files, kb_error *err)
{
	const json_t *torch = kb_json_at(result->meta, "recipe.torch"), *pins = json_object_get(result->meta, "pins");
	const char *problem = kb_sources_find(files, pins, kb_json_text(torch, "problem"));
	const char *definition = kb_json_text(result->meta, "workload.definition");

	if (torch == NULL)
		return KB_OK;
	if (problem == NULL || !kb_text_starts(definition, "sha256:") || !kb_text_equal(definition + 7, problem))
		return kb_fail(err, KB_ECLAIM, "%s: is not among the sources, or is not the workload's definition",
		               kb_json_text(torch, "problem"));
	if (json_object_get(torch, "candidate") != NULL &&
	    kb_sources_find(files, pins, kb_json_text(torch, "candidate")) == NULL)
		return kb_fail(err, KB_ECLAIM, "%s: is not among the sources", kb_json_text(torch, "candidate"));
	return KB_OK;
}

kb_status kb_result_define(kb_result *result, const kb_fileset *files, kb_error *err)
{
	const char *problem = kb_sources_find(files, json_object_get(result->meta, "pins"),
	                                      kb_json_text(result->meta, "recipe.torch.problem"));

	if (problem == NULL)
		return KB_OK;
	return kb_json_set(json_object_get(result->meta, "workload"), "definition", json_sprintf("sha256:%s", problem),
	                   err);
}

kb_status kb_result_check_record(size_t *digests, kb_result *result, const kb_fileset *files, kb_error *err)
{
	kb_status rc =
	        kb_error_blame(kb_record_check(result->run_digest, digests, result->record, err), KB_ECLAIM, err);

	if (rc == KB_OK)
		rc = kb_result_is_measured(result) ? kb_manifests_check(result, files, err)
		                                   : check_imported(result, err);
	return kb_within(rc, err, KB_RECORD);
}

/* Dropping a slow launch or sample is the easiest way to improve a timing. */
static kb_status check_counts(const kb_result *result, kb_error *err)
{
	const json_t *protocol = json_object_get(result->meta, "protocol");
	const json_t *conditions = json_object_get(result->meta, "conditions");

	if (kb_json_number(protocol, "launches") != (double)result->samples.launches)
		return kb_fail(err, KB_ECLAIM, KB_SAMPLES ": has %zu launches, but the protocol sets %.0f",
		               result->samples.launches, kb_json_number(protocol, "launches"));
	for (size_t i = 0, count; i < result->samples.launches; i++) {
		kb_samples_launch(&count, &result->samples, i);
		if (!kb_json_is(result->meta, "recipe.runner", "command") &&
		    kb_json_number(protocol, "samples") != (double)count)
			return kb_fail(err, KB_ECLAIM,
			               KB_SAMPLES ": launch %zu has %zu samples, but the protocol sets %.0f", i + 1,
			               count, kb_json_number(protocol, "samples"));
	}
	if (conditions != NULL && json_array_size(conditions) != result->samples.launches)
		return kb_fail(err, KB_ECLAIM, KB_DESCRIPTION ": has the conditions of %zu launches, but there are %zu",
		               json_array_size(conditions), result->samples.launches);
	if (!kb_json_is(protocol, "statistic", kb_record_primary(result->record)))
		return kb_fail(err, KB_ECLAIM, KB_RECORD ": the primary statistic is not the protocol's");
	return KB_OK;
}

kb_status kb_result_check_statistics(const kb_result *result, kb_error *err)
{
	bool timed = result->samples.launches > 0 || kb_record_primary(result->record)[0] != '\0';
	kb_figures figures = kb_result_figures(result);
	kb_status rc;

	if (kb_result_is_measured(result) && timed && !kb_text_equal(kb_result_status(result), "passed"))
		return kb_fail(err, KB_ECLAIM, KB_RECORD ": a run that failed has a timing");
	if (result->samples.launches == 0)
		return kb_record_is_kernelbench(result->record) ? kb_summary_check(&figures, err) : KB_OK;
	if (kb_result_is_measured(result))
		KB_PASS(check_counts(result, err));
	rc = kb_statistics_check(kb_json_at(result->record, "run.spec"), &result->samples, err);
	return kb_within(rc, err, KB_RECORD);
}

kb_status kb_result_store(kb_fileset *files, const kb_result *result, kb_error *err)
{
	kb_buf readme = {0}, meta = {0}, record = {0}, samples = {0};
	kb_status rc;

	kb_readme_write(&readme, result);
	kb_json_write(&meta, result->meta, KB_JSON_AS_BUILT);
	kb_json_write(&record, result->record, KB_JSON_SORTED);
	kb_samples_write(&samples, &result->samples);
	KB_TRY(kb_fileset_put_buf(files, KB_PAYLOAD "README.txt", &readme, err));
	KB_TRY(kb_fileset_put_buf(files, KB_PAYLOAD KB_DESCRIPTION, &meta, err));
	KB_TRY(kb_fileset_put_buf(files, KB_PAYLOAD KB_RECORD, &record, err));
	if (result->samples.launches > 0)
		rc = kb_fileset_put_buf(files, KB_PAYLOAD KB_SAMPLES, &samples, err);
	else
		kb_fileset_remove(files, KB_PAYLOAD KB_SAMPLES);
done:
	kb_buf_dispose(&readme);
	kb_buf_dispose(&meta);
	kb_buf_dispose(&record);
	kb_buf_dispose(&samples);
	return rc;
}

void kb_result_dispose(kb_result *result)
{
	json_decref(result->meta);
	json_decref(result->record);
	kb_samples_dispose(&result->samples);
	*result = (kb_result){0};
}

bool kb_result_is_measured(const kb_result *result)
{
	return kb_json_is(result->meta, "origin", "measured");
}

bool kb_result_has_protocol(const kb_result *result)
{
	return kb_json_at(result->meta, "protocol.method") != NULL;
}

const json_t *kb_result_device(const kb_result *result)
{
	return json_array_get(json_object_get(result->meta, "devices"), 0);
}

bool kb_result_on_cpu(const kb_result *result)
{
	return kb_json_is(kb_result_device(result), "kind", "cpu");
}

const char *kb_result_title(const kb_result *result)
{
	return kb_json_text_or(result->meta, "title", "name");
}

const char *kb_result_status(const kb_result *result)
{
	return kb_json_text(result->record, "run.spec.status");
}

const char *kb_result_correctness(const kb_result *result)
{
	const char *status = kb_result_status(result);

	if (kb_result_is_measured(result))
		return kb_json_text(result->meta, "correctness.result");
	if (kb_text_starts(status, "incorrect_"))
		return "failed";
	/* A status alone does not say that the output was compared with anything. */
	return kb_text_equal(status, "passed") && json_is_object(kb_json_at(result->record, "run.spec.correctness"))
	               ? "passed"
	               : "unchecked";
}

kb_figures kb_result_figures(const kb_result *result)
{
	kb_figures figures = kb_record_figures(result->record);

	figures.launches = result->samples.launches;
	return figures;
}

kb_calibration kb_result_calibration(const kb_result *result)
{
	return kb_calibration_read(json_object_get(result->meta, "calibration"));
}
