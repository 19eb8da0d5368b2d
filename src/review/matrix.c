/* Timing every case of a spec's matrix. */
#include "spec/matrix.h"
#include "review/batch.h"
#include "review/many.h"

static bool is_picked(const char *const *only, const json_t *written)
{
	return kb_name_is_picked(only, kb_json_text(written, "name")) ||
	       kb_name_is_picked(only, kb_json_text(written, "implementation"));
}

/* A slip in the last case should not wait for the others to be timed. */
static kb_status pick_and_check(json_t *cases, const kb_case *whole, const kb_options *options, kb_error *err)
{
	size_t total = json_array_size(cases);
	kb_case one = *whole;

	for (size_t i = 0; i < json_array_size(cases);) {
		kb_status rc;

		one.written = json_array_get(cases, i);
		rc = kb_case_check(&one, options, err);
		KB_PASS(kb_within(rc, err, "%s", kb_json_text(one.written, "name")));
		if (is_picked(options->only, one.written))
			i++;
		else
			json_array_remove(cases, i);
	}
	return json_array_size(cases) > 0 ? KB_OK
	                                  : kb_fail(err, KB_EINPUT, "--only picks none of its %zu cases", total);
}

kb_status kb_run_matrix(kb_outlet *outlet, const kb_case *whole, const kb_options *options, kb_error *err)
{
	kb_batch batch = {.given = options};
	json_t *cases = NULL, *written;
	kb_status rc;
	size_t i;

	KB_TRY(kb_matrix_expand(&cases, whole->written, err));
	KB_TRY(pick_and_check(cases, whole, options, err));
	batch.total = json_array_size(cases);
	KB_TRY(kb_batch_open(&batch, err));
	json_array_foreach (cases, i, written) {
		outlet->label = kb_json_text(written, "name");
		kb_batch_announce(&batch, outlet->label);
		rc = kb_run_case(outlet,
		                 &(kb_case){whole->path, written, whole->settings, NULL, &batch.cache, &batch.reading},
		                 &batch.options, err);
		/* What stops the first case before anything is packed, such as a changed source, would stop them all.
		 */
		if (rc != KB_OK && outlet->count == 0 && batch.cache.key[0] == '\0')
			goto done;
		KB_TRY(kb_batch_count(&batch, outlet, rc, err));
	}
	if (outlet->count == 0)
		rc = kb_fail(err, KB_EINPUT, "no case has code for this device");
done:
	kb_batch_dispose(&batch);
	json_decref(cases);
	return rc;
}
