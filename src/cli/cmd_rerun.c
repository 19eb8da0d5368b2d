#include "cli/cli.h"

typedef struct {
	cli_trust trust;
	kb_options options;
} settings;

static int rerun_one(const cli_args *args, const char *path, void *context)
{
	const settings *self = context;
	int status = EXIT_OK;
	kb_bundle *bundle = cli_open(&status, args, path, &self->trust);
	kb_comparison *comparison = NULL;
	const char *id;
	kb_error err;

	if (bundle == NULL)
		return status;
	id = kb_bundle_info(bundle)->id;
	if (kb_bundle_info(bundle)->members > 0 || args->value[OPT_CLAIM] != NULL || args->value[OPT_BUDGET] != NULL ||
	    args->value[OPT_SLURM] != NULL || args->value[OPT_PART] != NULL || args->value[OPT_ONLY] != NULL)
		status = cli_review(args, path, bundle, &self->options);
	else if (kb_rerun(&comparison, bundle, &self->options, &err) == KB_OK)
		status = cli_rerun_report(args, path, id, comparison, NULL);
	else
		status = cli_json(args, path, id, cli_fail(&err), &err, NULL);
	kb_comparison_free(comparison);
	kb_bundle_free(bundle);
	return status;
}

int cmd_rerun(const cli_args *args)
{
	settings self = {.options = cli_options(args)};
	kb_seckey *key = NULL;
	int status = cli_trust_load(&self.trust, args);

	if (args->value[OPT_SECRET_KEY] != NULL && args->value[OPT_OUTPUT] == NULL)
		cli_say("warning: without -o no attestation is written, so -s is not used");
	if (status == EXIT_OK && args->value[OPT_SBATCH] != NULL && args->value[OPT_SLURM] == NULL) {
		cli_say("rerun: --sbatch needs --slurm; add that, or leave --sbatch out");
		status = EXIT_UNCHECKED;
	}
	/* minisign's default key is not used, so that a reviewer stays anonymous unless they give -s. */
	if (status == EXIT_OK && args->value[OPT_OUTPUT] != NULL)
		status = cli_key_load(&key, args, false);
	self.options.key = key;
	if (status == EXIT_OK)
		status = cli_each_bundle(args, rerun_one, &self);
	kb_seckey_free(key);
	cli_trust_dispose(&self.trust);
	return status;
}
