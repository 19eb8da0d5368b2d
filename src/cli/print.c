#include "cli/cli.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

enum { LINE_SIZE = 8192 };

void cli_say(const char *format, ...)
{
	char raw[LINE_SIZE], safe[LINE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof raw, format, args);
	va_end(args);
	cli_progress_hide();
	fprintf(stderr, "kbundle: %s\n", kb_escape(safe, sizeof safe, raw));
	cli_progress_show();
}

int cli_fail(const kb_error *err)
{
	cli_say("%s", err->message);
	return cli_status_of(err);
}

int cli_worst(int a, int b)
{
	static const int order[] = {EXIT_FAILED, EXIT_UNCHECKED, EXIT_UNVOUCHED,   EXIT_NOT_COMPARABLE,
	                            EXIT_SLOWER, EXIT_FASTER,    EXIT_INCONCLUSIVE};

	for (size_t i = 0; i < CLI_COUNT(order); i++)
		if (a == order[i] || b == order[i])
			return order[i];
	return EXIT_OK;
}

void cli_notify(kb_notice level, const char *message, void *context)
{
	(void)context;
	cli_say("%s%s", level == KB_NOTICE_WARNING ? "warning: " : "", message);
}

void cli_warn_of_peaks(const kb_bundle *bundle)
{
	const kb_info *info = kb_bundle_info(bundle);

	for (size_t i = 0; i < info->members; i++)
		cli_warn_of_peaks(kb_bundle_member(bundle, i));
	if (info->members == 0 && info->outruns_memory_bus)
		cli_say("warning: %s: is " CLI_OUTRUNS_BUS "; kbundle show says more", info->name);
	if (info->members == 0 && info->has_excessive_speedup)
		cli_say("warning: %s: " CLI_EXCESSIVE_SPEEDUP, info->name);
}

void cli_print_path(const char *path)
{
	char safe[LINE_SIZE];

	puts(kb_escape(safe, sizeof safe, path));
}

json_t *cli_json_path(const char *path)
{
	json_t *exact = path != NULL ? json_string(path) : json_null();
	char safe[LINE_SIZE];

	/* JSON cannot hold a path that is not UTF-8. */
	return exact != NULL ? exact : json_string(kb_escape(safe, sizeof safe, path));
}

json_t *cli_json_number(double value)
{
	if (!isfinite(value))
		return json_null();
	return value == floor(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value) : json_real(value);
}

json_t *cli_json_rate(double per_second)
{
	return isnan(per_second) ? NULL : cli_json_number(per_second);
}

json_t *cli_json_interval(double low, double high)
{
	return isnan(low) ? json_null() : json_pack("[oo]", cli_json_number(low), cli_json_number(high));
}

json_t *cli_attestation_json(const kb_catalog *catalog, const kb_bundle *attestation)
{
	const kb_info *info = kb_bundle_info(attestation);

	return json_pack("{ss ss? ss sb}", "id", info->id, "verdict", info->verdict[0] != '\0' ? info->verdict : NULL,
	                 "device", info->device, "authorsOwn", kb_catalog_is_authors_own(catalog, attestation));
}

json_t *cli_claim_json(const kb_claim *claim, kb_claim_form form)
{
	json_t *work = form.work_count > 0 ? json_array() : NULL;

	for (size_t i = 0; i < form.work_count; i++)
		json_array_append_new(work, json_string(form.work[i]));
	return json_pack("{ss ss ss so s{so so} s{so so} ss so ss so* ss* ss* ss* so*}", "label", claim->label,
	                 "statement", claim->statement, "kind", form.kind, "atLeast", cli_json_number(claim->at_least),
	                 "stored", "value", cli_json_number(claim->stored.value), "interval",
	                 cli_json_interval(claim->stored.low, claim->stored.high), "rerun", "value",
	                 cli_json_number(claim->rerun.value), "interval",
	                 cli_json_interval(claim->rerun.low, claim->rerun.high), "outcome",
	                 kb_claim_outcome_name(claim->outcome), "margin", cli_json_number(claim->margin), "summary",
	                 claim->summary, "atMost", isnan(form.at_most) ? NULL : cli_json_number(form.at_most), "unit",
	                 form.unit, "over", form.over, "hardware", form.hardware, "work", work);
}

json_t *cli_claims_json(const kb_bundle *bundle)
{
	json_t *claims = json_array();

	for (size_t i = 0; i < kb_bundle_info(bundle)->claims; i++)
		json_array_append_new(claims,
		                      cli_claim_json(kb_bundle_claim(bundle, i), kb_bundle_claim_form(bundle, i)));
	return claims;
}

json_t *cli_json_lines(char *const *lines)
{
	json_t *list = json_array();

	for (; lines != NULL && *lines != NULL; lines++)
		json_array_append_new(list, json_string(*lines));
	return list;
}

static json_t *json_count(size_t count)
{
	return count > 0 ? json_integer((json_int_t)count) : json_null();
}

json_t *cli_json_figures(const kb_figures *figures)
{
	return json_pack("{so so so so so so so}", "launches", json_count(figures->launches), "samples",
	                 json_count(figures->samples), "medianNs", cli_json_number(figures->median_ns), "meanNs",
	                 cli_json_number(figures->mean_ns), "stdNs", cli_json_number(figures->std_ns), "minimumNs",
	                 cli_json_number(figures->minimum_ns), "maximumNs", cli_json_number(figures->maximum_ns));
}

json_t *cli_calibration_json(const kb_info *info)
{
	const kb_calibration *found = &info->calibration;

	if (isnan(found->bytes_per_second))
		return json_null();
	return json_pack("{so so so sb}", "bytesPerSecond", cli_json_number(found->bytes_per_second), "flopsPerSecond",
	                 cli_json_number(found->flops_per_second), "latencyNs", cli_json_number(found->latency_ns),
	                 "impossible", info->has_impossible_calibration);
}

int cli_json(const cli_args *args, const char *path, const char *id, int status, const kb_error *err, json_t *more)
{
	json_t *line = NULL;

	if (args->value[OPT_JSON] != NULL) {
		line = json_pack("{so si ss? ss*}", "path", cli_json_path(path), "exit", status, "id",
		                 id != NULL && id[0] != '\0' ? id : NULL, "error", err != NULL ? err->message : NULL);
		if (more != NULL)
			json_object_update(line, more);
		if (json_dumpf(line, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)) != 0)
			status = cli_worst(status, EXIT_UNCHECKED);
		putchar('\n');
	}
	json_decref(line);
	json_decref(more);
	return status;
}

int cli_written(const cli_args *args, const char *input, const kb_written *written, const kb_error *err)
{
	bool exists = written != NULL && written->path[0] != '\0';
	int status = err != NULL ? cli_fail(err) : EXIT_OK;

	if (exists)
		cli_key_explain();
	cli_progress_hide();
	if (exists && args->value[OPT_JSON] == NULL)
		puts(written->path);
	status = cli_json(args, exists ? written->path : input, exists ? written->id : NULL, status, err, NULL);
	cli_progress_show();
	return status;
}

int cli_deliver(const cli_args *args, char *text, const kb_error *err)
{
	const char *path = args->value[OPT_FILE];
	int status = text == NULL ? cli_fail(err) : EXIT_OK;
	kb_error unsaved;

	if (text != NULL && path == NULL)
		fputs(text, stdout);
	else if (text != NULL && kb_text_save(path, text, args->value[OPT_FORCE] != NULL, &unsaved) != KB_OK)
		status = cli_fail(&unsaved);
	free(text);
	return status;
}

void cli_count(const kb_written *written, const kb_error *error, void *context)
{
	cli_tally *self = context;

	self->passed += error == NULL;
	self->packed_failures += error != NULL && written != NULL;
	self->refused += written == NULL;
	self->status = cli_worst(self->status, cli_written(self->args, self->input, written, error));
}
