/* What a path given to run is: a spec, one with a matrix, a problem, or a folder of generated candidates. */
#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "job/run.h"
#include "review/batch.h"
#include "spec/kernelbench.h"
#include "spec/settings.h"
#include "spec/spec.h"

#include <unistd.h>

void kb_outlet_send(kb_outlet *outlet, const kb_written *written, kb_status rc, kb_error *err)
{
	if (rc != KB_OK)
		kb_error_prepend(err, "%s", outlet->label);
	outlet->each(written != NULL && written->path[0] != '\0' ? written : NULL, rc != KB_OK ? err : NULL,
	             outlet->context);
	outlet->count++;
}

static bool has_any(const char *const *list)
{
	return list != NULL && *list != NULL;
}

static kb_status run_file(kb_outlet *outlet, const char *path, const json_t *settings, const kb_options *options,
                          kb_error *err)
{
	json_t *written = NULL;
	kb_status rc = KB_OK;
	bool has_matrix;

	if (!kb_text_ends(path, ".py"))
		KB_TRY(kb_spec_parse(&written, path, err));
	has_matrix = json_object_get(written, "matrix") != NULL && !json_is_null(json_object_get(written, "matrix"));
	if (has_any(options->clones) || (has_any(options->only) && !has_matrix))
		KB_TRY(kb_fail(
		        err, KB_EINPUT,
		        "--only and --repo are for a folder of generated candidates, and --only for a matrix too"));
	rc = (has_matrix ? kb_run_matrix : kb_run_case)(
	        outlet, &(kb_case){.path = path, .written = written, .settings = settings}, options, err);
done:
	json_decref(written);
	return rc;
}

static bool holds_candidates(const char *folder)
{
	kb_candidate ignored;
	kb_list names = {0};
	bool found = false;
	kb_error unused;

	kb_folder_list(&names, folder, &unused);
	for (size_t i = 0; i < names.count; i++)
		found |= kb_candidate_parse(&ignored, names.items[i]);
	kb_list_dispose(&names);
	return found;
}

kb_status kb_run_each(const char *path, const kb_options *given, kb_written_fn each, void *context, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	bool is_folder = kb_path_is_folder(path), is_generation;
	char file[PATH_MAX];
	kb_outlet outlet = {each, context, file, 0};
	json_t *settings;
	kb_status rc;

	KB_PASS(kb_path_join(file, is_folder ? path : "", is_folder ? KB_SPEC_NAME : path, err));
	is_generation = is_folder && !kb_path_exists(file);
	if (is_generation && !holds_candidates(path))
		return kb_fail(err, KB_EINPUT,
		               "%s: holds no " KB_SPEC_NAME " and no " KB_CANDIDATE_NAMES
		               "; kbundle init writes a spec",
		               path);
	if (!is_generation && access(file, R_OK) != 0)
		return kb_fail_errno(err, file);
	KB_PASS(kb_settings_read(&settings, &options, err));
	rc = is_generation ? kb_run_candidates(&outlet, path, settings, &options, err)
	                   : run_file(&outlet, file, settings, &options, err);
	json_decref(settings);
	return kb_within(rc, err, "%s", is_generation ? path : file);
}

typedef struct {
	kb_written *out;
	kb_error first;
} summary;

static void keep(const kb_written *written, const kb_error *error, void *context)
{
	summary *self = context;

	if (self->first.status != KB_OK)
		return;
	*self->out = written != NULL ? *written : (kb_written){0};
	if (error != NULL)
		self->first = *error;
}

kb_status kb_run(kb_written *out, const char *spec, const kb_options *options, kb_error *err)
{
	summary self = {.out = out};

	*out = (kb_written){0};
	KB_PASS(kb_run_each(spec, options, keep, &self, err));
	if (self.first.status != KB_OK)
		*err = self.first;
	return self.first.status;
}
