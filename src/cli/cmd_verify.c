#include "cli/cli.h"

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

static int verify_one(const cli_args *args, const char *path, void *trust)
{
	kb_bundle *bundle;
	kb_audit audit;
	kb_error err;
	bool intact = kb_bundle_open(&bundle, &audit, path, trust, &err) == KB_OK;
	int status = !intact ? cli_fail(&err) : audit.vouched ? EXIT_OK : EXIT_UNVOUCHED;

	if (audit.note[0] != '\0')
		cli_say("%s: note: %s", path, audit.note);
	if (args->value[OPT_JSON] == NULL)
		print_audit(path, &audit, bundle, status);
	if (status == EXIT_UNVOUCHED)
		cli_say("%s: anyone could have signed this; give the cited id with --id, or the author's key with -p or -P",
		        path);
	status = cli_json(args, path, audit.id, status, intact ? NULL : &err, audit_json(&audit, bundle));
	kb_bundle_free(bundle);
	return status;
}

int cmd_verify(const cli_args *args)
{
	return cli_each_trusted(args, verify_one);
}
