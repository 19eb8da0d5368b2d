/* A bundle on one screen. */
#include "archive/fileset.h"
#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "compare/cautions.h"
#include "compare/peaks.h"
#include "model/recipe.h"
#include "model/record.h"
#include "model/result.h"
#include "model/roles.h"
#include "model/workload.h"
#include "proof/proof.h"
#include "publish/histogram.h"
#include "publish/overview.h"
#include "stats/calibration.h"
#include "stats/conditions.h"
#include "verify/bundle.h"

#include <math.h>
#include <string.h>

typedef struct {
	const kb_bundle *bundle;
	const json_t *meta, *record;
	kb_fileset files;
	kb_buf line;
	kb_row_fn row;
	void *context;
} screen;

/* Send the line that has been built, unless it is empty. */
static void send(screen *self, const char *label)
{
	char safe[2048];

	if (self->line.len > 0)
		self->row(label, kb_escape(safe, sizeof safe, self->line.data), self->context);
	kb_buf_truncate(&self->line, 0);
}

static void send_text(screen *self, const char *label, const char *text)
{
	kb_buf_puts(&self->line, text);
	send(self, label);
}

static void separate(screen *self)
{
	kb_buf_puts(&self->line, self->line.len > 0 ? ", " : "");
}

/* Add "before VALUE after" to a list, if there is such a value. */
static void item(screen *self, const char *before, const json_t *value, const char *after)
{
	if (value == NULL)
		return;
	separate(self);
	kb_buf_puts(&self->line, before);
	if (json_is_string(value))
		kb_buf_puts(&self->line, json_string_value(value));
	else
		kb_json_write(&self->line, value, KB_JSON_CANONICAL);
	kb_buf_puts(&self->line, after);
}

static void show_identity(screen *self)
{
	const kb_info *info = &self->bundle->info;
	const json_t *authors = json_object_get(self->meta, "authors");
	const char *observed = kb_json_text(self->record, "run.spec.observedAt");

	send_text(self, "title", info->title);
	for (size_t i = 0; i < json_array_size(authors); i++)
		kb_buf_printf(&self->line, "%s%s", i > 0 ? "; " : "", kb_json_item(authors, i));
	send(self, "authors");
	send_text(self, "licence", kb_json_text(self->meta, "license"));
	send_text(self, "id", info->id);
	send_text(self, "run digest", info->run_digest);
	kb_buf_printf(&self->line, "%s (%s)", self->bundle->signer.id, self->bundle->signer.base64);
	send(self, "signed by");
	kb_buf_printf(&self->line, "%s (%s %s)", info->evidence, kb_json_text(self->meta, "origin"), info->kind);
	send(self, "evidence");
	send_text(self, "observed", kb_text_equal(observed, KB_RECORD_NO_DATE) ? "unknown" : observed);
	item(self, "", kb_json_at(self->record, "run.spec.sourceNative.source"), "");
	item(self, "", kb_json_at(self->record, "run.spec.sourceNative.externalId"), "");
	send(self, "reported by");
}

static void show_verdict(screen *self)
{
	const json_t *verdict = json_object_get(self->meta, "verdict");

	if (verdict == NULL)
		return;
	send_text(self, "rerun of", kb_json_text(self->meta, "subject.id"));
	kb_buf_puts(&self->line, kb_json_is(verdict, "result", "") ? "none" : kb_json_text(verdict, "result"));
	if (json_object_get(verdict, "ratio") != NULL)
		kb_buf_printf(&self->line, ", new over stored %.4f", kb_json_number(verdict, "ratio"));
	if (json_object_get(verdict, "low") != NULL)
		kb_buf_printf(&self->line, " (%.4f to %.4f)", kb_json_number(verdict, "low"),
		              kb_json_number(verdict, "high"));
	send(self, "verdict");
	for (size_t i = 0; i < json_array_size(json_object_get(self->meta, "changed")); i++)
		item(self, "", json_array_get(json_object_get(self->meta, "changed"), i), "");
	kb_buf_puts(&self->line, self->line.len > 0 ? ", by the options of the rerun" : "");
	send(self, "changed");
}

static void show_timing(screen *self)
{
	static const char *const spread[] = {"median", "mean", "std", "minimum", "p05", "p95", "maximum"};
	const kb_figures *figures = &self->bundle->info.figures;
	const char *primary = kb_record_primary(self->record);
	char time[32];

	if (primary[0] == '\0')
		kb_buf_puts(&self->line, "none");
	else
		kb_buf_printf(&self->line, "%s%s, %s",
		              kb_duration_format(time, sizeof time, kb_record_statistic_ns(self->record, primary)),
		              self->bundle->info.on_cpu ? " on the CPU" : "", primary);
	if (figures->samples > 0)
		kb_buf_printf(&self->line, " of %zu", figures->samples);
	if (figures->launches > 0)
		kb_buf_printf(&self->line, " in %zu launch%s", figures->launches, figures->launches == 1 ? "" : "es");
	send(self, "timing");
	for (size_t i = 0; i < KB_COUNT(spread); i++) {
		double ns = kb_record_statistic_ns(self->record, spread[i]);

		if (isnan(ns) || kb_text_equal(spread[i], primary))
			continue;
		separate(self);
		kb_buf_printf(&self->line, "%s %s", spread[i], kb_duration_format(time, sizeof time, ns));
	}
	send(self, "");
}

static void show_outcome(screen *self)
{
	const json_t *errors = kb_json_at(self->record, "run.spec.correctness");
	json_t *check;
	size_t i;

	send_text(self, "status", self->bundle->info.status);
	send_text(self, "", kb_json_text(self->meta, "failure"));
	kb_buf_puts(&self->line, self->bundle->info.correctness);
	if (kb_text_equal(self->bundle->info.correctness, "vacuous"))
		kb_buf_puts(&self->line, " (zeros would pass too)");
	if (json_object_get(errors, "maximumAbsoluteError") != NULL)
		kb_buf_printf(&self->line, ", largest error %.3g", kb_json_number(errors, "maximumAbsoluteError"));
	item(self, "atol ", kb_json_at(self->meta, "protocol.atol"), "");
	item(self, "rtol ", kb_json_at(self->meta, "protocol.rtol"), "");
	send(self, "output");
	json_array_foreach (kb_json_at(self->meta, "audit.passed"), i, check)
		item(self, "", check, "");
	if (self->line.len == 0 && kb_result_is_measured(&self->bundle->result))
		kb_buf_puts(&self->line, "none");
	send(self, "audited");
}

static kb_status show_cautions(screen *self, kb_error *err)
{
	kb_list cautions = {0};
	kb_status rc = kb_cautions_list(&cautions, &self->bundle->result, err);

	for (size_t i = 0; i < cautions.count; i++)
		send_text(self, "caution", cautions.items[i]);
	kb_list_dispose(&cautions);
	return rc;
}

static void show_roles(screen *self)
{
	const json_t *native = kb_json_at(self->meta, "recipe.native");
	json_t *input;
	size_t i;

	json_array_foreach (kb_json_at(self->meta, "workload.inputs"), i, input)
		if (kb_input_is_overwritten(native, kb_json_text(input, "name")))
			item(self, "", json_object_get(input, "name"), " in place");
		else if (kb_input_is_fixed(native, kb_json_text(input, "name")))
			item(self, "", json_object_get(input, "name"), " fixed, so set-up may prepare it");
	if (json_is_true(kb_json_at(self->meta, "recipe.torch.inPlace")))
		kb_buf_puts(&self->line, "in place");
	send(self, "declared");
}

/* A native workload declares its tensors, and the torch runner observes them. */
static void show_tensors(screen *self, const json_t *workload, const char *group)
{
	const json_t *observed = json_object_get(self->meta, "tensors");
	json_t *tensor, *size;
	size_t i, j;

	json_array_foreach (json_object_get(observed != NULL ? observed : workload, group), i, tensor) {
		separate(self);
		kb_buf_printf(&self->line, "%s %s", kb_json_text(tensor, "name"), kb_json_text(tensor, "dtype"));
		json_array_foreach (json_object_get(tensor, "shape"), j, size)
			kb_buf_printf(&self->line, "%s%.0f", j > 0 ? " x " : " ",
			              json_number_value(kb_workload_size(workload, size)));
	}
	send(self, group);
}

static void show_workload(screen *self)
{
	const json_t *workload = json_object_get(self->meta, "workload");
	const char *name;
	json_t *value;

	kb_buf_puts(&self->line, workload != NULL ? kb_json_text(workload, "name")
	                                          : kb_json_text(self->record, "run.spec.workloadDigest"));
	json_object_foreach (json_object_get(workload, "axes"), name, value)
		kb_buf_printf(&self->line, ", %s %.0f", name, json_number_value(value));
	json_object_foreach (json_object_get(workload, "parameters"), name, value)
		kb_buf_printf(&self->line, ", %s %s", name, json_string_value(value));
	item(self, "", json_object_get(workload, "dtype"), "");
	item(self, "seed ", json_object_get(self->meta, "seed"), "");
	send(self, "workload");
	if (kb_json_at(self->meta, "recipe.torch") != NULL)
		kb_recipe_describe(&self->line, json_object_get(self->meta, "recipe"));
	item(self, "", json_object_get(self->meta, "implementation"), "");
	send(self, "timed");
	show_tensors(self, workload, "inputs");
	show_tensors(self, workload, "outputs");
	show_roles(self);
}

static void show_protocol(screen *self)
{
	const json_t *spec = kb_json_at(self->record, "protocol.spec"),
	             *flush = kb_json_at(self->meta, "protocol.flushL2");

	item(self, "", kb_json_at(spec, "harness.name"), "");
	item(self, "timer ", kb_json_at(spec, "measurement.timer"), "");
	item(self, "warm-up ",
	     kb_result_has_protocol(&self->bundle->result) && kb_json_at(self->meta, "recipe.torch") != NULL
	             ? kb_json_at(self->meta, "protocol.warmup")
	             : kb_json_at(spec, "measurement.warmupIterations"),
	     "");
	if (kb_json_number(self->meta, "protocol.discard") > 0)
		item(self, "", kb_json_at(self->meta, "protocol.discard"), " dropped");
	if (kb_json_number(self->meta, "protocol.method") == 2)
		kb_buf_puts(&self->line, ", without launch latency");
	if (flush != NULL)
		kb_buf_puts(&self->line, json_is_true(flush) ? ", L2 flushed" : ", L2 not flushed");
	item(self, "TF32 for ", kb_json_at(self->meta, "protocol.tf32"), "");
	kb_buf_printf(&self->line, ", margin %g%%", 100 * kb_json_number(self->meta, "protocol.margin"));
	if (json_is_false(json_object_get(self->meta, "sandbox")))
		kb_buf_puts(&self->line, ", no sandbox");
	send(self, "protocol");
}

static void show_calibration(screen *self)
{
	const kb_info *info = &self->bundle->info;
	char texts[3][KB_RATE_SIZE];

	if (!kb_calibration_exists(info->calibration))
		return;
	kb_buf_printf(&self->line, "%scopy %s, arithmetic %s, %s latency %s",
	              info->has_impossible_calibration ? "impossible: " : "",
	              kb_rate_format(texts[0], info->calibration.bytes_per_second, "B/s"),
	              kb_rate_format(texts[1], info->calibration.flops_per_second, "FLOP/s"),
	              info->on_cpu ? "memory" : "launch",
	              kb_duration_format(texts[2], sizeof texts[2], info->calibration.latency_ns));
	kb_buf_puts(&self->line, info->on_cpu ? ", on one core" : "");
	send(self, "calibration");
}

static void show_environment(screen *self)
{
	const json_t *device = kb_result_device(&self->bundle->result);
	const json_t *software = kb_json_at(self->record, "environment.spec.software");

	item(self, "", json_object_get(device, "name"), self->bundle->info.on_cpu ? " (a CPU, not a GPU)" : "");
	item(self, "compute capability ", json_object_get(device, "computeCapability"), "");
	item(self, "", json_object_get(device, "smCount"), " SMs");
	item(self, "", json_object_get(device, "powerLimitWatts"), " W");
	kb_buf_puts(&self->line, json_is_true(json_object_get(device, "mig")) ? ", MIG" : "");
	send(self, "device");
	show_calibration(self);
	if (json_object_get(self->meta, "conditions") != NULL)
		kb_conditions_describe(&self->line, json_object_get(self->meta, "conditions"));
	send(self, "conditions");
	item(self, "driver ", json_object_get(software, "driver"), "");
	item(self, "CUDA ", json_object_get(software, "cudaToolkit"), "");
	item(self, "", kb_json_at(software, "framework.name"), " ");
	kb_buf_puts(&self->line, kb_json_text(software, "framework.version"));
	item(self, "Python ", kb_json_at(self->meta, "software.python"), "");
	if (!kb_result_is_measured(&self->bundle->result)) {
		item(self, "pytorch ", kb_json_at(self->meta, "software.pytorch"), "");
		item(self, "CUDA ", kb_json_at(self->meta, "software.cudaRuntime"), "");
	}
	item(self, "", json_object_get(software, "compiler"), "");
	item(self, "", json_object_get(software, "operatingSystem"), "");
	send_text(self, "software", self->line.len > 0 ? "" : "unknown");
	send_text(self, "image", kb_json_text(self->meta, "software.image"));
	if (json_object_get(self->meta, "packages") != NULL)
		kb_buf_printf(&self->line, "%zu, listed in bundle.json",
		              json_array_size(json_object_get(self->meta, "packages")));
	send(self, "packages");
}

static void show_inferred(screen *self)
{
	const char *key, *label = "inferred";
	json_t *reason;

	json_object_foreach (json_object_get(self->meta, "inferred"), key, reason) {
		kb_buf_printf(&self->line, "%s: %s", key, json_string_value(reason));
		send(self, label);
		label = "";
	}
}

static void show_files(screen *self)
{
	kb_proof proof = self->bundle->proof;
	size_t count, i;
	const kb_file *artifacts = kb_fileset_range(&count, &self->files, KB_ARTIFACTS);
	json_t *pin;

	kb_buf_printf(&self->line, "%zu file%s", proof.proven + proof.unproven,
	              kb_plural(proof.proven + proof.unproven));
	if (proof.unproven > 0)
		kb_buf_printf(&self->line, ", %zu of them unproven", proof.unproven);
	if (proof.referenced > 0)
		kb_buf_printf(&self->line, ", and %zu left out and pinned by reference", proof.referenced);
	send(self, "sources");
	json_array_foreach (json_object_get(self->meta, "pins"), i, pin) {
		kb_buf_printf(&self->line, "%s at %s", kb_json_text(pin, "name"),
		              kb_json_is(pin, "commit", "") ? "no commit" : kb_json_text(pin, "commit"));
		item(self, "", json_object_get(pin, "url"), "");
		send(self, "pin");
	}
	if ((i = json_array_size(json_object_get(self->meta, "code"))) > 0)
		kb_buf_printf(&self->line, "%zu file%s, for %s", i, kb_plural(i),
		              kb_json_text(kb_result_device(&self->bundle->result), "architecture"));
	send(self, "machine code");
	for (i = 0; i < count; i++) {
		separate(self);
		kb_buf_puts(&self->line, artifacts[i].path + strlen(KB_ARTIFACTS));
	}
	send(self, "artifacts");
}

kb_status kb_bundle_describe(const kb_bundle *bundle, kb_row_fn row, void *context, kb_error *err)
{
	screen self = {bundle, bundle->result.meta, bundle->result.record, {0}, {0}, row, context};
	kb_status rc;

	if (kb_bundle_is_collection(bundle))
		return kb_overview_describe(bundle, row, context, err);
	KB_TRY(kb_bundle_files(&self.files, bundle, err));
	show_identity(&self);
	show_verdict(&self);
	show_outcome(&self);
	show_timing(&self);
	kb_histogram_write(&self.line, &bundle->result.samples);
	send(&self, "samples");
	KB_TRY(show_cautions(&self, err));
	show_workload(&self);
	show_protocol(&self);
	show_environment(&self);
	show_files(&self);
	show_inferred(&self);
	rc = kb_buf_check(&self.line, err);
done:
	kb_fileset_dispose(&self.files);
	kb_buf_dispose(&self.line);
	return rc;
}
