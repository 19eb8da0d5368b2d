#include "cli/cli.h"

int cmd_collect(const cli_args *args)
{
	kb_options options = cli_options(args);
	kb_seckey *key = NULL;
	kb_written written;
	kb_error err;
	int status = cli_key_load(&key, args, true);

	if (status != EXIT_OK)
		return status;
	options.key = key;
	status = cli_written(args, args->operands[0], &written,
	                     kb_collect(&written, (const char *const *)args->operands, &options, &err) == KB_OK ? NULL
	                                                                                                        : &err);
	if (status == EXIT_OK)
		cli_say("id %s", written.id);
	kb_seckey_free(key);
	return status;
}
