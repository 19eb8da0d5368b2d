#include "cli/cli.h"

static int rebuild_one(const cli_args *args, const char *path, void *trust)
{
	kb_options options = cli_options(args);
	int status = EXIT_OK;
	kb_bundle *bundle = cli_open(&status, args, path, trust);
	size_t files;
	kb_error err;

	if (bundle == NULL)
		return status;
	if (kb_rebuild(&files, bundle, &options, &err) != KB_OK)
		status = cli_fail(&err);
	if (args->value[OPT_JSON] == NULL && status != EXIT_UNVOUCHED) {
		cli_print_path(path);
		if (status == EXIT_OK)
			printf("identical: the sources compile to the stored machine code, %zu file%s\n", files,
			       files == 1 ? "" : "s");
		else
			puts(status == EXIT_FAILED ? "DIFFERENT: the sources do not compile to the stored machine code"
			                           : "could not be checked");
	}
	status = cli_json(args, path, kb_bundle_info(bundle)->id, status, status != EXIT_OK ? &err : NULL,
	                  json_pack("{ss?}", "build",
	                            status == EXIT_OK       ? "identical"
	                            : status == EXIT_FAILED ? "different"
	                                                    : NULL));
	kb_bundle_free(bundle);
	return status;
}

int cmd_rebuild(const cli_args *args)
{
	return cli_each_trusted(args, rebuild_one);
}
