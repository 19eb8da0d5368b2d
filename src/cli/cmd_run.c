#include "cli/cli.h"

static void report(const kb_written *written, const kb_error *error, void *context)
{
	cli_count(written, error, context);
	if (written != NULL && written->id[0] != '\0')
		cli_say("id %s", written->id);
	else if (written != NULL)
		cli_say("staged and unsigned; sign it with kbundle pack");
}

int cmd_run(const cli_args *args)
{
	kb_options options = cli_options(args);
	kb_seckey *key = NULL;
	cli_tally tally = {.args = args, .input = args->operands[0]};
	kb_error err;
	int status;

	if (options.stage_folder != NULL && (args->value[OPT_SECRET_KEY] != NULL || options.output_folder != NULL))
		cli_say("warning: --stage writes no bundle, so -s and -o are not used; give them to kbundle pack");
	/* The key comes first: a wrong password should not cost a whole run. */
	if (options.stage_folder == NULL && (status = cli_key_load(&key, args, true)) != EXIT_OK)
		return status;
	options.key = key;
	if (kb_run_each(tally.input, &options, report, &tally, &err) != KB_OK)
		tally.status = cli_worst(tally.status, cli_written(args, tally.input, NULL, &err));
	if (tally.passed + tally.packed_failures + tally.refused > 1)
		cli_say("%zu %s, %zu packed as failed, %zu could not be run", tally.passed,
		        options.build_only ? "built" : "timed", tally.packed_failures, tally.refused);
	kb_seckey_free(key);
	return tally.status;
}
