#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

bool cli_bundle_set_add(cli_bundle_set *set, kb_bundle *bundle)
{
	/* The array doubles whenever its count is a power of two. */
	if ((set->count & (set->count - 1)) == 0) {
		kb_bundle **grown = reallocarray((void *)set->bundles, 2 * set->count + 1, sizeof(kb_bundle *));

		if (grown == NULL) {
			cli_say("out of memory");
			kb_bundle_free(bundle);
			return false;
		}
		set->bundles = grown;
	}
	set->bundles[set->count++] = bundle;
	return true;
}

void cli_bundle_set_dispose(cli_bundle_set *set)
{
	kb_catalog_free(set->catalog);
	for (size_t i = 0; i < set->count; i++)
		kb_bundle_free(set->bundles[i]);
	free((void *)set->bundles);
}

typedef struct {
	const cli_args *args;
	cli_trust trust;
	cli_bundle_set *set, untrusted; /* attestations that do not match the given id or key */
	json_t *paths;                  /* the paths of those attestations */
	json_t *failed;                 /* the names of the inputs that are left out */
	int status;
} load_state;

/* Only the last name goes on a page, since the rest may be the user's. */
static void leave_out(load_state *self, const char *path, int status)
{
	const char *slash = strrchr(path, '/');

	self->status = cli_worst(self->status, status);
	if (status != EXIT_OK)
		json_array_append_new(self->failed,
		                      json_string_nocheck(slash != NULL && slash[1] != '\0' ? slash + 1 : path));
}

/* A reviewer's attestation never matches the cited id or the author's key, so it is set aside and not refused yet. */
static void load_one(const char *path, void *context)
{
	load_state *self = context;
	kb_bundle *bundle = NULL;
	kb_audit audit;
	kb_error err, ignored;

	if (cli_interrupted())
		return;
	if (cli_trust_open(&bundle, &audit, path, &self->trust, &err) == KB_OK) {
		leave_out(self, path, cli_bundle_set_add(self->set, bundle) ? EXIT_OK : EXIT_UNCHECKED);
	} else if (err.status == KB_ETRUST && kb_bundle_open(&bundle, NULL, path, NULL, &ignored) == KB_OK &&
	           kb_bundle_info(bundle)->subject[0] != '\0') {
		if (cli_bundle_set_add(&self->untrusted, bundle))
			json_array_append_new(self->paths, json_string_nocheck(path));
		else
			leave_out(self, path, EXIT_UNCHECKED);
	} else {
		kb_bundle_free(bundle);
		leave_out(self, path, cli_json(self->args, path, audit.id, cli_fail(&err), &err, NULL));
	}
}

static bool contains_id(const kb_bundle *bundle, const char *id)
{
	const kb_bundle *member;

	for (size_t i = 0; (member = kb_bundle_member(bundle, i)) != NULL; i++)
		if (contains_id(member, id))
			return true;
	return strcmp(kb_bundle_info(bundle)->id, id) == 0;
}

/* Accept each attestation whose subject matched the id or key. The others fail like any bundle that does not match. */
static void add_attestations_of_trusted(load_state *self)
{
	size_t trusted = self->set->count;

	for (size_t i = 0; i < self->untrusted.count; i++) {
		kb_bundle *attestation = self->untrusted.bundles[i];
		size_t j = 0;
		int status = EXIT_OK;

		while (j < trusted && !contains_id(self->set->bundles[j], kb_bundle_info(attestation)->subject))
			j++;
		if (j == trusted) {
			kb_bundle_free(cli_open(&status, self->args, json_string_value(json_array_get(self->paths, i)),
			                        &self->trust));
		} else {
			self->untrusted.bundles[i] = NULL;
			status = cli_bundle_set_add(self->set, attestation) ? EXIT_OK : EXIT_UNCHECKED;
		}
		leave_out(self, json_string_value(json_array_get(self->paths, i)), status);
	}
}

int cli_bundle_set_load(cli_bundle_set *out, const cli_args *args)
{
	load_state self = {.args = args, .set = out, .paths = json_array(), .failed = json_array()};
	kb_options options = cli_options(args);
	bool has_trust = (self.status = cli_trust_load(&self.trust, args)) == EXIT_OK;
	kb_error err;

	for (int i = 0; has_trust && i < args->count; i++)
		if (kb_bundle_find(args->operands[i], load_one, &self, &err) != KB_OK)
			leave_out(&self, args->operands[i],
			          cli_json(args, args->operands[i], NULL, cli_fail(&err), &err, NULL));
	add_attestations_of_trusted(&self);
	if (out->count > 0 && !cli_interrupted() &&
	    kb_catalog_open(&out->catalog, (const kb_bundle *const *)out->bundles, out->count, &options, &err) != KB_OK)
		self.status = cli_worst(self.status, cli_fail(&err));
	for (size_t i = 0; out->catalog != NULL && i < json_array_size(self.failed); i++)
		if (kb_catalog_leave_out(out->catalog, json_string_value(json_array_get(self.failed, i)), &err) !=
		    KB_OK)
			cli_fail(&err);
	json_decref(self.failed);
	cli_bundle_set_dispose(&self.untrusted);
	cli_trust_dispose(&self.trust);
	json_decref(self.paths);
	return self.status;
}
