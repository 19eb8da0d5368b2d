#include "cli/cli.h"

#include <stdlib.h>

/* The runs whose builds were identical. The cases of a program or matrix share a build, which is compiled only once. */
typedef struct {
	cli_trust trust;
	const kb_bundle *bundle; /* the one in hand */
	bool is_vouched;
	cli_bundle_set kept; /* those that the runs belong to */
	struct done {
		const kb_bundle *run;
		size_t files;
	} * identical;
	size_t count;
} builds;

static kb_status rebuild_once(size_t *files, builds *self, const kb_bundle *run, const kb_options *options,
                              kb_error *err)
{
	struct done *grown;
	kb_status rc;

	for (size_t i = 0; self->is_vouched && i < self->count; i++)
		if (kb_bundle_same_build(self->identical[i].run, run)) {
			*files = self->identical[i].files;
			return KB_OK;
		}
	if ((rc = kb_rebuild(files, run, options, err)) == KB_OK &&
	    (grown = reallocarray(self->identical, self->count + 1, sizeof *grown)) != NULL) {
		grown[self->count++] = (struct done){run, *files};
		self->identical = grown;
	}
	return rc;
}

static int rebuild_run(const cli_args *args, const char *path, const kb_bundle *run, void *context)
{
	kb_options options = cli_options(args);
	builds *self = context;
	int status = EXIT_OK;
	size_t files;
	kb_error err;

	if (!kb_bundle_info(run)->has_code && kb_bundle_info(self->bundle)->has_code && args->list[OPT_ONLY] == NULL) {
		cli_say("%s: %s has no machine code to compare, so it is skipped", path, kb_bundle_info(run)->name);
		return EXIT_OK;
	}
	if (rebuild_once(&files, self, run, &options, &err) != KB_OK)
		status = cli_fail(&err);
	if (args->value[OPT_JSON] == NULL && status != EXIT_UNVOUCHED) {
		cli_print_run(path, run);
		if (status == EXIT_OK)
			printf("identical: the sources compile to the stored machine code, %zu file%s\n", files,
			       files == 1 ? "" : "s");
		else
			puts(status == EXIT_FAILED ? "DIFFERENT: the sources do not compile to the stored machine code"
			                           : "could not be checked");
		if (status == EXIT_OK && kb_bundle_info(run)->cubins > 0)
			puts("not rebuilt: what Triton compiled during the run; a rerun compares that");
	}
	return cli_json_run(args, path, run, status, status != EXIT_OK ? &err : NULL,
	                    json_pack("{ss?}", "build",
	                              status == EXIT_OK       ? "identical"
	                              : status == EXIT_FAILED ? "different"
	                                                      : NULL));
}

static int rebuild_one(const cli_args *args, const char *path, void *context)
{
	builds *self = context;
	size_t before = self->count;
	int status = EXIT_OK;
	kb_audit audit;
	kb_bundle *bundle = cli_open_audited(&status, &audit, args, path, &self->trust);

	if (bundle == NULL)
		return status;
	self->bundle = bundle;
	self->is_vouched = audit.vouched;
	status = cli_each_run(args, path, bundle, rebuild_run, self);
	if (self->count == before)
		kb_bundle_free(bundle);
	else if (!cli_bundle_set_add(&self->kept, bundle))
		self->count = before;
	return status;
}

int cmd_rebuild(const cli_args *args)
{
	builds self = {0};
	int status = cli_trust_load(&self.trust, args);

	if (status == EXIT_OK)
		status = cli_each_bundle(args, rebuild_one, &self);
	free(self.identical);
	cli_bundle_set_dispose(&self.kept);
	cli_trust_dispose(&self.trust);
	return status;
}
