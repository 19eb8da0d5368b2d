#include "cli/cli.h"

int cmd_init(const cli_args *args)
{
	kb_options options = cli_options(args);
	kb_written written;
	kb_error err;

	if (kb_init(&written, args->count > 0 ? args->operands[0] : ".", &options, &err) != KB_OK)
		return cli_fail(&err);
	cli_print_path(written.path);
	cli_say("review this spec and commit it, then use kbundle run; kbundle-spec(5) lists more keys, such as check and matrix");
	return EXIT_OK;
}
