#include "cli/cli.h"

int cmd_init(const cli_args *args)
{
	kb_options options = cli_options(args);
	kb_written written;
	kb_error err;

	if (kb_init(&written, args->count > 0 ? args->operands[0] : ".", &options, &err) != KB_OK)
		return cli_fail(&err);
	cli_print_path(written.path);
	cli_say("read it, commit it, and start kbundle run; kbundle-spec(5) has the other keys, such as a check and a matrix");
	return EXIT_OK;
}
