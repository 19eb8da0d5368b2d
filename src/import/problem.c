#include "import/problem.h"

#include "archive/layout.h"
#include "archive/name.h"
#include "checkout/commit.h"
#include "model/paths.h"
#include "proof/listing.h"
#include "spec/kernelbench.h"
#include "spec/preset.h"

#include <stdio.h>
#include <strings.h>

#define TIMINGS_STEM "baseline_time_torch"
#define BASELINE_SCRIPT "scripts/generate_baseline_time.py"
#define MODAL_SCRIPT "scripts/generate_baseline_time_modal.py"

static bool names_more_than_margin(const kb_importer *importer)
{
	return importer->protocol != NULL || importer->settings.given.seed != NULL ||
	       importer->settings.given.workload.dtype != KB_PRECISION_NONE;
}

void kb_importer_lacks_clone(kb_importer *importer)
{
	if (names_more_than_margin(importer) || importer->by_reference)
		kb_importer_warn(
		        importer,
		        "with no sources, --protocol, --seed, --dtype and --by-reference are not used; give --repo");
}

kb_status kb_importer_find_clone(kb_importer *importer, const char *folder, kb_error *err)
{
	kb_repository *clone = &importer->clone;

	if (clone->git != NULL)
		return KB_OK;
	if (kb_repository_open(clone, folder, true, err) != KB_OK)
		kb_importer_warn(importer, "no sources are taken: %s", err->message);
	if (clone->head == NULL) {
		kb_repository_dispose(clone);
		*clone = (kb_repository){0};
	}
	return KB_OK;
}

static kb_status add_file(kb_draft *draft, kb_pin *pin, const git_commit *commit, const char *path, bool by_reference,
                          kb_error *err)
{
	char member[PATH_MAX], sha256[KB_SHA256_HEX + 1];
	kb_arena *arena = &draft->result.arena;
	kb_blob blob = {0};
	kb_status rc;

	KB_TRY(kb_path_join(member, KB_SOURCES KB_MAIN_REPOSITORY, path, err));
	KB_TRY(kb_name_check(member, err));
	KB_TRY(kb_commit_read(&blob, by_reference ? NULL : &draft->files, commit, path, err));
	if (blob.executable)
		KB_PUSH(arena, &draft->result.plan.executable, kb_arena_copy(arena, member + strlen(KB_PAYLOAD)));
	KB_TRY(kb_sha256(sha256, kb_buf_text(&blob.data), blob.data.len, err));
	if (by_reference)
		KB_PUSH(arena, &pin->references,
		        (kb_listed_file){kb_arena_copy(arena, path), kb_arena_copy(arena, sha256)});
	else
		rc = kb_fileset_put_buf(&draft->files, member, &blob.data, err);
done:
	kb_buf_dispose(&blob.data);
	return rc;
}

static kb_status add_sources(kb_draft *draft, const kb_importer *importer, const kb_problem *problem,
                             const char *folder, kb_error *err)
{
	kb_pin pin = kb_repository_pin(&importer->clone, problem->commit, KB_MAIN_REPOSITORY, &draft->result.arena);
	bool by_reference = importer->by_reference;
	kb_list paths = {0};
	kb_status rc;

	kb_list_printf(&paths, "%s/%s", folder, problem->file);
	if (!by_reference)
		KB_TRY(kb_commit_licences(&paths, problem->commit, folder, err));
	KB_TRY(kb_list_check(&paths, err));
	for (size_t i = 0; i < paths.count; i++)
		KB_TRY(add_file(draft, &pin, problem->commit, paths.items[i], by_reference, err));
	KB_PUSH(&draft->result.arena, &draft->result.plan.pins, pin);
done:
	kb_list_dispose(&paths);
	return rc;
}

/* The protocol follows the settings, but for what the result itself shows. */
static kb_status add_plan(kb_draft *draft, const kb_problem *problem, const kb_settings *settings, const char *folder,
                          kb_error *err)
{
	kb_result *result = &draft->result;
	kb_plan *plan = &result->plan, made;
	json_t *written;
	kb_spec spec;

	KB_PASS(kb_spec_of_problem(&written, problem->file, problem->known, err));
	KB_PASS(kb_spec_read(&spec, kb_arena_keep(&result->arena, written), settings, folder, false, &result->arena,
	                     err));
	if (result->record.sample_count > 0)
		spec.plan.protocol.samples = result->record.sample_count;
	/* Others time one input again and again. */
	if (spec.plan.protocol.method == 0)
		spec.plan.protocol.method = 1;
	spec.plan.protocol.margin = plan->protocol.margin;
	spec.plan.protocol.statistic = KB_PRIMARY_MEAN;
	KB_PASS(kb_spec_plan(&made, &spec, kb_device_kind_of(kb_result_device(result)), &result->arena, err));
	plan->seed = made.seed;
	plan->workload = made.workload;
	plan->recipe = made.recipe;
	plan->workload.definition = kb_sources_definition(&draft->files, plan, &result->arena);
	if (settings->names_protocol)
		plan->protocol = made.protocol;
	return KB_OK;
}

static void mark_inferred(kb_result *result, const char *why, const kb_preset *preset, const char *named)
{
	kb_inferred *inferred = &result->inferred;

	inferred->sources = kb_arena_copy(&result->arena, why);
	inferred->workload = preset != NULL ? "seed and type from that commit's scripts"
	                                    : "seed and type as named at import, or else KernelBench's usual ones";
	if (preset != NULL) {
		result->software = (kb_software){.pytorch = preset->pytorch, .cuda_runtime = preset->cuda};
		inferred->software = "from that commit's requirements";
		inferred->protocol = kb_arena_printf(&result->arena, "%s, from that commit's scripts", preset->name);
	} else if (named != NULL) {
		inferred->protocol = kb_arena_printf(&result->arena, "%s, named at import",
		                                     kb_preset_exists(named) ? named : "a file of settings");
	}
}

kb_status kb_draft_add_problem(kb_draft *draft, kb_importer *importer, const kb_problem *problem, kb_error *err)
{
	const kb_preset *preset =
	        problem->is_baseline ? kb_preset_of_commit(git_oid_tostr_s(git_commit_id(problem->commit))) : NULL;
	char folder[PATH_MAX], level[PATH_MAX];
	kb_settings scripted = {0};
	kb_status rc;

	KB_TRY(kb_path_join(level, KB_PROBLEMS, problem->level, err));
	KB_TRY(kb_path_join(folder, problem->folder, level, err));
	KB_TRY(add_sources(draft, importer, problem, folder, err));
	/* The commit's own scripts tell better than the user. */
	if (preset != NULL && names_more_than_margin(importer))
		kb_importer_warn(
		        importer,
		        "commit %.12s is known to have used %s, so --protocol, --seed and --dtype are not used",
		        preset->commit, preset->name);
	if (preset != NULL)
		KB_TRY(kb_settings_read(&scripted, preset->name, NULL, err));
	KB_TRY(add_plan(draft, problem, preset != NULL ? &scripted : &importer->settings, folder, err));
	mark_inferred(&draft->result, problem->why, preset, importer->protocol);
	if (problem->has_scripted_dtype)
		draft->result.inferred.workload = "type from that commit's " BASELINE_SCRIPT
		                                  "; seed as named at import, or else KernelBench's usual one";
	if (preset == NULL && importer->protocol == NULL)
		kb_importer_warn(importer,
		                 "the protocol is unknown at commit %.12s, so no rerun can give a verdict; "
		                 "name it with --protocol (" KB_PRESET_NAMES ")",
		                 git_oid_tostr_s(git_commit_id(problem->commit)));
done:
	kb_settings_dispose(&scripted);
	return rc;
}

bool kb_timings_implementation(kb_compile_settings *out, const char *name)
{
	static const char *const modes[] = {"default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs"};
	static const char start[] = TIMINGS_STEM "_compile_";
	char *last;

	*out = (kb_compile_settings){.mode = ""};
	if (!kb_text_starts(name, start) || !kb_name_is_json(name) || strlen(name) <= strlen(start) + 5)
		return strcasecmp(name, TIMINGS_STEM ".json") == 0;
	snprintf(out->backend, sizeof out->backend, "%.*s", (int)(strlen(name) - strlen(start) - 5),
	         name + strlen(start));
	last = strrchr(out->backend, '_');
	for (size_t i = 0; last != NULL && i < KB_COUNT(modes); i++)
		if (strcmp(last + 1, modes[i]) == 0) {
			*last = '\0';
			out->mode = modes[i];
		}
	return true;
}

/* The one precision that the commit's script passes to its calls, or NULL. */
static const char *scripted_dtype(const git_commit *commit, const char *folder)
{
	const char *found = NULL, *calls = NULL;
	char path[PATH_MAX], argument[2][32];
	kb_blob script = {0};
	size_t count = 0;
	kb_error ignored;

	if (kb_path_try_join(path, folder, BASELINE_SCRIPT) &&
	    kb_commit_read(&script, NULL, commit, path, &ignored) == KB_OK)
		calls = kb_text_or(strstr(kb_buf_text(&script.data), "__main__"), kb_buf_text(&script.data));
	for (const char *const *name = kb_precision_names + 1; calls != NULL && *name != NULL; name++) {
		snprintf(argument[0], sizeof argument[0], "precision=\"%s\"", *name);
		snprintf(argument[1], sizeof argument[1], "precision='%s'", *name);
		if (strstr(calls, argument[0]) != NULL || strstr(calls, argument[1]) != NULL) {
			found = *name;
			count++;
		}
	}
	kb_buf_dispose(&script.data);
	return count == 1 ? found : NULL;
}

/*
 * A timing file does not state its type. KernelBench's script for a local GPU came to time in bf16, while that for
 * Modal stayed with fp32, and only the latter indents what it writes.
 */
static void infer_dtype(kb_problem *problem, kb_importer *importer, const kb_revision *version)
{
	const char *dtype = scripted_dtype(version->commit, problem->folder);
	char path[PATH_MAX];

	if (dtype == NULL || kb_text_equal(dtype, "fp32") ||
	    importer->settings.given.workload.dtype != KB_PRECISION_NONE)
		return;
	if (version->is_indented && kb_path_try_join(path, problem->folder, MODAL_SCRIPT) &&
	    kb_commit_has(version->commit, path)) {
		kb_importer_warn(importer,
		                 "states no type, and is laid out as by " MODAL_SCRIPT ", so fp32 is assumed; "
		                 "if " BASELINE_SCRIPT " wrote it, give --dtype %s",
		                 dtype);
		return;
	}
	problem->known.dtype = dtype;
	problem->has_scripted_dtype = true;
	kb_importer_warn(importer,
	                 "states no type, and " BASELINE_SCRIPT " times in %s at commit %.12s, so that is assumed; "
	                 "give --dtype if it was another",
	                 dtype, git_oid_tostr_s(git_commit_id(version->commit)));
}

kb_status kb_draft_add_baseline(kb_draft *draft, kb_importer *importer, const kb_revision *version,
                                const kb_entry *entry, kb_error *err)
{
	const char *timings = strstr(version->path, KB_TIMINGS);
	char folder[PATH_MAX], why[PATH_MAX + 64];
	kb_problem problem = {version->commit, folder, entry->level, entry->file, why, .is_baseline = true};
	kb_compile_settings compile;

	if (!kb_timings_implementation(&compile, kb_path_name(version->path)))
		return kb_fail(err, KB_EINPUT,
		               "%s: the name does not say what was timed; expected " TIMINGS_STEM
		               ".json or " TIMINGS_STEM "_compile_BACKEND_MODE.json",
		               version->path);
	snprintf(folder, sizeof folder, "%.*s", timings != NULL ? (int)(timings - version->path) : 0, version->path);
	snprintf(why, sizeof why, "the commit that wrote %s", version->path);
	problem.known = (kb_problem_settings){.backend = compile.backend, .mode = compile.mode};
	infer_dtype(&problem, importer, version);
	return kb_draft_add_problem(draft, importer, &problem, err);
}
