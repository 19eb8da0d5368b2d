/* pack and collect, which each sign one new bundle. */
#include "cli/cli.h"

typedef kb_status (*writer)(kb_written *out, const char *const *paths, const kb_options *options, kb_error *err);

static int sign_one(const cli_args *args, writer make)
{
	kb_options options = cli_options(args);
	kb_seckey *key = NULL;
	kb_written written;
	kb_error err;
	int status = cli_key_load(&key, args, true);

	if (status != EXIT_OK)
		return status;
	options.key = key;
	status =
	        cli_written(args, args->operands[0], &written,
	                    make(&written, (const char *const *)args->operands, &options, &err) == KB_OK ? NULL : &err);
	if (status == EXIT_OK)
		cli_say("id %s", written.id);
	kb_seckey_free(key);
	return status;
}

static kb_status pack_first(kb_written *out, const char *const *paths, const kb_options *options, kb_error *err)
{
	return kb_pack(out, paths[0], options, err);
}

int cmd_pack(const cli_args *args)
{
	return sign_one(args, pack_first);
}

int cmd_collect(const cli_args *args)
{
	return sign_one(args, kb_collect);
}
