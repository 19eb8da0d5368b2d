#include "cli/cli.h"

#include <glob.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
	cli_trust trust;
	glob_t nearby;      /* files that are named like attestations, in or beside the operands */
	cli_bundle_set set; /* the bundle that is shown, and its attestations among those */
} viewer;

static void print_row(const char *label, const char *text, void *context)
{
	(void)context;
	printf("  %-12s %s\n", label, text);
}

static json_t *info_json(const kb_bundle *bundle, const kb_catalog *catalog)
{
	const kb_info *info = kb_bundle_info(bundle);
	json_t *attestations = json_array();
	size_t count;
	const kb_bundle *const *found = kb_catalog_attestations(&count, catalog, info->id);

	for (size_t i = 0; i < count; i++)
		json_array_append_new(attestations, cli_attestation_json(catalog, found[i]));
	return json_pack("{ss? ss ss ss ss ss ss ss sb so so sb so so* so* so ss sb so* so* sb sb ss* sb}", "runDigest",
	                 info->members == 0 ? info->run_digest : NULL, "evidence", info->evidence, "kind", info->kind,
	                 "name", info->name, "title", info->title, "status", info->status, "correctness",
	                 info->correctness, "device", info->device, "cpu", info->on_cpu, "timing",
	                 cli_json_figures(&info->figures), "calibration", cli_calibration_json(info),
	                 "outrunsMemoryBus", info->outruns_memory_bus, "attestations", attestations, "members",
	                 info->members > 0 ? json_integer((json_int_t)info->members) : NULL, "claims",
	                 info->members > 0 ? cli_claims_json(bundle) : NULL, "timeNs", cli_json_number(info->time_ns),
	                 "overrides", info->overrides, "selfTimed", info->is_self_timed, "flopsPerSecond",
	                 cli_json_rate(info->flops_per_second), "bytesPerSecond", cli_json_rate(info->bytes_per_second),
	                 "tooNoisy", info->is_too_noisy, "excessiveSpeedup", info->has_excessive_speedup, "pass",
	                 info->pass, "selfChecked", info->is_self_checked);
}

static int show(const cli_args *args, const char *path, const kb_bundle *bundle, void *catalog)
{
	kb_error err;

	if (args->value[OPT_JSON] != NULL)
		return cli_json_run(args, path, bundle, EXIT_OK, NULL, info_json(bundle, catalog));
	cli_print_run(path, bundle);
	if (kb_bundle_describe(bundle, print_row, NULL, &err) != KB_OK)
		return cli_fail(&err);
	kb_catalog_describe_attestations(catalog, bundle, print_row, NULL);
	return EXIT_OK;
}

/* An attestation that does not verify is skipped. */
static void add_attestations(viewer *self, const char *name)
{
	for (size_t i = 0; i < self->nearby.gl_pathc; i++) {
		const char *path = self->nearby.gl_pathv[i], *file = strrchr(path, '/') + 1;
		kb_bundle *attestation;
		kb_error ignored;

		if (strncmp(file, name, strlen(name)) == 0 && strncmp(file + strlen(name), "-rerun-", 7) == 0 &&
		    kb_bundle_open(&attestation, NULL, path, NULL, &ignored) == KB_OK)
			cli_bundle_set_add(&self->set, attestation);
	}
}

static int show_one(const cli_args *args, const char *path, void *context)
{
	viewer *self = context;
	int status = EXIT_OK;
	kb_bundle *bundle = cli_open(&status, args, path, &self->trust);
	kb_options all = KB_OPTIONS_INIT;
	kb_error err;

	self->set = (cli_bundle_set){0};
	if (bundle == NULL || !cli_bundle_set_add(&self->set, bundle))
		return bundle == NULL ? status : EXIT_UNCHECKED;
	add_attestations(self, kb_bundle_info(bundle)->name);
	if (kb_catalog_open(&self->set.catalog, (const kb_bundle *const *)self->set.bundles, self->set.count, &all,
	                    &err) != KB_OK)
		status = cli_fail(&err);
	else if (args->list[OPT_ONLY] != NULL)
		status = cli_each_run(args, path, bundle, show, self->set.catalog);
	else
		status = show(args, path, bundle, self->set.catalog);
	cli_bundle_set_dispose(&self->set);
	return status;
}

static void look_in(glob_t *found, const char *folder)
{
	char pattern[2 * PATH_MAX + 16], *end = pattern;

	for (const char *at = folder; *at != '\0' && at < folder + PATH_MAX; at++) {
		if (strchr("*?[\\", *at) != NULL)
			*end++ = '\\';
		*end++ = *at;
	}
	memcpy(end, "/*-rerun-*", sizeof "/*-rerun-*");
	glob(pattern, found->gl_pathc > 0 ? GLOB_APPEND : 0, NULL, found);
}

static void look_nearby(glob_t *found, const cli_args *args)
{
	char copy[PATH_MAX], last[PATH_MAX] = "";
	struct stat info;

	for (int i = 0; i < args->count; i++) {
		const char *folder;

		snprintf(copy, sizeof copy, "%s", args->operands[i]);
		folder = stat(copy, &info) == 0 && S_ISDIR(info.st_mode) ? copy : dirname(copy);
		if (strcmp(folder, last) != 0)
			look_in(found, folder);
		snprintf(last, sizeof last, "%s", folder);
	}
}

int cmd_show(const cli_args *args)
{
	viewer self = {0};
	int status = cli_trust_load(&self.trust, args);

	look_nearby(&self.nearby, args);
	if (status == EXIT_OK)
		status = cli_each_bundle(args, show_one, &self);
	globfree(&self.nearby);
	cli_trust_dispose(&self.trust);
	return status;
}
