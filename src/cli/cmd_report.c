#include "cli/cli.h"

int cmd_report(const cli_args *args)
{
	cli_shelf shelf = {0};
	kb_error err;
	char *page;
	int status;

	if (args->value[OPT_FILE] == NULL) {
		cli_say("report: name the page to write with -o FILE");
		return EXIT_UNCHECKED;
	}
	status = cli_shelf_load(&shelf, args);
	if (shelf.catalog != NULL) {
		if (status != EXIT_OK)
			cli_say("warning: the page leaves out what could not be checked");
		kb_catalog_report(&page, shelf.catalog, &err);
		status = cli_worst(status, cli_deliver(args, page, &err));
	}
	cli_shelf_dispose(&shelf);
	return status;
}
