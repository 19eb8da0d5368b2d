#include "verify/table.h"

#include "base/error.h"
#include "verify/bundle.h"
#include "verify/figures.h"

void kb_table_write_header(kb_buf *out)
{
	kb_buf_puts(out, "name,id,implementation,workload,axes,device_kind,device,status,correctness,evidence,commit,"
	                 "statistic,time_ns,median_ns,mean_ns,std_ns,minimum_ns,maximum_ns,samples,launches\n");
}

/* A spreadsheet takes a cell that starts with one of these for a formula, unless an apostrophe comes first. */
static void put_text(kb_buf *out, const char *text)
{
	kb_buf cell = {0};

	if (text[0] != '\0' && strchr("=+-@", text[strspn(text, " ")]) != NULL)
		kb_buf_puts(&cell, "'");
	kb_text_put_safe(&cell, text);
	kb_buf_replace(&cell, "\"", "\"\"");
	kb_buf_printf(out, strpbrk(kb_buf_text(&cell), ",;\"") != NULL ? "\"%s\"," : "%s,", kb_buf_text(&cell));
	out->failed |= cell.failed;
	kb_buf_dispose(&cell);
}

static void put_number(kb_buf *out, double value, const char *end)
{
	if (isfinite(value))
		kb_buf_printf(out, "%.0f", value);
	kb_buf_puts(out, end);
}

static void write_row(kb_buf *out, const kb_bundle *run, double time_ns, const char *end)
{
	const kb_result *result = &run->result;
	const kb_figures *figures = &run->info.figures;
	const kb_pins *pins = &result->plan.pins;
	const double times[] = {time_ns,         figures->median_ns,  figures->mean_ns,
	                        figures->std_ns, figures->minimum_ns, figures->maximum_ns};

	put_text(out, run->info.name);
	put_text(out, run->id);
	put_text(out, run->identity.implementation);
	put_text(out, run->identity.workload);
	put_text(out, run->identity.axes_text);
	put_text(out, kb_result_device(result)->kind);
	put_text(out, run->info.device);
	put_text(out, run->info.status);
	/* Every verifier must write this table alike, and the first knew no passed output of a failed import. */
	put_text(out, result->origin == KB_IMPORTED && kb_result_has_status(result, KB_RUN_RUNTIME_ERROR)
	                      ? kb_correctness_names[KB_OUTPUT_UNCHECKED]
	                      : run->info.correctness);
	put_text(out, run->info.evidence);
	put_text(out, pins->count > 0 ? kb_text_or(pins->items[0].commit, "") : "");
	put_text(out, result->record.primary);
	for (size_t i = 0; i < KB_COUNT(times); i++)
		put_number(out, times[i], ",");
	put_number(out, figures->samples > 0 ? (double)figures->samples : NAN, ",");
	put_number(out, figures->launches > 0 ? (double)figures->launches : NAN, end);
}

/* The statistic of all samples together is a whole number that every verifier computes alike. */
void kb_table_write_row(kb_buf *out, const kb_bundle *run)
{
	write_row(out, run, kb_result_time_ns(&run->result), "\n");
}

void kb_table_export_header(kb_buf *out)
{
	kb_table_write_header(out);
	kb_buf_replace(out, "\n", ",overrides,tflop_per_s,gb_per_s,flops_expression,bytes_expression,too_noisy\n");
}

void kb_table_export_row(kb_buf *out, const kb_bundle *run)
{
	write_row(out, run, run->info.time_ns, ",");
	put_text(out, run->info.overrides);
	for (kb_quantity rate = KB_FLOPS; rate <= KB_BYTES; rate++) {
		if (!isnan(kb_run_figure(run, rate)))
			kb_buf_printf(out, "%.7g", kb_run_figure(run, rate) / kb_rate_measure(rate).size);
		kb_buf_puts(out, ",");
	}
	for (kb_quantity rate = KB_FLOPS; rate <= KB_BYTES; rate++)
		put_text(out, kb_text_or(kb_work_expression(&run->result.plan.workload, rate), ""));
	kb_buf_puts(out, run->info.is_too_noisy ? "true\n" : "false\n");
}
