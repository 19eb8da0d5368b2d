/* import, verify, rerun -o and report in one command. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WHAT_VERIFIED_MEANS \
	"The runs were imported from published records by whoever made this page. \"Verified\" means that each record's " \
	"digests hold and that any sources are those of the stated commit. That those sources gave the published " \
	"figures is inferred from the commit, and is not proven. The reruns are counted as \"the author's own\" " \
	"because one key signed both the imports and the reruns. That author is the maker of this page."

/* One result of the import. */
typedef struct {
	kb_written written; /* empty if it was refused */
	const char *input;
	const char *outcome; /* a word or two, for the table at the end */
	/* Why there is no attestation, for the report. It is fixed text, since an error may name the user's folders. */
	const char *obstacle;
	double seconds;
	bool is_verified; /* and so is its attestation, if it has one */
} record;

typedef struct {
	const cli_args *args;
	char imported[PATH_MAX], attestations[PATH_MAX], report[PATH_MAX];
	const kb_seckey *key;
	const char *input; /* the one that is being imported */
	record *records;
	size_t count;
	cli_bundle_set set;
	int status;
} reproduction;

static void update_status(reproduction *self, int status)
{
	self->status = cli_worst(self->status, status);
}

static void report_error(reproduction *self, const char *path, const char *id, const kb_error *err)
{
	update_status(self, cli_json(self->args, path, id, cli_fail(err), err, NULL));
}

/* The seed, type and margin say what was published, and so go to the import. The other settings go to the rerun. */
static kb_options options_for(const char **settings, const reproduction *self, bool is_import)
{
	kb_options options = cli_options(self->args);

	options.key = self->key;
	options.output_folder = is_import ? self->imported : self->attestations;
	options.protocol = is_import ? options.protocol : NULL;
	options.settings = settings;
	for (const char *const *pair = self->args->settings; *pair != NULL; pair += 2)
		if ((strcmp(*pair, "seed") == 0 || strcmp(*pair, "dtype") == 0 || strcmp(*pair, "margin") == 0) ==
		    is_import) {
			*settings++ = pair[0];
			*settings++ = pair[1];
		}
	*settings = NULL;
	return options;
}

static void add_record(const kb_written *written, const kb_error *error, void *context)
{
	reproduction *self = context;
	record added = {.input = self->input, .outcome = "not imported", .obstacle = "could not be imported"}, *grown;

	if (error != NULL)
		report_error(self, self->input, NULL, error);
	if (written != NULL) {
		added = (record){*written, self->input, "not run", "could not be rerun on this machine", 0, false};
		/* A record that is given twice is rerun once. */
		for (size_t i = 0; i < self->count; i++)
			if (strcmp(self->records[i].written.id, written->id) == 0)
				return;
	}
	if ((grown = reallocarray(self->records, self->count + 1, sizeof *grown)) == NULL) {
		report_error(self, self->input, NULL, &(kb_error){KB_ESYSTEM, "out of memory"});
		return;
	}
	self->records = grown;
	grown[self->count++] = added;
}

static const char *name_of(const record *one)
{
	const char *path = one->written.path[0] != '\0' ? one->written.path : one->input, *slash = strrchr(path, '/');

	return slash != NULL && slash[1] != '\0' ? slash + 1 : path;
}

/* Import every record before rerunning any, so that a bad record is named before any long work. */
static void import_all(reproduction *self)
{
	const char *settings[CLI_COUNT(self->args->settings)];
	kb_options options = options_for(settings, self, true);
	kb_error err;

	for (int i = 0; i < self->args->count && !cli_interrupted(); i++) {
		self->input = self->args->operands[i];
		if (kb_import(self->input, &options, add_record, self, &err) != KB_OK)
			add_record(NULL, &err, self);
	}
}

/* Verify what this command wrote by the id that it got, and keep it for the report. NULL if that fails. */
static const kb_bundle *verify(reproduction *self, const kb_written *written)
{
	cli_trust trust = {.cited = {.id = written->id, .clones = self->args->list[OPT_REPO]}};
	int status = EXIT_UNCHECKED;
	kb_bundle *bundle = cli_open(&status, self->args, written->path, &trust);

	if (bundle == NULL || !cli_bundle_set_add(&self->set, bundle)) {
		update_status(self, status);
		return NULL;
	}
	cli_say("verified %s", written->path);
	return bundle;
}

static double clock_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void rerun(reproduction *self, record *one)
{
	const char *settings[CLI_COUNT(self->args->settings)];
	kb_options options = options_for(settings, self, false);
	const kb_bundle *bundle = verify(self, &one->written);
	double started = clock_s();
	kb_comparison *found;
	kb_error err;

	if (!(one->is_verified = bundle != NULL))
		return;
	if (kb_rerun(&found, bundle, &options, &err) != KB_OK) {
		report_error(self, one->written.path, one->written.id, &err);
		return;
	}
	one->seconds = clock_s() - started;
	one->outcome = found->verdict != KB_VERDICT_NONE ? kb_verdict_name(found->verdict, true) : "FAILED";
	update_status(self, cli_rerun_report(self->args, one->written.path, one->written.id, found,
	                                     json_pack("{so so}", "record", cli_json_path(one->input), "seconds",
	                                               cli_json_number(one->seconds))));
	if (found->attestation.path[0] == '\0')
		one->obstacle = "was not rerun, because this machine does not have its GPU";
	else if ((one->is_verified = verify(self, &found->attestation) != NULL))
		one->obstacle = NULL;
	if (self->args->value[OPT_JSON] == NULL)
		putchar('\n');
	kb_comparison_free(found);
}

static void print_outcomes(const reproduction *self)
{
	for (size_t i = 0; i < self->count; i++) {
		printf("%-14s %5.0f s  ", self->records[i].outcome, self->records[i].seconds);
		cli_print_path(name_of(&self->records[i]));
	}
}

static kb_status add_remarks(const reproduction *self, kb_error *err)
{
	kb_status rc = kb_catalog_remark(self->set.catalog, WHAT_VERIFIED_MEANS, err);
	char text[PATH_MAX];

	for (size_t i = 0; rc == KB_OK && i < self->count; i++)
		if (self->records[i].obstacle != NULL) {
			snprintf(text, sizeof text, "%s %s.", name_of(&self->records[i]), self->records[i].obstacle);
			rc = kb_catalog_remark(self->set.catalog, text, err);
			if (rc == KB_OK && !self->records[i].is_verified)
				rc = kb_catalog_leave_out(self->set.catalog, name_of(&self->records[i]), err);
		}
	return rc;
}

static void write_report(reproduction *self)
{
	const kb_bundle *const *bundles = (const kb_bundle *const *)self->set.bundles;
	kb_options all = KB_OPTIONS_INIT;
	char *page = NULL;
	kb_error err;

	if (kb_catalog_open(&self->set.catalog, bundles, self->set.count, &all, &err) != KB_OK ||
	    add_remarks(self, &err) != KB_OK || kb_catalog_report(&page, self->set.catalog, &err) != KB_OK ||
	    kb_text_save(self->report, page, self->args->value[OPT_FORCE] != NULL, &err) != KB_OK)
		report_error(self, self->report, NULL, &err);
	else if (self->args->value[OPT_JSON] != NULL)
		update_status(self, cli_json(self->args, self->report, NULL, self->status, NULL,
		                             json_pack("{sb}", "report", true)));
	else
		cli_print_path(self->report);
	free(page);
}

/* Prints an error and returns false if -o is missing or unusable. */
static bool set_output_paths(reproduction *self)
{
	const char *folder = self->args->value[OPT_OUTPUT];

	if (folder == NULL) {
		cli_say("reproduce: name the folder to write with -o DIR");
		return false;
	}
	if (snprintf(self->attestations, PATH_MAX, "%s/attestations", folder) >= PATH_MAX) {
		cli_say("reproduce: the path of -o is too long");
		return false;
	}
	snprintf(self->imported, PATH_MAX, "%s/imported", folder);
	snprintf(self->report, PATH_MAX, "%s/report.html", folder);
	if (self->args->value[OPT_FORCE] == NULL && access(self->report, F_OK) == 0) {
		cli_say("%s: exists; name another folder with -o, or replace the report with -f", self->report);
		return false;
	}
	return true;
}

int cmd_reproduce(const cli_args *args)
{
	reproduction self = {.args = args};
	kb_seckey *key = NULL;

	if (!set_output_paths(&self))
		return EXIT_UNCHECKED;
	/* As with rerun, minisign's default key is not used, so that a reviewer stays anonymous. */
	if ((self.status = cli_key_load(&key, args, false)) != EXIT_OK)
		return self.status;
	self.key = key;
	import_all(&self);
	for (size_t i = 0; i < self.count && !cli_interrupted(); i++) {
		if (self.records[i].written.path[0] == '\0')
			continue;
		cli_say("record %zu of %zu, from %s", i + 1, self.count, self.records[i].input);
		rerun(&self, &self.records[i]);
	}
	if (self.count == 0 && self.status == EXIT_OK)
		report_error(&self, NULL, NULL, &(kb_error){KB_EINPUT, "reproduce: there is no result to rerun"});
	if (self.set.count > 0 && cli_interrupted()) {
		cli_say("interrupted; the finished bundles are in %s, and kbundle report makes a page of them",
		        args->value[OPT_OUTPUT]);
	} else if (self.set.count > 0) {
		cli_say("others can verify these bundles with -P %s", kb_pubkey_base64(kb_seckey_public(key)));
		if (args->value[OPT_JSON] == NULL)
			print_outcomes(&self);
		write_report(&self);
	}
	cli_bundle_set_dispose(&self.set);
	free(self.records);
	kb_seckey_free(key);
	return self.status;
}
