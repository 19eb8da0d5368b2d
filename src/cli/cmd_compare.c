#include "cli/cli.h"

static int report(const cli_args *args, const kb_bundle *old_run, const kb_bundle *new_run)
{
	const char *old_path = args->operands[0], *new_path = args->operands[1];
	kb_comparison *comparison;
	json_t *more;
	kb_error err;
	int status;

	if (kb_compare(&comparison, old_run, new_run, &err) != KB_OK)
		return cli_json_run(args, new_path, new_run, cli_fail(&err), &err, NULL);
	if (args->value[OPT_JSON] == NULL) {
		fputs("old: ", stdout);
		cli_print_run(old_path, old_run);
		fputs("new: ", stdout);
		cli_print_run(new_path, new_run);
		cli_comparison_print(comparison, false);
	}
	more = cli_comparison_json(comparison, false);
	json_object_set_new(json_object_get(more, "old"), "path", cli_json_path(old_path));
	json_object_set_new(json_object_get(more, "old"), "id", json_string(kb_bundle_info(old_run)->id));
	status = cli_json_run(args, new_path, new_run, cli_comparison_status(comparison), NULL, more);
	kb_comparison_free(comparison);
	return status;
}

static int report_absence(const cli_args *args, const char *path, const kb_bundle *run, const char *other)
{
	cli_say("%s: has no member with the implementation and workload of %s; kbundle list shows its members", other,
	        kb_bundle_info(run)->name);
	return cli_json_run(args, path, run, EXIT_NOT_COMPARABLE, NULL,
	                    json_pack("{ss sn sn ss}", "verdict", "not-comparable", "ratio", "interval", "correctness",
	                              kb_bundle_info(run)->correctness));
}

static int compare_run(const cli_args *args, const char *path, const kb_bundle *new_run, void *old_collection)
{
	const kb_bundle *old_run = kb_bundle_counterpart(old_collection, new_run);

	return old_run != NULL ? report(args, old_run, new_run)
	                       : report_absence(args, path, new_run, args->operands[0]);
}

/* In a collection, each run is compared with the member that has the same implementation and workload. */
static int compare_all(const cli_args *args, const kb_bundle *old_bundle, const kb_bundle *new_bundle)
{
	const kb_bundle *new_run =
	        kb_bundle_info(new_bundle)->members > 0 ? kb_bundle_counterpart(new_bundle, old_bundle) : new_bundle;

	if (kb_bundle_info(old_bundle)->members > 0)
		return cli_each_run(args, args->operands[1], new_bundle, compare_run, (void *)old_bundle);
	return new_run != NULL ? report(args, old_bundle, new_run)
	                       : report_absence(args, args->operands[0], old_bundle, args->operands[1]);
}

int cmd_compare(const cli_args *args)
{
	int old_status = EXIT_OK, new_status = EXIT_OK;
	kb_bundle *old_bundle = cli_open(&old_status, args, args->operands[0], NULL);
	kb_bundle *new_bundle = cli_open(&new_status, args, args->operands[1], NULL);

	if (old_bundle != NULL && new_bundle != NULL)
		new_status = compare_all(args, old_bundle, new_bundle);
	kb_bundle_free(old_bundle);
	kb_bundle_free(new_bundle);
	return cli_worst(old_status, new_status);
}
