/* The report's table of runs, each row of which opens to that run's evidence. */
#include "compare/compare.h"
#include "compare/machine.h"
#include "publish/catalog.h"
#include "publish/escape.h"
#include "publish/page.h"
#include "publish/reruns.h"
#include "stats/conditions.h"
#include "verify/bundle.h"
#include "verify/figures.h"

/* So that a page of a thousand runs stays at a few megabytes. */
enum {
	POINTS_IN_ALL = 100000,
	POINTS_MIN = 40,
	POINTS_MAX = 1000,
	OPEN_MAX = 3,
	PRINTED_MAX = 24,
	LAUNCH_ROWS_MAX = 20
};

static void put_cell(kb_buf *out, kb_maybe_number number)
{
	if (number.is_set)
		kb_buf_printf(out, "<td>%g", number.value);
	else
		kb_buf_puts(out, "<td>?");
}

static void put_conditions(kb_buf *out, const kb_conditions *conditions, const char *style)
{
	for (size_t i = 0; i < conditions->count && i < LAUNCH_ROWS_MAX; i++) {
		const kb_launch_conditions *launch = &conditions->items[i];

		kb_buf_printf(out, "<tr><td class=%s>%s %zu", style, style, i + 1);
		put_cell(out, launch->lowest_clock_mhz);
		put_cell(out, launch->highest_clock_mhz);
		put_cell(out, launch->memory_clock_mhz);
		put_cell(out, launch->temperature_celsius);
		put_cell(out, launch->power_limit_watts);
		put_cell(out, (kb_maybe_number){launch->other_processes.is_set, (double)launch->other_processes.value});
		kb_buf_puts(out, "<td>");
		kb_conditions_name_reasons(out, launch);
	}
}

static void put_line(kb_buf *out, const char *label, const char *first, const char *second)
{
	kb_buf_printf(out, "<dt>%s<dd>", label);
	kb_put_html(out, first);
	kb_put_html(out, second);
}

static void put_difference(kb_buf *out, const kb_difference *found)
{
	put_line(out, found->blocks ? "differs" : "note", found->field, ": stored ");
	kb_put_html(out, found->old_value);
	kb_buf_puts(out, ", rerun ");
	kb_put_html(out, found->new_value);
}

static void put_comparison(kb_buf *out, const kb_comparison *found)
{
	kb_buf_puts(out, "<dl>");
	put_line(out, "rerun on", found->new_on_cpu ? "the CPU " : "", found->new_device);
	put_line(out, "its output", found->correctness, found->output_note[0] != '\0' ? ": " : "");
	kb_put_html(out, found->output_note);
	if (!isnan(found->low))
		kb_buf_printf(out, "<dt>its ratio<dd>%.4f, 90%% interval %.4f to %.4f", found->ratio, found->low,
		              found->high);
	if (found->machine.sentence[0] != '\0')
		put_line(out, "machine", found->machine.sentence, "");
	if (found->build != KB_BUILD_UNKNOWN)
		put_line(out, "its build",
		         found->build == KB_BUILD_IDENTICAL ? "identical" : "different: ", found->build_difference);
	if (found->triton[0] != '\0')
		put_line(out, "Triton", found->triton, "");
	if (found->reason[0] != '\0')
		put_line(out, "reason", found->reason, "");
	for (size_t i = 0; i < found->difference_count; i++)
		put_difference(out, &found->differences[i]);
	for (char **line = found->new_cautions; line != NULL && *line != NULL; line++)
		put_line(out, "caution", "in the rerun, ", *line);
	kb_buf_puts(out, "</dl>");
}

static void put_remark(kb_buf *out, bool applies, const char *first, const char *second)
{
	if (!applies)
		return;
	kb_buf_printf(out, " <small class=unsure>%s", first);
	kb_put_html(out, second);
	kb_buf_puts(out, "</small>");
}

/* A run's time, with its rates below it. */
static void put_figures(kb_buf *out, const char *class, const kb_bundle *run)
{
	kb_buf_printf(out, "<span class=%s>", class);
	for (kb_quantity quantity = KB_TIME; run != NULL && quantity < KB_QUANTITIES; quantity++) {
		bool is_rate = kb_quantity_is_rate(quantity);

		if (is_rate && isnan(kb_run_figure(run, quantity)))
			continue;
		kb_buf_puts(out, is_rate ? "<small class=rate>" : "");
		kb_quantity_put(out, quantity, kb_run_figure(run, quantity));
		kb_buf_puts(out, is_rate ? "</small>" : "");
	}
	kb_buf_puts(out, "</span>");
}

static void put_summary(kb_buf *out, const kb_catalog *catalog, const kb_listed *run, const kb_bundle *rerun,
                        const kb_comparison *found)
{
	/* By whether the stored run, and then the rerun, was on a CPU. */
	static const char *const other_devices[2][2] = {{"another GPU", "a CPU"}, {"a GPU", "another CPU"}};
	kb_estimate ratio = kb_estimate_of((rerun != NULL ? rerun : run->bundle)->result.ratio);
	const kb_info *info = &run->bundle->info, *last = rerun != NULL ? &rerun->info : info;

	kb_buf_puts(out, "<summary class=row><span>");
	kb_put_html(out, run->implementation);
	put_remark(out, kb_text_equal(last->status, "passed") && !kb_text_equal(last->correctness, "passed"), "output ",
	           last->correctness);
	put_remark(out, found != NULL && rerun->on_other_hardware, "rerun on ",
	           other_devices[info->on_cpu][last->on_cpu]);
	put_remark(out, info->outruns_memory_bus || last->outruns_memory_bus, "faster than the memory bus allows", "");
	put_remark(out, info->has_impossible_calibration || last->has_impossible_calibration, "impossible calibration",
	           "");
	put_remark(out, info->is_too_noisy, info->evidence_caution, "");
	put_remark(out, last != info && last->is_too_noisy, "the rerun is ", last->evidence_caution);
	put_remark(out, info->has_excessive_speedup, "excessive speedup", "");
	put_remark(out, info->overrides[0] != '\0', "overrides its spec", "");
	put_remark(out, kb_reruns_disagree(run->attestations, run->attestation_count), "", run->attested);
	put_remark(out, found != NULL && found->machine.explains, "the machine may explain this", "");
	kb_buf_puts(out, "</span>");
	put_figures(out, "stored", rerun != run->bundle ? run->bundle : NULL);
	put_figures(out, "rerun", rerun);
	kb_buf_puts(out, "<span>");
	if (!isnan(ratio.value))
		kb_buf_printf(out, "%.3f", ratio.value);
	kb_buf_puts(out, "</span><span>");
	kb_chart_ratio(out, ratio, run->bundle->result.plan.protocol.margin);
	kb_buf_puts(out, "</span><span>");
	kb_page_rerun_badge(out,
	                    rerun != NULL                       ? rerun->info.verdict
	                    : kb_bundle_has_passed(run->bundle) ? "not rerun"
	                                                        : info->status,
	                    rerun != NULL && kb_catalog_is_authors_own(catalog, rerun));
	kb_buf_puts(out, "</span></summary>");
}

/* `found` is NULL unless there are both a run and its rerun. */
static kb_status put_row(kb_buf *out, const kb_catalog *catalog, const kb_listed *run, const kb_comparison *found,
                         kb_error *err)
{
	const kb_bundle *rerun = kb_listed_rerun(catalog, run);
	char anchor[32];

	kb_buf_printf(out, "<details id=run-%.12s%s>", run->bundle->id + strlen("sha256:"),
	              catalog->count <= OPEN_MAX ? " open" : "");
	put_summary(out, catalog, run, rerun, found);
	kb_buf_puts(out, "<div class=body><div class=grid>");
	kb_chart_launches(out, run->bundle, rerun,
	                  (size_t)fmin(fmax(POINTS_IN_ALL / 2.0 / (double)catalog->count, POINTS_MIN), POINTS_MAX));
	kb_chart_distributions(out, run, rerun);
	kb_buf_puts(out, "</div>");
	if (found != NULL)
		put_comparison(out, found);
	if (run->bundle->result.conditions.count > 0 || (rerun != NULL && rerun->result.conditions.count > 0)) {
		kb_buf_puts(
		        out,
		        "<div class=wide><table><tr><th>launch<th>lowest MHz<th>highest MHz<th>memory MHz<th>°C<th>limit W"
		        "<th>other processes<th>throttled by");
		if (rerun != run->bundle)
			put_conditions(out, &run->bundle->result.conditions, "stored");
		if (rerun != NULL)
			put_conditions(out, &rerun->result.conditions, "rerun");
		kb_buf_puts(out, "</table></div>");
	}
	KB_PASS(kb_page_facts(out, catalog, run->bundle, err));
	if (kb_page_sources_anchor(anchor, run->bundle)[0] != '\0')
		kb_buf_printf(out, "<a href=\"#%s\">Its sources</a>", anchor);
	kb_buf_puts(out, "</div></details>\n");
	return KB_OK;
}

static kb_status put_run(kb_buf *out, const kb_catalog *catalog, const kb_listed *run, kb_error *err)
{
	const kb_bundle *rerun = kb_listed_rerun(catalog, run);
	kb_comparison *found = NULL;
	kb_status rc;

	if (rerun != NULL && rerun != run->bundle) {
		KB_TRY(kb_results_compare(&found, &run->bundle->result, &rerun->result, err));
		KB_TRY(kb_machine_compare(found, &run->bundle->result, &rerun->result, KB_TOLD_IN_REPORT, err));
	}
	rc = put_row(out, catalog, run, found, err);
done:
	kb_comparison_free(found);
	return rc;
}

/* In a long table, links lead to the rows that a reviewer looks for. */
static void put_shortcuts(kb_buf *out, const kb_catalog *catalog, const char *verdict)
{
	size_t found = 0;

	for (size_t i = 0; i < catalog->count; i++) {
		const kb_bundle *run = catalog->runs[i].bundle, *rerun = kb_listed_rerun(catalog, &catalog->runs[i]);

		if (rerun == NULL || !kb_text_equal(rerun->info.verdict, verdict))
			continue;
		if (found++ == 0)
			kb_buf_printf(out, "<details class=card><summary>Go to a run whose verdict is %s</summary>",
			              verdict);
		kb_buf_printf(out, "<p><a href=\"#run-%.12s\">", run->id + strlen("sha256:"));
		kb_put_html(out, run->info.name);
		kb_buf_puts(out, "</a></p>");
	}
	kb_buf_puts(out, found > 0 ? "</details>\n" : "");
}

kb_status kb_page_runs(kb_buf *out, const kb_catalog *catalog, kb_error *err)
{
	static const char *const sought[] = {"failed", "slower", "faster", "inconclusive"};

	kb_buf_puts(
	        out,
	        "<h2>Runs</h2><p class=soft>Fastest first within each workload, by the geometric mean over launches. Open a row "
	        "for its samples, conditions and provenance.</p>");
	for (size_t i = 0; catalog->count > PRINTED_MAX && i < KB_COUNT(sought); i++)
		put_shortcuts(out, catalog, sought[i]);
	kb_buf_printf(
	        out,
	        "<div class=\"card runs%s\"><div class=\"row titles soft\"><span>implementation</span><span>stored</span>"
	        "<span>rerun</span><span>ratio</span><span>interval and margin</span><span>verdict</span></div>\n",
	        catalog->count <= PRINTED_MAX ? " few" : "");
	for (size_t i = 0; i < catalog->count; i++) {
		const kb_listed *run = &catalog->runs[i];

		KB_PASS(kb_cancel_check(err));
		if (i == 0 || !kb_text_equal(run->group, run[-1].group)) {
			kb_buf_puts(out, "<div class=group>");
			kb_put_html(out, run->heading);
			kb_buf_puts(out, "</div>");
		}
		KB_PASS(put_run(out, catalog, run, err));
	}
	kb_buf_puts(out, "</div>");
	return KB_OK;
}
