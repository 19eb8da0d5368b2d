#include "cli/cli.h"

int cmd_export(const cli_args *args)
{
	kb_options options = cli_options(args);
	cli_bundle_set set = {0};
	int status = cli_bundle_set_load(&set, args);
	kb_error err;
	char *text;

	if (set.catalog != NULL) {
		size_t count;
		const kb_listed *runs = kb_catalog_list(&count, set.catalog);

		for (size_t i = 0; i < count; i++)
			cli_warn_of_peaks(runs[i].bundle);
		kb_catalog_export(&text, set.catalog, &options, &err);
		status = cli_worst(status, cli_deliver(args, text, &err));
	}
	cli_bundle_set_dispose(&set);
	return status;
}
