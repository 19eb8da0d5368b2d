#include "cli/cli.h"

static void print_row(const char *label, const char *text, void *context)
{
	(void)context;
	printf("  %-12s %s\n", label, text);
}

static json_t *info_json(const kb_info *info)
{
	return json_pack("{ss ss ss ss ss ss ss ss sb so}", "runDigest", info->run_digest, "evidence", info->evidence,
	                 "kind", info->kind, "name", info->name, "title", info->title, "status", info->status,
	                 "correctness", info->correctness, "device", info->device, "cpu", info->on_cpu, "timing",
	                 cli_json_figures(&info->figures));
}

static int show_one(const cli_args *args, const char *path, void *trust)
{
	int status = EXIT_OK;
	kb_bundle *bundle = cli_open(&status, args, path, trust);
	kb_error err;

	if (bundle == NULL)
		return status;
	if (args->value[OPT_JSON] != NULL) {
		status = cli_json(args, path, kb_bundle_info(bundle)->id, status, NULL,
		                  info_json(kb_bundle_info(bundle)));
	} else {
		cli_print_path(path);
		if (kb_bundle_describe(bundle, print_row, NULL, &err) != KB_OK)
			status = cli_fail(&err);
	}
	kb_bundle_free(bundle);
	return status;
}

int cmd_show(const cli_args *args)
{
	return cli_each_trusted(args, show_one);
}
