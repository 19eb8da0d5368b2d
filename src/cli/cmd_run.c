#include "cli/cli.h"

int cmd_run(const cli_args *args)
{
	kb_options options = cli_options(args);
	kb_seckey *key = NULL;
	kb_written written;
	kb_error err;
	int status;

	if (options.stage_folder != NULL && (args->value[OPT_SECRET_KEY] != NULL || options.output_folder != NULL))
		cli_say("warning: --stage writes no bundle, so -s and -o are not used; give them to kbundle pack");
	/* The key comes first: a wrong password should not cost a whole run. */
	if (options.stage_folder == NULL && (status = cli_key_load(&key, args, true)) != EXIT_OK)
		return status;
	options.key = key;
	status = cli_written(args, args->operands[0], &written,
	                     kb_run(&written, args->operands[0], &options, &err) == KB_OK ? NULL : &err);
	if (written.id[0] != '\0')
		cli_say("id %s", written.id);
	else if (written.path[0] != '\0')
		cli_say("staged and unsigned; sign it with kbundle pack");
	kb_seckey_free(key);
	return status;
}
