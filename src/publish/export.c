#include "publish/export.h"

#include "base/canonical.h"
#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "compare/compare.h"
#include "publish/catalog.h"
#include "publish/escape.h"
#include "verify/bundle.h"
#include "verify/identity.h"
#include "verify/table.h"

#include <math.h>

void kb_latex_table_begin(kb_buf *out)
{
	kb_buf_puts(
	        out,
	        "\\begin{tabular}{lllrr}\n\\hline\nWorkload & Axes & Implementation & Time & 90\\% interval \\\\\n");
}

static void put_time(kb_buf *out, double ns)
{
	char time[32];
	kb_buf text = {0};

	kb_buf_puts(&text, kb_duration_format(time, sizeof time, ns));
	kb_buf_replace(&text, " us", " $\\mu$s");
	kb_buf_replace(&text, " ", "\\,");
	kb_buf_puts(out, kb_buf_text(&text));
	kb_buf_dispose(&text);
}

void kb_latex_table_row(kb_buf *out, const kb_bundle *run, const kb_bundle *before)
{
	kb_estimate time = {NAN, NAN, NAN};
	char label[KB_LABEL_SIZE];
	kb_buf axes = {0};
	kb_error err;

	if (before == NULL || !kb_text_equal(before->info.device, run->info.device)) {
		kb_buf_printf(out, "\\hline\n\\multicolumn{5}{l}{\\emph{%s", run->info.on_cpu ? "CPU: " : "");
		kb_put_latex(out, run->info.device);
		kb_buf_puts(out, "}} \\\\\n");
	}
	out->failed |= kb_result_estimate(&time, &run->result, &err) != KB_OK;
	kb_result_write_axes(&axes, &run->result);
	kb_put_latex(out, kb_result_workload(&run->result));
	kb_buf_puts(out, " & ");
	kb_put_latex(out, kb_buf_text(&axes));
	kb_buf_puts(out, " & ");
	kb_put_latex(out, kb_result_implementation(label, &run->result));
	kb_buf_puts(out, " & ");
	if (kb_text_equal(run->info.status, "passed"))
		put_time(out, time.value);
	else
		kb_put_latex(out, run->info.status);
	kb_buf_puts(out, " & ");
	if (time.low > 0) {
		put_time(out, time.low);
		kb_buf_puts(out, "--");
		put_time(out, time.high);
	}
	kb_buf_puts(out, " \\\\\n");
	kb_buf_dispose(&axes);
}

void kb_latex_table_end(kb_buf *out)
{
	kb_buf_puts(out, "\\hline\n\\end{tabular}\n");
}

static void export_csv(kb_buf *out, const kb_catalog *catalog)
{
	kb_table_write_header(out);
	for (size_t i = 0; i < catalog->count; i++)
		kb_table_write_row(out, catalog->runs[i].bundle);
}

static void export_records(kb_buf *out, const kb_catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		kb_put_json(out, catalog->runs[i].bundle->result.record, KB_JSON_CANONICAL);
		kb_buf_puts(out, "\n");
	}
}

static void export_latex(kb_buf *out, const kb_catalog *catalog)
{
	kb_latex_table_begin(out);
	for (size_t i = 0; i < catalog->count; i++)
		kb_latex_table_row(out, catalog->runs[i].bundle, i > 0 ? catalog->runs[i - 1].bundle : NULL);
	kb_latex_table_end(out);
}

kb_status kb_catalog_export(char **out, const kb_catalog *catalog, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	static const struct {
		const char *name;
		void (*write)(kb_buf *out, const kb_catalog *catalog);
	} formats[] = {{"csv", export_csv}, {"kernelindex", export_records}, {"latex", export_latex}};
	kb_buf text = {0};

	*out = NULL;
	for (size_t i = 0; i < KB_COUNT(formats); i++)
		if (options.format == NULL || kb_text_equal(options.format, formats[i].name)) {
			formats[i].write(&text, catalog);
			return kb_text_hand_over(out, &text, KB_OK, err);
		}
	return kb_fail(err, KB_EINPUT, "--format %s: expected csv, kernelindex or latex", options.format);
}
