#include "cli/cli.h"

static void report_member(const kb_written *written, const kb_error *error, void *context)
{
	cli_written(context, written->path, written, error);
}

int cmd_unpack(const cli_args *args)
{
	const char *path = args->operands[0], *folder = args->value[OPT_OUTPUT];
	kb_bundle *bundle = NULL;
	cli_trust trust;
	kb_error err;
	int status;

	if (folder == NULL) {
		cli_say("unpack: name the folder to write with -o DIR");
		return EXIT_UNCHECKED;
	}
	if ((status = cli_trust_load(&trust, args)) == EXIT_OK)
		bundle = cli_open(&status, args, path, &trust);
	if (bundle != NULL && args->value[OPT_MEMBERS] != NULL) {
		if (kb_bundle_unpack_members(bundle, folder, report_member, (void *)args, &err) != KB_OK)
			status = cli_json(args, path, kb_bundle_info(bundle)->id, cli_fail(&err), &err, NULL);
	} else if (bundle != NULL) {
		bool done = kb_bundle_unpack(bundle, folder, &err) == KB_OK;

		status = cli_json(args, path, kb_bundle_info(bundle)->id, done ? EXIT_OK : cli_fail(&err),
		                  done ? NULL : &err, NULL);
	}
	kb_bundle_free(bundle);
	cli_trust_dispose(&trust);
	return status;
}
