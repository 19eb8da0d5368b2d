#include "cli/cli.h"

static int report(const cli_args *args, const kb_bundle *old_bundle, const kb_bundle *new_bundle)
{
	const char *old_path = args->operands[0], *new_path = args->operands[1], *id = kb_bundle_info(new_bundle)->id;
	kb_comparison *comparison;
	json_t *more;
	kb_error err;
	int status;

	if (kb_compare(&comparison, old_bundle, new_bundle, &err) != KB_OK)
		return cli_json(args, new_path, id, cli_fail(&err), &err, NULL);
	if (args->value[OPT_JSON] == NULL) {
		fputs("old: ", stdout);
		cli_print_path(old_path);
		fputs("new: ", stdout);
		cli_print_path(new_path);
		cli_comparison_print(comparison, false);
	}
	more = cli_comparison_json(comparison, false);
	json_object_set_new(json_object_get(more, "old"), "path", cli_json_path(old_path));
	json_object_set_new(json_object_get(more, "old"), "id", json_string(kb_bundle_info(old_bundle)->id));
	status = cli_json(args, new_path, id, cli_comparison_status(comparison), NULL, more);
	kb_comparison_free(comparison);
	return status;
}

int cmd_compare(const cli_args *args)
{
	int old_status = EXIT_OK, new_status = EXIT_OK;
	kb_bundle *old_bundle = cli_open(&old_status, args, args->operands[0], NULL);
	kb_bundle *new_bundle = cli_open(&new_status, args, args->operands[1], NULL);

	if (old_bundle != NULL && new_bundle != NULL)
		new_status = report(args, old_bundle, new_bundle);
	kb_bundle_free(old_bundle);
	kb_bundle_free(new_bundle);
	return cli_worst(old_status, new_status);
}
