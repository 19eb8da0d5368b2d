#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_remark(const char *label, const char *text, void *context)
{
	(void)context;
	printf("  %-24s %s\n", label, text);
}

static void print_audit(const char *path, const kb_audit *audit, const kb_bundle *bundle, int status)
{
	cli_print_path(path);
	for (size_t i = 0; i < audit->count; i++) {
		const kb_check *check = &audit->checks[i];

		printf("  %-15s %-*s%s\n", check->name, check->detail[0] != '\0' ? 9 : 0,
		       cli_outcome_name(check->outcome), check->detail);
	}
	cli_audit_remarks(bundle, print_remark, NULL);
	if (status == EXIT_OK || status == EXIT_UNVOUCHED)
		printf("%s: %s\n", cli_audit_verdict(status), audit->id);
	else
		puts(cli_audit_verdict(status));
}

static json_t *audit_json(const kb_audit *audit, const kb_bundle *bundle)
{
	return json_pack("{so so*}", "checks", cli_checks_json(audit), "claims",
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

/* An endorsement is of one bundle, so there is nothing to gain from several cores. */
static void check_endorsed(verify_state *self, const cli_trust *trust)
{
	for (size_t i = 0; i < self->count && !cli_interrupted(); i++) {
		kb_bundle *bundle;
		kb_audit audit;
		kb_error err;

		cli_trust_open(&bundle, &audit, self->paths[i], trust, &err);
		print_result(self->paths[i], bundle, &audit, bundle != NULL ? NULL : &err, self);
		kb_bundle_free(bundle);
	}
}

int cmd_verify(const cli_args *args)
{
	verify_state self = {.args = args, .has_bar = cli_is_terminal() && !isatty(STDOUT_FILENO)};
	cli_trust trust;
	bool has_trust = (self.status = cli_trust_load(&trust, args)) == EXIT_OK;
	kb_error err;

	/* One write for each bundle. */
	setvbuf(stdout, NULL, _IOFBF, 0);
	for (int i = 0; has_trust && i < args->count; i++)
		if (kb_bundle_find(args->operands[i], add_path, &self, &err) != KB_OK)
			self.status = cli_worst(self.status,
			                        cli_json(args, args->operands[i], NULL, cli_fail(&err), &err, NULL));
	if (trust.endorsements != NULL)
		check_endorsed(&self, &trust);
	else if (self.count > 0)
		kb_bundle_open_each((const char *const *)self.paths, &trust.cited, print_result, &self);
	cli_progress(0, 0, NULL, NULL);
	for (size_t i = 0; i < self.count; i++)
		free(self.paths[i]);
	free((void *)self.paths);
	cli_trust_dispose(&trust);
	return self.done == self.count ? self.status : cli_worst(self.status, EXIT_UNCHECKED);
}
