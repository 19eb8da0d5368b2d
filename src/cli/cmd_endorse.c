#include "cli/cli.h"

#include <stdlib.h>

static int endorse(const cli_args *args, const char *path, void *trust)
{
	const char *key = args->value[OPT_SSH];
	kb_options options = cli_options(args);
	kb_written signature = {0}, request = {0};
	int status = EXIT_OK;
	kb_bundle *bundle = cli_open(&status, args, path, trust);
	char *command = NULL;
	kb_error err;

	if (bundle == NULL)
		return status;
	options.url = args->value[OPT_AUTHORITY];
	cli_say("endorsing %s", kb_bundle_info(bundle)->id);
	if ((args->value[OPT_TIMESTAMP_REQUEST] != NULL &&
	     kb_endorse_timestamp_request(&request, &command, bundle, &options, &err) != KB_OK) ||
	    (key != NULL && kb_endorse_ssh(&signature, bundle, key, &options, &err) != KB_OK))
		status = cli_fail(&err);
	if (signature.path[0] != '\0' && args->value[OPT_JSON] == NULL)
		cli_print_path(signature.path);
	if (command != NULL && args->value[OPT_JSON] == NULL) {
		cli_say("wrote %s, which holds only the id; this line sends it, and saves the time stamp:",
		        request.path);
		cli_print_path(command);
	}
	status = cli_json(args, path, kb_bundle_info(bundle)->id, status, status != EXIT_OK ? &err : NULL,
	                  json_pack("{so* so* so*}", "signature",
	                            signature.path[0] != '\0' ? cli_json_path(signature.path) : NULL, "request",
	                            command != NULL ? cli_json_path(request.path) : NULL, "command",
	                            command != NULL ? cli_json_path(command) : NULL));
	free(command);
	kb_bundle_free(bundle);
	return status;
}

int cmd_endorse(const cli_args *args)
{
	cli_trust trust;
	int status;

	if (args->value[OPT_SSH] == NULL && args->value[OPT_TIMESTAMP_REQUEST] == NULL) {
		cli_say("endorse: give --ssh KEY for a name, --timestamp-request for a date, or both");
		return EXIT_UNCHECKED;
	}
	/* A folder of bundles is not searched, so that nobody signs a file that merely lies there. */
	status = cli_trust_load(&trust, args);
	if (status == EXIT_OK)
		status = endorse(args, args->operands[0], &trust);
	cli_trust_dispose(&trust);
	return status;
}
