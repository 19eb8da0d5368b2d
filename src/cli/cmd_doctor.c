#include "cli/cli.h"

#include <string.h>

static bool has_finding(const cli_findings *self, const char *item, const char *start)
{
	json_t *finding;
	size_t i;

	json_array_foreach (self->findings, i, finding)
		if (strcmp(json_string_value(json_object_get(finding, "item")), item) == 0)
			return strncmp(json_string_value(json_object_get(finding, "state")), start, strlen(start)) == 0;
	return false;
}

static const char *readiness(int status, bool has_unknown)
{
	if (has_unknown && status != EXIT_UNCHECKED)
		return status == EXIT_OK ? "not known to lack anything, but not all could be checked"
		                         : "on other hardware, and not all could be checked";
	return status == EXIT_OK          ? "ready to rerun"
	       : status == EXIT_UNCHECKED ? "not ready: something is missing"
	                                  : "ready, but on other hardware";
}

static void print_conclusion(const cli_findings *self)
{
	bool gpu = has_finding(self, "driver", ""), nvcc = has_finding(self, "nvcc", "ok");

	if (self->has_bundle) {
		puts(readiness(self->status, self->has_unknown));
		return;
	}
	printf("this machine can verify any bundle%s%s%s%s%s\n",
	       has_finding(self, "cc", "ok") ? ", build and time C on the CPU" : "",
	       nvcc ? gpu ? ", build and time CUDA" : ", build CUDA but not time it" : "",
	       has_finding(self, "torch", "ok") ? ", time PyTorch code" : "",
	       gpu && !nvcc ? ", and use its GPU without nvcc" : "",
	       has_finding(self, "sandbox", "ok") ? "" : "; code runs only with --no-sandbox");
}

static int examine(bool *has_unknown, const cli_args *args, const char *path, const kb_bundle *bundle)
{
	cli_findings self = {args->value[OPT_JSON] != NULL, bundle != NULL, json_array(), EXIT_OK, false};
	kb_options options = cli_options(args);
	kb_error err;
	json_t *more;
	bool failed;

	if (!self.json && path != NULL)
		cli_print_run(path, bundle);
	failed = kb_doctor(bundle, &options, cli_finding_add, &self, &err) != KB_OK;
	if (!failed && !self.json)
		print_conclusion(&self);
	/* Without a bundle a missing tool is not an error, since the user may never need it. */
	self.status = failed ? cli_fail(&err) : bundle != NULL ? self.status : EXIT_OK;
	*has_unknown |= self.has_unknown;
	more = json_pack("{so}", "findings", self.findings);
	return bundle != NULL ? cli_json_run(args, path, bundle, self.status, failed ? &err : NULL, more)
	                      : cli_json(args, NULL, NULL, self.status, failed ? &err : NULL, more);
}

typedef struct {
	const kb_bundle *last;
	bool has_unknown;
} member_walk;

/* Of consecutive members with the same needs, only the first is examined. */
static int examine_run(const cli_args *args, const char *path, const kb_bundle *run, void *context)
{
	member_walk *walk = context;
	bool repeats = walk->last != NULL && kb_bundle_same_needs(walk->last, run);

	walk->last = run;
	return repeats ? EXIT_OK : examine(&walk->has_unknown, args, path, run);
}

static int examine_bundle(const cli_args *args, const char *path, void *trust)
{
	int status = EXIT_OK;
	kb_bundle *bundle = cli_open(&status, args, path, trust);
	member_walk walk = {0};

	if (bundle != NULL)
		status = cli_each_run(args, path, bundle, examine_run, &walk);
	if (bundle != NULL && kb_bundle_info(bundle)->members > 0 && args->value[OPT_JSON] == NULL)
		printf("the collection as a whole is %s\n", readiness(status, walk.has_unknown));
	kb_bundle_free(bundle);
	return status;
}

int cmd_doctor(const cli_args *args)
{
	return args->count > 0 ? cli_each_trusted(args, examine_bundle) : examine(&(bool){false}, args, NULL, NULL);
}
