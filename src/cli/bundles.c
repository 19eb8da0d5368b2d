#include "cli/cli.h"

kb_bundle *cli_open_audited(int *status, kb_audit *audit, const cli_args *args, const char *path,
                            const cli_trust *trust)
{
	kb_bundle *bundle;
	kb_error err;

	if (cli_trust_open(&bundle, audit, path, trust, &err) != KB_OK)
		*status = cli_json(args, path, audit->id, cli_fail(&err), &err, NULL);
	else if (audit->note[0] != '\0')
		cli_say("%s: note: %s", path, audit->note);
	return bundle;
}

kb_bundle *cli_open(int *status, const cli_args *args, const char *path, const cli_trust *trust)
{
	kb_audit audit;

	return cli_open_audited(status, &audit, args, path, trust);
}

typedef struct {
	const cli_args *args;
	cli_bundle_fn each;
	void *context;
	int status;
	size_t seen;
	bool blank_lines;
} iteration;

static void visit(const char *path, void *context)
{
	iteration *self = context;

	if (cli_interrupted())
		return;
	if (self->seen++ > 0 && self->blank_lines)
		putchar('\n');
	self->status = cli_worst(self->status, self->each(self->args, path, self->context));
}

static int visit_all(const cli_args *args, cli_bundle_fn each, void *context, bool blank_lines)
{
	iteration self = {args, each, context, EXIT_OK, 0, blank_lines};
	kb_error err;

	for (int i = 0; i < args->count; i++)
		if (kb_bundle_find(args->operands[i], visit, &self, &err) != KB_OK)
			self.status = cli_worst(self.status,
			                        cli_json(args, args->operands[i], NULL, cli_fail(&err), &err, NULL));
	return self.status;
}

int cli_each_bundle(const cli_args *args, cli_bundle_fn each, void *context)
{
	return visit_all(args, each, context, args->value[OPT_JSON] == NULL);
}

int cli_each_bundle_quietly(const cli_args *args, cli_bundle_fn each, void *context)
{
	return visit_all(args, each, context, false);
}

int cli_each_trusted(const cli_args *args, cli_bundle_fn each)
{
	cli_trust trust;
	int status = cli_trust_load(&trust, args);

	if (status == EXIT_OK)
		status = cli_each_bundle(args, each, &trust);
	cli_trust_dispose(&trust);
	return status;
}

int cli_each_run(const cli_args *args, const char *path, const kb_bundle *bundle, cli_run_fn each, void *context)
{
	kb_options options = cli_options(args);
	const kb_bundle *member;
	int status = EXIT_OK;
	size_t picked = 0;

	if (kb_bundle_info(bundle)->members == 0)
		return each(args, path, bundle, context);
	for (size_t i = 0; !cli_interrupted() && (member = kb_bundle_member(bundle, i)) != NULL; i++)
		if (kb_bundle_is_picked(member, &options)) {
			picked++;
			status = cli_worst(status, each(args, path, member, context));
		}
	if (picked > 0 || cli_interrupted())
		return status;
	cli_say("%s: --only picks none of its members; kbundle list shows them", path);
	return cli_json(args, path, kb_bundle_info(bundle)->id, EXIT_UNCHECKED, NULL, NULL);
}

void cli_print_run(const char *path, const kb_bundle *run)
{
	const kb_info *info = kb_bundle_info(run);
	char line[PATH_MAX + 256];

	snprintf(line, sizeof line, "%s%s%s", path, info->collection[0] != '\0' ? ": " : "",
	         info->collection[0] != '\0' ? info->name : "");
	cli_print_path(line);
}

int cli_json_run(const cli_args *args, const char *path, const kb_bundle *run, int status, const kb_error *err,
                 json_t *more)
{
	const kb_info *info = kb_bundle_info(run);

	if (info->collection[0] != '\0') {
		more = more != NULL ? more : json_object();
		json_object_set_new(more, "collection", json_string(info->collection));
		json_object_set_new(more, "name", json_string(info->name));
	}
	return cli_json(args, path, info->id, status, err, more);
}
