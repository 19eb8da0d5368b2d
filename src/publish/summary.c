/* A bundle on one screen. */
#include "base/canonical.h"
#include "compare/cautions.h"
#include "compare/peaks.h"
#include "model/expression.h"
#include "model/paths.h"
#include "publish/facts.h"
#include "publish/histogram.h"
#include "publish/overview.h"
#include "stats/calibration.h"
#include "stats/conditions.h"
#include "verify/bundle.h"
#include "verify/derived.h"
#include "verify/figures.h"

#include <inttypes.h>

typedef struct {
	const kb_bundle *bundle;
	const kb_result *result;
	const kb_plan *plan;
	const kb_record *record;
	kb_fileset files;
	kb_buf line;
	kb_row_fn row;
	void *context;
} screen;

/* Send the line that has been built, unless it is empty. */
static void send(screen *self, const char *label)
{
	kb_buf safe = {0};

	kb_text_put_safe(&safe, kb_buf_text(&self->line));
	if (safe.len > 0)
		self->row(label, safe.data, self->context);
	self->line.failed |= safe.failed;
	kb_buf_dispose(&safe);
	kb_buf_truncate(&self->line, 0);
}

static void send_text(screen *self, const char *label, const char *text)
{
	kb_buf_puts(&self->line, kb_text_or(text, ""));
	send(self, label);
}

static void separate(screen *self)
{
	kb_buf_puts(&self->line, self->line.len > 0 ? ", " : "");
}

/* Add "before VALUE after" to a list, if there is such a value. */
static void item(screen *self, const char *before, const char *value, const char *after)
{
	if (value == NULL)
		return;
	separate(self);
	kb_buf_printf(&self->line, "%s%s%s", before, value, after);
}

static void number_item(screen *self, const char *before, kb_maybe_number number, const char *after)
{
	if (!number.is_set)
		return;
	item(self, before, "", "");
	kb_json_write_number(&self->line, number.value);
	kb_buf_puts(&self->line, after);
}

static void show_identity(screen *self)
{
	const kb_info *info = &self->bundle->info;
	const char *observed = self->record->observed_at;

	send_text(self, "title", info->title);
	KB_EACH (author, self->plan->authors)
		kb_buf_printf(&self->line, "%s%s", author > self->plan->authors.items ? "; " : "", *author);
	send(self, "authors");
	send_text(self, "licence", self->plan->license);
	send_text(self, "id", info->id);
	send_text(self, "run digest", info->run_digest);
	kb_buf_printf(&self->line, "%s (%s)", self->bundle->signer.id, self->bundle->signer.base64);
	send(self, "signed by");
	kb_buf_printf(&self->line, "%s (%s %s)", info->evidence, kb_origin_names[self->result->origin], info->kind);
	item(self, "but ", kb_text_or(info->evidence_caution, NULL), "");
	send(self, "evidence");
	send_text(self, "only stated", KB_ONLY_STATED);
	send_text(self, "observed", kb_text_equal(observed, KB_RECORD_NO_DATE) ? "unknown" : observed);
	item(self, "", self->record->source.name, "");
	item(self, "", self->record->source.id, "");
	send(self, "reported by");
}

static void show_verdict(screen *self)
{
	kb_estimate ratio = kb_estimate_of(self->result->ratio);

	if (self->result->kind != KB_KIND_ATTESTATION)
		return;
	send_text(self, "rerun of", self->result->subject);
	kb_buf_puts(&self->line, kb_text_or(self->result->verdict, "none"));
	if (!isnan(ratio.value))
		kb_buf_printf(&self->line, ", new over stored %.4f", ratio.value);
	if (!isnan(ratio.low))
		kb_buf_printf(&self->line, " (%.4f to %.4f)", ratio.low, ratio.high);
	send_text(self, "verdict", self->bundle->info.is_authors_own ? ", the author's own" : "");
	KB_EACH (setting, self->result->changed)
		item(self, "", *setting, "");
	send_text(self, "changed", self->line.len > 0 ? ", by the options of the rerun" : "");
}

static void show_timing(screen *self)
{
	static const char *const spread[] = {"std", "minimum", "p05", "p95", "maximum"};
	const kb_figures *figures = &self->bundle->info.figures;
	const char *primary = self->record->primary;
	char time[32];

	if (primary[0] == '\0')
		kb_buf_puts(&self->line, "none");
	else
		kb_buf_printf(&self->line, "%s%s, %s",
		              kb_duration_format(time, sizeof time, self->bundle->info.time_ns),
		              self->bundle->info.on_cpu ? " on the CPU" : "", primary);
	if (figures->samples > 0)
		kb_buf_printf(&self->line, " of %zu", figures->samples);
	if (figures->launches > 0)
		kb_buf_printf(&self->line, " in %zu launch%s", figures->launches,
		              figures->launches == 1 ? "" : "es, as the geometric mean over launches");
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

/* A rate is only as true as the author's count, so the count is never left out. */
static void show_rates(screen *self)
{
	const kb_workload *workload = &self->plan->workload;
	const char *label = "rate";

	for (kb_quantity rate = KB_FLOPS; rate <= KB_BYTES; rate++) {
		const char *expression = kb_work_expression(workload, rate);
		double amount;
		kb_error why;

		if (expression == NULL || isnan(kb_run_figure(self->bundle, KB_TIME)))
			continue;
		if (kb_expression_value(&amount, expression, &workload->axes, &why) != KB_OK) {
			kb_buf_printf(&self->line, "none, since %s = %s has no value: %s", kb_quantity_names[rate],
			              expression, why.message);
		} else {
			kb_quantity_put(&self->line, rate, kb_run_figure(self->bundle, rate));
			kb_buf_printf(&self->line, "%s, by the author's count of %s: %s = %.15g",
			              self->bundle->info.on_cpu ? " on the CPU" : "",
			              rate == KB_FLOPS ? "operations" : "bytes", expression, amount);
		}
		send(self, label);
		label = "";
	}
}

static void show_outcome(screen *self)
{
	send_text(self, "status", self->bundle->info.status);
	send_text(self, "", self->result->failure);
	kb_buf_puts(&self->line, self->bundle->info.correctness);
	if (self->result->correctness == KB_OUTPUT_VACUOUS)
		kb_buf_puts(&self->line, " (it would pass without the work being done)");
	if (self->bundle->info.is_self_checked)
		kb_buf_puts(&self->line, ", as checked by the author's own program");
	if (self->record->max_absolute_error.is_set)
		kb_buf_printf(&self->line, ", largest error %.3g", self->record->max_absolute_error.value);
	number_item(self, "atol ", self->plan->protocol.atol, "");
	number_item(self, "rtol ", self->plan->protocol.rtol, "");
	send(self, "output");
	KB_EACH (check, self->result->audits_passed)
		item(self, "", *check, "");
	send_text(self, "audited", self->line.len == 0 && self->result->origin == KB_MEASURED ? "none" : "");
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

/* A native workload declares its tensors, and the torch runner observes them. */
static void show_tensors(screen *self, const char *label, const kb_operands *operands)
{
	KB_EACH (operand, *operands) {
		separate(self);
		kb_buf_printf(&self->line, "%s %s", operand->name, operand->dtype);
		KB_EACH (extent, operand->shape)
			kb_buf_printf(&self->line, "%s%" PRId64, extent > operand->shape.items ? " x " : " ",
			              kb_extent_size(extent, &self->plan->workload));
	}
	send(self, label);
}

static void show_workload(screen *self)
{
	const kb_workload *workload = &self->plan->workload;

	kb_buf_puts(&self->line, self->bundle->identity.workload);
	KB_EACH (axis, workload->axes)
		kb_buf_printf(&self->line, ", %s %" PRId64, axis->name, axis->value);
	KB_EACH (parameter, workload->parameters)
		kb_buf_printf(&self->line, ", %s %s", parameter->name, parameter->value);
	item(self, "", kb_precision_names[workload->dtype], "");
	item(self, "seed ", self->plan->seed, "");
	send(self, "workload");
	kb_recipe_describe(&self->line, &self->plan->recipe, workload, KB_WORDS_TIMED);
	item(self, "", self->plan->implementation, "");
	send(self, "timed");
	send_text(self, "pass", kb_text_or(self->bundle->info.pass, ""));
	show_tensors(self, "inputs", &kb_result_tensors(self->result)->inputs);
	show_tensors(self, "outputs", &kb_result_tensors(self->result)->outputs);
	kb_recipe_describe(&self->line, &self->plan->recipe, workload, KB_WORDS_DECLARED);
	send(self, "declared");
}

static void show_command(screen *self, const char *label, const kb_texts *argv)
{
	KB_EACH (word, *argv) {
		kb_buf_puts(&self->line, word > argv->items ? " " : "");
		kb_text_put_quoted(&self->line, *word);
	}
	send(self, label);
}

/* What a rerun executes, which is the recipe and not any text that describes it. */
static void show_recipe(screen *self)
{
	const kb_recipe *recipe = &self->plan->recipe;
	kb_traits traits = kb_recipe_traits(recipe);
	kb_arena arena = {0};
	kb_build_steps steps = kb_recipe_all_steps(
	        recipe, (kb_build_target){kb_result_device(self->result), KB_SANDBOX_ROOT, false}, &arena);

	send_text(self, "spec",
	          self->bundle->is_recipe_stated ? "left out, so the commands below are only stated"
	                                         : self->bundle->spec);
	send_text(self, "no rerun", self->result->obstacle);
	send_text(self, "overrides", self->bundle->info.overrides);
	KB_EACH (variable, recipe->environment) {
		kb_buf_printf(&self->line, "%s%s=", self->line.len > 0 ? " " : "", variable->name);
		kb_text_put_quoted(&self->line, variable->value);
	}
	send(self, "variables");
	KB_EACH (step, steps)
		if (!step->is_harness)
			show_command(self, "build", &step->argv);
	show_command(self, "run", &traits.run);
	show_command(self, "check", &traits.check);
	kb_recipe_describe(&self->line, recipe, &self->plan->workload, KB_WORDS_READ);
	send(self, "read from");
	item(self, "passes if it prints ", traits.passed, "");
	item(self, "fails if it prints ", traits.failed, "");
	send(self, "own check");
	if (self->bundle->info.is_self_timed)
		send_text(self, "timed by", KB_SELF_TIMED);
	else if (recipe->runner != NULL && self->result->origin == KB_MEASURED)
		kb_buf_printf(&self->line, "kbundle's harness, which calls %s", traits.symbol);
	send(self, "timed by");
	self->line.failed |= arena.failed;
	kb_arena_dispose(&arena);
}

static void show_protocol(screen *self)
{
	const kb_protocol *protocol = &self->plan->protocol;

	item(self, "", self->record->protocol.harness, "");
	item(self, "timer ", self->record->protocol.timer, "");
	if (protocol->warmup.is_set && kb_recipe_can(&self->plan->recipe, KB_HAS_HARNESS))
		number_item(self, "warm-up ", kb_maybe_finite((double)protocol->warmup.value), "");
	else
		item(self, "warm-up ", self->record->protocol.warmup, "");
	if (protocol->discard.value > 0)
		kb_buf_printf(&self->line, ", %" PRId64 " dropped", protocol->discard.value);
	if (kb_recipe_can(&self->plan->recipe, KB_HAS_HARNESS) && protocol->method > 0)
		kb_buf_printf(&self->line, ", method %" PRId64 " (%s)", protocol->method,
		              protocol->method == KB_RENEWING_METHOD ? "other inputs for each call"
		                                                     : "the same inputs for each call");
	if (protocol->method == 2)
		kb_buf_puts(&self->line, ", without launch latency");
	if (protocol->flush_l2.is_set)
		kb_buf_puts(&self->line, protocol->flush_l2.value ? ", L2 flushed" : ", L2 not flushed");
	item(self, "TF32 for ", protocol->tf32, "");
	kb_buf_printf(&self->line, ", margin %g%%", 100 * protocol->margin);
	send_text(self, "protocol", self->result->sandbox.is_set && !self->result->sandbox.value ? ", no sandbox" : "");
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
	const kb_device *device = kb_result_device(self->result);
	const kb_software *software = &self->result->software;
	const kb_record *record = self->record;

	item(self, "", device->name, self->bundle->info.on_cpu ? " (a CPU, not a GPU)" : "");
	item(self, "compute capability ", device->compute_capability, "");
	if (device->sm_count > 0)
		kb_buf_printf(&self->line, ", %" PRId64 " SMs", device->sm_count);
	number_item(self, "", device->power_limit_watts, " W");
	send_text(self, "device", device->mig.value ? ", MIG" : "");
	show_calibration(self);
	if (self->result->conditions.items != NULL)
		kb_conditions_describe(&self->line, &self->result->conditions);
	send(self, "conditions");
	item(self, "driver ", record->software.driver, "");
	item(self, "CUDA ", record->software.cuda_toolkit, "");
	item(self, "", record->software.framework, " ");
	kb_buf_puts(&self->line, kb_text_or(record->software.framework_version, ""));
	item(self, "Triton ", software->triton, "");
	item(self, "Python ", software->python, "");
	if (self->result->origin == KB_IMPORTED && record->software.framework == NULL) {
		item(self, "pytorch ", software->pytorch, "");
		item(self, "CUDA ", software->cuda_runtime, "");
	}
	item(self, "", record->software.compiler, "");
	item(self, "", record->software.operating_system, "");
	send_text(self, "software", self->line.len > 0 ? "" : "unknown");
	send_text(self, "image", software->image);
	if (self->result->packages.items != NULL)
		kb_buf_printf(&self->line, "%zu, listed in bundle.json", self->result->packages.count);
	send(self, "packages");
}

static void show_inferred(screen *self)
{
	const kb_inferred *inferred = &self->result->inferred;
	const kb_pair reasons[] = {{"sources", inferred->sources},
	                           {"workload", inferred->workload},
	                           {"protocol", inferred->protocol},
	                           {"software", inferred->software},
	                           {"date", inferred->date}};
	const char *label = "inferred";

	for (size_t i = 0; i < KB_COUNT(reasons); i++) {
		if (reasons[i].value == NULL)
			continue;
		kb_buf_printf(&self->line, "%s: %s", reasons[i].name, reasons[i].value);
		send(self, label);
		label = "";
	}
}

static void show_files(screen *self)
{
	kb_proof proof = self->bundle->proof;
	size_t count, i;
	const kb_file *artifacts = kb_fileset_range(&count, &self->files, KB_ARTIFACTS);

	kb_buf_printf(&self->line, "%zu file%s", proof.proven + proof.unproven,
	              kb_plural(proof.proven + proof.unproven));
	if (proof.unproven > 0)
		kb_buf_printf(&self->line, ", %zu of them unproven", proof.unproven);
	if (proof.referenced > 0)
		kb_buf_printf(&self->line, ", and %zu left out and pinned by reference", proof.referenced);
	send(self, "sources");
	KB_EACH (pin, self->plan->pins) {
		kb_buf_printf(&self->line, "%s at %s", pin->name, kb_text_or(pin->commit, "no commit"));
		item(self, "", pin->url, "");
		send(self, "pin");
	}
	if ((i = self->result->code.count) > 0)
		kb_buf_printf(&self->line, "%zu file%s, for ", i, kb_plural(i));
	if (i > 0)
		kb_result_put_architectures(&self->line, self->result);
	if (self->result->rebuilt_for != NULL)
		kb_buf_puts(&self->line, ", in place of the author's architectures");
	send_text(self, "machine code", i > 0 && kb_result_omits_code(self->result) ? ", by digest only" : "");
	if ((i = self->bundle->info.cubins) > 0)
		kb_buf_printf(&self->line, "%zu cubin%s, compiled during the run", i, kb_plural(i));
	send(self, "Triton");
	for (i = 0; i < count; i++) {
		separate(self);
		kb_buf_puts(&self->line, artifacts[i].path + strlen(KB_ARTIFACTS));
	}
	send(self, "artifacts");
}

kb_status kb_bundle_describe(const kb_bundle *bundle, kb_row_fn row, void *context, kb_error *err)
{
	screen self = {bundle, &bundle->result, &bundle->result.plan, &bundle->result.record, {0}, {0}, row, context};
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
	show_rates(&self);
	KB_TRY(show_cautions(&self, err));
	show_workload(&self);
	show_recipe(&self);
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
