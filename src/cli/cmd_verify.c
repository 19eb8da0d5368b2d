#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const outcomes[] = {
        [KB_CHECK_SKIPPED] = "skipped", [KB_CHECK_PASSED] = "ok",     [KB_CHECK_PARTIAL] = "partial",
        [KB_CHECK_NONE] = "none",       [KB_CHECK_FAILED] = "failed", [KB_CHECK_ERROR] = "error",
};

static void print_audit(const char *path, const kb_audit *audit, const kb_bundle *bundle, int status)
{
	cli_print_path(path);
	for (size_t i = 0; i < audit->count; i++) {
		const kb_check *check = &audit->checks[i];

		printf("  %-15s %-*s%s\n", check->name, check->detail[0] != '\0' ? 9 : 0, outcomes[check->outcome],
		       check->detail);
	}
	for (size_t i = 0; bundle != NULL && i < kb_bundle_info(bundle)->claims; i++)
		printf("  %-24s %s\n", "", kb_bundle_claim(bundle, i)->summary);
	if (bundle != NULL && kb_bundle_info(bundle)->has_excessive_speedup)
		printf("  %-24s %s%s\n", "caution", CLI_EXCESSIVE_SPEEDUP,
		       kb_bundle_info(bundle)->members > 0 ? " in a member" : "");
	if (bundle != NULL)
		printf("  %-24s %s\n", "only stated",
		       "the timings, output check, audits, device, software, dates, titles and logs, "
		       "and the machine code until a rebuild");
	if (status == EXIT_OK)
		printf("verified: %s\n", audit->id);
	else if (status == EXIT_UNVOUCHED)
		printf("intact, but nothing vouches for it: %s\n", audit->id);
	else
		puts(status == EXIT_FAILED ? "FAILED: do not rely on this copy" : "could not be checked");
}

static json_t *audit_json(const kb_audit *audit, const kb_bundle *bundle)
{
	json_t *checks = json_array();

	for (size_t i = 0; i < audit->count; i++)
		json_array_append_new(checks,
		                      json_pack("{ss ss ss}", "name", audit->checks[i].name, "outcome",
		                                outcomes[audit->checks[i].outcome], "detail", audit->checks[i].detail));
	return json_pack("{so so*}", "checks", checks, "claims",
	                 bundle != NULL && kb_bundle_info(bundle)->members > 0 ? cli_claims_json(bundle) : NULL);
}

typedef struct {
	const cli_args *args;
	char **paths; /* ends with NULL */
	size_t count, done;
	bool has_bar;
	int status;
} verify_state;

static void add_path(const char *path, void *context)
{
	verify_state *self = context;
	/* The array doubles whenever its count is a power of two. */
	char **grown = (self->count & (self->count - 1)) == 0
	                       ? reallocarray((void *)self->paths, 2 * self->count + 2, sizeof *grown)
	                       : self->paths;

	if (grown != NULL) {
		self->paths = grown;
		grown[self->count + 1] = NULL;
	}
	if (grown != NULL && (grown[self->count] = strdup(path)) != NULL) {
		self->count++;
		return;
	}
	cli_say("%s: out of memory", path);
	self->status = cli_worst(self->status, EXIT_UNCHECKED);
}

static void print_result(const char *path, const kb_bundle *bundle, const kb_audit *audit, const kb_error *error,
                         void *context)
{
	verify_state *self = context;
	bool json = self->args->value[OPT_JSON] != NULL;
	int status;

	flockfile(stdout);
	cli_progress_hide();
	status = error != NULL ? cli_fail(error) : audit->vouched ? EXIT_OK : EXIT_UNVOUCHED;
	if (audit->note[0] != '\0')
		cli_say("%s: note: %s", path, audit->note);
	if (!json && self->done > 0)
		putchar('\n');
	if (json)
		status = cli_json(self->args, path, audit->id, status, error, audit_json(audit, bundle));
	else
		print_audit(path, audit, bundle, status);
	fflush(stdout);
	if (status == EXIT_UNVOUCHED)
		cli_say("%s: anyone could have signed this; give the cited id with --id, or the author's key with -p or -P",
		        path);
	self->status = cli_worst(self->status, status);
	if (++self->done < self->count && self->has_bar)
		cli_progress(self->done, self->count, path, NULL);
	funlockfile(stdout);
}

int cmd_verify(const cli_args *args)
{
	verify_state self = {.args = args, .has_bar = cli_is_terminal() && !isatty(STDOUT_FILENO)};
	kb_trust trust;
	bool has_trust = (self.status = cli_trust_load(&trust, args)) == EXIT_OK;
	kb_error err;

	/* One write for each bundle. */
	setvbuf(stdout, NULL, _IOFBF, 0);
	for (int i = 0; has_trust && i < args->count; i++)
		if (kb_bundle_find(args->operands[i], add_path, &self, &err) != KB_OK)
			self.status = cli_worst(self.status,
			                        cli_json(args, args->operands[i], NULL, cli_fail(&err), &err, NULL));
	if (self.count > 0)
		kb_bundle_open_each((const char *const *)self.paths, &trust, print_result, &self);
	cli_progress(0, 0, NULL, NULL);
	for (size_t i = 0; i < self.count; i++)
		free(self.paths[i]);
	free((void *)self.paths);
	cli_trust_dispose(&trust);
	return self.done == self.count ? self.status : cli_worst(self.status, EXIT_UNCHECKED);
}
