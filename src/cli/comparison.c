/* A comparison, as rerun and compare print it. */
#include "cli/cli.h"

#include <math.h>
#include <string.h>

int cli_comparison_status(const kb_comparison *comparison)
{
	static const int statuses[] = {
	        [KB_VERDICT_NONE] = EXIT_FAILED,
	        [KB_VERDICT_EQUIVALENT] = EXIT_OK,
	        [KB_VERDICT_SLOWER] = EXIT_SLOWER,
	        [KB_VERDICT_FASTER] = EXIT_FASTER,
	        [KB_VERDICT_INCONCLUSIVE] = EXIT_INCONCLUSIVE,
	        [KB_VERDICT_NOT_COMPARABLE] = EXIT_NOT_COMPARABLE,
	};

	return statuses[comparison->verdict];
}

static void print_pair(int width, const char *label, const char *before, const char *after)
{
	printf("  %-10s %-*s  %s\n", label, width, before, after);
}

static void print_times(int width, const char *label, double before, double after)
{
	char left[32], right[32];

	if (!isnan(before) || !isnan(after))
		print_pair(width, label, kb_duration_format(left, sizeof left, before),
		           kb_duration_format(right, sizeof right, after));
}

static char *format_count(char out[64], const kb_figures *figures)
{
	if (figures->launches > 0)
		snprintf(out, 64, "%zu in %zu launch%s", figures->samples, figures->launches,
		         figures->launches == 1 ? "" : "es");
	else if (figures->samples > 0)
		snprintf(out, 64, "%zu, summary only", figures->samples);
	else
		snprintf(out, 64, "-");
	return out;
}

static void print_figures(const kb_comparison *comparison, bool rerun)
{
	const kb_figures *before = &comparison->old_figures, *after = &comparison->new_figures;
	char left[300], right[300];
	int width = snprintf(left, sizeof left, "%s%s", comparison->old_on_cpu ? "CPU: " : "", comparison->old_device);

	snprintf(right, sizeof right, "%s%s", comparison->new_on_cpu ? "CPU: " : "", comparison->new_device);
	width = width > 20 ? width : 20;
	print_pair(width, "", rerun ? "stored" : "old", "new");
	print_pair(width, "device", left, right);
	print_pair(width, "samples", format_count(left, before), format_count(right, after));
	print_times(width, "time", comparison->old_time_ns, comparison->new_time_ns);
	print_times(width, "std", before->std_ns, after->std_ns);
	print_times(width, "minimum", before->minimum_ns, after->minimum_ns);
	print_times(width, "maximum", before->maximum_ns, after->maximum_ns);
}

void cli_differences_print(const kb_comparison *comparison, bool rerun)
{
	for (int blocks = 1; blocks >= 0; blocks--)
		for (size_t i = 0; i < comparison->difference_count; i++) {
			const kb_difference *found = &comparison->differences[i];

			if (found->blocks == blocks)
				printf("  %-10s %s: %s %s, new %s\n", blocks ? "differs" : "note", found->field,
				       rerun ? "stored" : "old", found->old_value, found->new_value);
		}
}

static void print_cautions(const char *which_run, char *const *lines)
{
	for (; lines != NULL && *lines != NULL; lines++)
		printf("  %-10s %s: %s\n", "caution", which_run, *lines);
}

static const char *explanation(const kb_comparison *comparison)
{
	if (comparison->reason[0] != '\0')
		return comparison->reason;
	switch (comparison->verdict) {
	case KB_VERDICT_EQUIVALENT:
		return "the whole interval is within the margin";
	case KB_VERDICT_INCONCLUSIVE:
		return "the interval is neither within the margin nor wholly beyond it";
	case KB_VERDICT_NOT_COMPARABLE:
		return "timings are judged only on the same hardware, workload and protocol";
	default:
		return "the interval covers launch-to-launch noise only; two machines with the same device can "
		       "honestly differ by more";
	}
}

static const char *build_word(const kb_comparison *comparison)
{
	if (comparison->build == KB_BUILD_UNKNOWN)
		return NULL;
	return comparison->build == KB_BUILD_IDENTICAL ? "identical" : "different";
}

void cli_comparison_print(const kb_comparison *comparison, bool rerun)
{
	const char *verdict = kb_verdict_name(comparison->verdict, rerun);

	print_figures(comparison, rerun);
	cli_differences_print(comparison, rerun);
	if (comparison->old_overrides[0] != '\0')
		printf("  %-10s %s: %s\n", "overrides", rerun ? "stored" : "old", comparison->old_overrides);
	if (comparison->new_overrides[0] != '\0')
		printf("  %-10s new: %s\n", "overrides", comparison->new_overrides);
	print_cautions(rerun ? "stored" : "old", comparison->old_cautions);
	print_cautions("new", comparison->new_cautions);
	if (build_word(comparison) != NULL)
		printf("  %-10s %s%s%s\n", "build", build_word(comparison),
		       comparison->build_difference[0] != '\0' ? ": " : "", comparison->build_difference);
	if (comparison->triton[0] != '\0')
		printf("  %-10s %s\n", "Triton", comparison->triton);
	if (comparison->pass != NULL)
		printf("  %-10s %s\n", "timed", comparison->pass);
	printf("  %-10s %s%s%s\n", "output", comparison->correctness, comparison->output_note[0] != '\0' ? ": " : "",
	       comparison->output_note);
	if (!isnan(comparison->ratio)) {
		printf("  %-10s %.4f", "ratio", comparison->ratio);
		if (!isnan(comparison->low))
			printf(", 90%% interval %.4f to %.4f", comparison->low, comparison->high);
		printf("; the margin of %g%% allows %.4f to %.4f%s\n", 100 * comparison->margin,
		       1 / (1 + comparison->margin), 1 + comparison->margin,
		       comparison->margin > 0.1 ? "; warning: that is over 10%" : "");
	}
	if (comparison->machine.sentence[0] != '\0')
		printf("  %-10s %s\n", "machine", comparison->machine.sentence);
	printf("%s: %s\n", verdict != NULL ? verdict : "FAILED", explanation(comparison));
}

static json_t *machine_json(const kb_comparison *comparison)
{
	if (isnan(comparison->machine.bandwidth))
		return json_null();
	return json_pack("{so so so}", "bandwidth", cli_json_number(comparison->machine.bandwidth), "arithmetic",
	                 cli_json_number(comparison->machine.arithmetic), "latency",
	                 cli_json_number(comparison->machine.latency));
}

json_t *cli_comparison_json(const kb_comparison *comparison, bool rerun)
{
	json_t *differences = json_array();

	for (size_t i = 0; i < comparison->difference_count; i++) {
		const kb_difference *found = &comparison->differences[i];

		json_array_append_new(differences,
		                      json_pack("{ss ss ss sb}", "field", found->field, "old", found->old_value, "new",
		                                found->new_value, "blocks", found->blocks));
	}
	return json_pack(
	        "{ss? so so? ss sf ss s{ss sb so so so ss} s{ss sb so so so ss} so ss? so so ss? ss*}", "verdict",
	        kb_verdict_name(comparison->verdict, rerun), "ratio", cli_json_number(comparison->ratio), "interval",
	        cli_json_interval(comparison->low, comparison->high), "correctness", comparison->correctness, "margin",
	        comparison->margin, "reason", explanation(comparison), "old", "device", comparison->old_device, "cpu",
	        comparison->old_on_cpu, "timing", cli_json_figures(&comparison->old_figures), "cautions",
	        cli_json_lines(comparison->old_cautions), "timeNs", cli_json_number(comparison->old_time_ns),
	        "overrides", comparison->old_overrides, "new", "device", comparison->new_device, "cpu",
	        comparison->new_on_cpu, "timing", cli_json_figures(&comparison->new_figures), "cautions",
	        cli_json_lines(comparison->new_cautions), "timeNs", cli_json_number(comparison->new_time_ns),
	        "overrides", comparison->new_overrides, "differences", differences, "build", build_word(comparison),
	        "machine", machine_json(comparison), "explainedByMachine",
	        comparison->machine.is_known ? json_boolean(comparison->machine.explains) : json_null(), "machineNote",
	        comparison->machine.sentence[0] != '\0' ? comparison->machine.sentence : NULL, "triton",
	        comparison->triton[0] != '\0' ? comparison->triton : NULL);
}

int cli_rerun_report(const cli_args *args, const char *path, const char *id, const kb_comparison *comparison,
                     json_t *more)
{
	json_t *all = cli_comparison_json(comparison, true);

	if (comparison->verdict == KB_VERDICT_NONE)
		cli_say("%s: %s", path, comparison->reason);
	if (args->value[OPT_JSON] == NULL) {
		cli_print_path(path);
		cli_comparison_print(comparison, true);
	}
	cli_attested(args, &comparison->attestation, all);
	if (more != NULL)
		json_object_update_new(all, more);
	return cli_json(args, path, id, cli_comparison_status(comparison), NULL, all);
}
