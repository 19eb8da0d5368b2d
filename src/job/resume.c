#include "job/resume.h"

#include "archive/bag.h"
#include "compare/comparability.h"
#include "proof/listing.h"
#include "runner/interpreter.h"
#include "verify/bundle.h"
#include "verify/verify.h"

#include <stdio.h>

typedef struct {
	const char *name;
	kb_written written;
	const char *status, *failure; /* the second is NULL unless it failed */
	int64_t case_count;
} earlier_bundle;

typedef struct {
	kb_execution *run;
	kb_destination destination;
	KB_ARRAY(earlier_bundle) found; /* each name once */
} search;

/* The time limit is left out, since more of it matters only to a case that ran out of it. */
static kb_status add_key(kb_execution *run, kb_error *err)
{
	static const kb_field plan_fields[] = {
	        KB_ALSO(kb_plan_title_fields), KB_ALSO(kb_plan_source_fields), KB_ALSO(kb_plan_work_fields), {0}};
	char sources[KB_ID_SIZE], key[KB_ID_SIZE];
	kb_result *result = &run->result;
	json_t *plan;

	if (kb_recipe_can(&result->plan.recipe, KB_USES_PYTORCH))
		KB_PASS(kb_interpreter_find_pytorch(run, err));
	KB_PASS(kb_sources_digest(sources, &run->space.files, &result->plan.pins, err));
	plan = kb_fields_write(&result->plan, plan_fields);
	json_object_del(json_object_get(plan, "recipe"), "timeout");
	KB_PASS(kb_json_digest(
	        key, json_pack("[o s s b]", plan, sources, kb_text_or(run->python.found.pytorch, ""), run->builds_only),
	        err));
	result->resume_key = kb_arena_copy(&result->arena, key);
	return KB_OK;
}

static bool is_same_case(const kb_result *found, const kb_result *wanted)
{
	if (kb_result_has_status(found, KB_RUN_TIMEOUT) && found->plan.recipe.timeout_s < wanted->plan.recipe.timeout_s)
		return false;
	return found->resume_key != NULL && kb_text_equal(found->resume_key, wanted->resume_key) &&
	       kb_devices_match(kb_result_device(found), kb_result_device(wanted));
}

/* A single-use key is new in every command, so one who signs that way has asked for no signer in particular. */
static bool is_own_signature(const kb_fileset *files, const kb_seckey *key, kb_error *err)
{
	kb_pubkey signer;

	return kb_bag_check_signature(&signer, files, err) == KB_OK &&
	       (key == NULL || !key->is_from_file || kb_text_equal(signer.base64, key->public.base64));
}

static void enter(search *self, const kb_result *result, const char *path, const kb_fileset *files)
{
	kb_arena *arena = &self->run->result.arena;
	bool has_failed = !kb_result_has_status(result, KB_RUN_PASSED) && !result->is_built_only;
	earlier_bundle entry = {.name = kb_arena_copy(arena, result->plan.name),
	                        .status = kb_arena_copy(arena, result->status),
	                        .failure = has_failed ? kb_arena_copy(arena, kb_text_or(result->failure, "")) : NULL,
	                        .case_count = result->case_count};

	snprintf(entry.written.path, sizeof entry.written.path, "%s", path);
	kb_bag_id(entry.written.id, files);
	KB_EACH (other, self->found)
		if (kb_text_equal(other->name, entry.name)) {
			*other = entry;
			return;
		}
	KB_PUSH(arena, &self->found, entry);
}

/* Enter `path` if it is a bundle or a staged folder of this case. */
static void try_path(search *self, const char *path)
{
	kb_fileset files = {.want = kb_bundle_want};
	bool staged = self->destination.stage_folder != NULL;
	kb_bundle bundle = {0};
	kb_error ignored;

	if (kb_fileset_read(&files, path, &ignored) == KB_OK &&
	    kb_bag_check_contents(&files, staged, &ignored) == KB_OK &&
	    (staged || is_own_signature(&files, self->destination.key, &ignored)) &&
	    kb_payload_check(&bundle, &files, &ignored) == KB_OK && is_same_case(&bundle.result, &self->run->result))
		enter(self, &bundle.result, path, &files);
	kb_bundle_dispose(&bundle);
	kb_fileset_dispose(&files);
}

static kb_status search_folder(search *self, kb_error *err)
{
	const char *folder =
	        kb_text_or(self->destination.stage_folder, kb_text_or(self->destination.output_folder, ""));
	const char *name = self->run->result.plan.name;
	char path[PATH_MAX];
	kb_list names = {0};
	kb_status rc = KB_OK;

	if (folder[0] == '\0' || kb_path_is_folder(folder))
		KB_TRY(kb_folder_list(&names, kb_text_or(folder, "."), err));
	for (size_t i = 0; i < names.count; i++) {
		if (!kb_text_starts(names.items[i], name) || strchr("-", names.items[i][strlen(name)]) == NULL)
			continue;
		KB_TRY(kb_path_join(path, folder, names.items[i], err));
		try_path(self, path);
	}
done:
	kb_list_dispose(&names);
	return rc;
}

kb_status kb_resume(bool *found, kb_outlet *outlet, kb_execution *run, kb_destination destination, kb_error *err)
{
	search self = {.run = run, .destination = destination};

	*found = false;
	KB_PASS(add_key(run, err));
	KB_PASS(search_folder(&self, err));
	KB_PASS(kb_arena_check(&run->result.arena, err));
	/* A program's cases are timed together, so they are done only if all are there. */
	KB_EACH (entry, self.found)
		*found |= (size_t)entry->case_count <= self.found.count;
	if (!*found)
		return KB_OK;
	KB_EACH (entry, self.found) {
		kb_status rc = KB_OK;

		if (entry->failure == NULL)
			kb_notify(run->listener, KB_NOTICE_PROGRESS, "%s: %s before", entry->name,
			          run->builds_only ? "built" : "timed");
		else
			rc = kb_fail(err, KB_ERUN, "%s; packed before as %s", entry->failure, entry->status);
		kb_outlet_send(outlet, &entry->written, rc, err);
	}
	return KB_OK;
}
