#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
	cli_trust trust;
	kb_options options;
	FILE *text;
	size_t count;
	bool has_warned;
} bibliography;

static void warn_once(kb_notice level, const char *message, void *context)
{
	bibliography *self = context;

	if (self->count == 0 || !self->has_warned)
		cli_notify(level, message, NULL);
	self->has_warned = true;
}

/* Whether several citations can follow one another in this format. The other formats are whole documents. */
static bool is_entry(const char *format)
{
	return format == NULL || strncmp(format, "bib", 3) == 0 || strcmp(format, "text") == 0;
}

static int cite_one(const cli_args *args, const char *path, void *context)
{
	bibliography *self = context;
	int status = EXIT_OK;
	kb_bundle *bundle = cli_open(&status, args, path, &self->trust);
	char *entry = NULL;
	kb_error err;

	if (bundle == NULL)
		return status;
	if (self->count > 0 && !is_entry(self->options.format)) {
		cli_say("%s: left out, since --format %s describes one file; join the bundles with kbundle collect first",
		        path, self->options.format);
		status = EXIT_UNCHECKED;
	} else if (kb_bundle_cite(&entry, bundle, &self->options, &err) != KB_OK) {
		status = cli_fail(&err);
	} else {
		cli_warn_of_peaks(bundle);
		fprintf(self->text, "%s%s", self->count++ > 0 ? "\n" : "", entry);
	}
	status = cli_json(args, path, kb_bundle_info(bundle)->id, status, NULL, json_pack("{ss?}", "citation", entry));
	free(entry);
	kb_bundle_free(bundle);
	return status;
}

int cmd_cite(const cli_args *args)
{
	bibliography self = {.options = cli_options(args)};
	int status = cli_trust_load(&self.trust, args);
	char *text = NULL;
	size_t len;

	self.options.notify = warn_once;
	self.options.context = &self;
	if (status == EXIT_OK && (self.text = open_memstream(&text, &len)) != NULL)
		status = cli_each_bundle_quietly(args, cite_one, &self);
	if (self.text == NULL || fclose(self.text) != 0)
		status = cli_worst(status, EXIT_UNCHECKED);
	else if (self.count > 0 && text != NULL && (args->value[OPT_JSON] == NULL || args->value[OPT_FILE] != NULL))
		status = cli_worst(status, cli_deliver(args, strdup(text), &(kb_error){KB_ESYSTEM, "out of memory"}));
	free(text);
	cli_trust_dispose(&self.trust);
	return status;
}
