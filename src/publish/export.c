#include "publish/export.h"

#include "base/options.h"
#include "compare/compare.h"
#include "publish/catalog.h"
#include "publish/escape.h"
#include "verify/bundle.h"
#include "verify/table.h"

static void begin_table(kb_buf *out)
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

void kb_latex_put_result(kb_buf *out, const kb_bundle *run, const char *between)
{
	kb_estimate time = {NAN, NAN, NAN};
	kb_error err;

	out->failed |= kb_result_estimate(&time, &run->result, &err) != KB_OK;
	if (kb_bundle_has_passed(run))
		put_time(out, time.value);
	else
		kb_put_latex(out, run->info.status);
	kb_buf_puts(out, between);
	if (time.low > 0) {
		put_time(out, time.low);
		kb_buf_puts(out, "--");
		put_time(out, time.high);
	}
}

/* A line names the device wherever it is not that of the run `before`, which may be NULL. */
static void put_row(kb_buf *out, const kb_bundle *run, const kb_bundle *before)
{
	if (before == NULL || !kb_text_equal(before->info.device, run->info.device)) {
		kb_buf_printf(out, "\\hline\n\\multicolumn{5}{l}{\\emph{%s", run->info.on_cpu ? "CPU: " : "");
		kb_put_latex(out, run->info.device);
		kb_buf_puts(out, "}} \\\\\n");
	}
	kb_put_latex(out, run->identity.workload);
	kb_buf_puts(out, " & ");
	kb_put_latex(out, run->identity.axes_text);
	kb_buf_puts(out, " & ");
	kb_put_latex(out, run->identity.implementation);
	kb_buf_puts(out, " & ");
	kb_latex_put_result(out, run, " & ");
	kb_buf_puts(out, " \\\\\n");
}

static void end_table(kb_buf *out)
{
	kb_buf_puts(out, "\\hline\n\\end{tabular}\n");
}

static void export_csv(kb_buf *out, const kb_catalog *catalog)
{
	kb_table_export_header(out);
	for (size_t i = 0; i < catalog->count; i++)
		kb_table_export_row(out, catalog->runs[i].bundle);
}

static void export_records(kb_buf *out, const kb_catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		kb_put_json(out, catalog->runs[i].bundle->result.record.document, KB_JSON_CANONICAL);
		kb_buf_puts(out, "\n");
	}
}

static void export_latex(kb_buf *out, const kb_catalog *catalog)
{
	begin_table(out);
	for (size_t i = 0; i < catalog->count; i++)
		put_row(out, catalog->runs[i].bundle, i > 0 ? catalog->runs[i - 1].bundle : NULL);
	end_table(out);
}

static const struct {
	const char *name;
	void (*write)(kb_buf *out, const kb_catalog *catalog);
} formats[] = {{"csv", export_csv}, {"kernelindex", export_records}, {"latex", export_latex}};

kb_status kb_catalog_export(char **out, const kb_catalog *catalog, const kb_options *options, kb_error *err)
{
	kb_buf text = {0};
	size_t i;
	kb_status rc = KB_FORMAT_FIND(&i, formats, kb_options_complete(options).format, err);

	if (rc == KB_OK)
		formats[i].write(&text, catalog);
	return kb_text_hand_over(out, &text, rc, err);
}
