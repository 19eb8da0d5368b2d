/* What a path given to run is: a spec, one with a matrix, a problem, or a folder of generated candidates. */
#include "base/options.h"
#include "review/many.h"
#include "spec/kernelbench.h"
#include "spec/spec.h"

#include <unistd.h>

static bool has_any(const char *const *list)
{
	return list != NULL && *list != NULL;
}

static kb_status run_file(kb_outlet *outlet, const char *path, const kb_settings *settings, const kb_options *options,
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
	bool is_folder = kb_path_is_folder(path), has_candidates;
	char file[PATH_MAX];
	kb_outlet outlet = {each, context, file, 0};
	kb_settings settings = {0};
	kb_status rc;

	KB_PASS(kb_path_join(file, is_folder ? path : "", is_folder ? KB_SPEC_NAME : path, err));
	has_candidates = is_folder && !kb_path_exists(file);
	if (has_candidates && !holds_candidates(path))
		return kb_fail(err, KB_EINPUT,
		               "%s: holds no " KB_SPEC_NAME " and no " KB_CANDIDATE_NAMES
		               "; kbundle init writes a spec",
		               path);
	if (!has_candidates && access(file, R_OK) != 0)
		return kb_fail_errno(err, file);
	KB_TRY(kb_settings_read(&settings, options.protocol, options.settings, err));
	rc = has_candidates ? kb_run_candidates(&outlet, path, &settings, &options, err)
	                    : run_file(&outlet, file, &settings, &options, err);
	rc = kb_within(rc, err, "%s", has_candidates ? path : file);
done:
	kb_settings_dispose(&settings);
	return rc;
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
