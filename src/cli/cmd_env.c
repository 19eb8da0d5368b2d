#include "cli/cli.h"

static int make_environment(const cli_args *args, const char *path, void *trust)
{
	cli_findings found = {args->value[OPT_JSON] != NULL, true, NULL, EXIT_OK, false};
	kb_options options = cli_options(args);
	kb_bundle *bundle = cli_open(&found.status, args, path, trust);
	kb_error err;
	bool failed;
	int status;

	if (bundle == NULL)
		return found.status;
	found.findings = json_array();
	failed = kb_env(bundle, &options, cli_finding_add, &found, &err) != KB_OK;
	status = failed ? cli_fail(&err) : found.status;
	if (!failed && !options.create)
		cli_say("wrote the environment's files to %s; --create installs it there", options.output_folder);
	else if (!failed)
		cli_say("%s; give --env %s to rebuild, rerun or doctor",
		        status == EXIT_OK ? "installed" : "installed, but not all of it", options.output_folder);
	status = cli_json(args, path, kb_bundle_info(bundle)->id, status, failed ? &err : NULL,
	                  json_pack("{so}", "findings", found.findings));
	kb_bundle_free(bundle);
	return status;
}

int cmd_env(const cli_args *args)
{
	return cli_each_trusted(args, make_environment);
}
