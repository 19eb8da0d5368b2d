#include "cli/cli.h"

int cmd_report(const cli_args *args)
{
	cli_bundle_set set = {0};
	kb_error err;
	char *page;
	int status;

	if (args->value[OPT_FILE] == NULL) {
		cli_say("report: name the page to write with -o FILE");
		return EXIT_UNCHECKED;
	}
	status = cli_bundle_set_load(&set, args);
	if (set.catalog != NULL) {
		if (status != EXIT_OK)
			cli_say("warning: the page leaves out the inputs that could not be verified; see the errors above");
		kb_catalog_report(&page, set.catalog, &err);
		status = cli_worst(status, cli_deliver(args, page, &err));
	}
	cli_bundle_set_dispose(&set);
	return status;
}
