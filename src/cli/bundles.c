#include "cli/cli.h"

kb_bundle *cli_open(int *status, const cli_args *args, const char *path, const kb_trust *trust)
{
	kb_bundle *bundle;
	kb_audit audit;
	kb_error err;

	if (kb_bundle_open(&bundle, &audit, path, trust, &err) != KB_OK)
		*status = cli_json(args, path, audit.id, cli_fail(&err), &err, NULL);
	else if (audit.note[0] != '\0')
		cli_say("%s: note: %s", path, audit.note);
	return bundle;
}

typedef struct {
	const cli_args *args;
	cli_bundle_fn each;
	void *context;
	int status;
	size_t seen;
} tour;

static void visit(const char *path, void *context)
{
	tour *self = context;

	if (cli_interrupted())
		return;
	if (self->seen++ > 0 && self->args->value[OPT_JSON] == NULL)
		putchar('\n');
	self->status = cli_worst(self->status, self->each(self->args, path, self->context));
}

int cli_each_bundle(const cli_args *args, cli_bundle_fn each, void *context)
{
	tour self = {args, each, context, EXIT_OK, 0};
	kb_error err;

	for (int i = 0; i < args->count; i++)
		if (kb_bundle_find(args->operands[i], visit, &self, &err) != KB_OK)
			self.status = cli_worst(self.status,
			                        cli_json(args, args->operands[i], NULL, cli_fail(&err), &err, NULL));
	return self.status;
}

int cli_each_trusted(const cli_args *args, cli_bundle_fn each)
{
	kb_trust trust;
	int status = cli_trust_load(&trust, args);

	if (status == EXIT_OK)
		status = cli_each_bundle(args, each, &trust);
	cli_trust_dispose(&trust);
	return status;
}
