#include "import/problem.h"

#include "archive/fileset.h"
#include "archive/name.h"
#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "checkout/commit.h"
#include "checkout/reference.h"
#include "checkout/repository.h"
#include "model/result.h"
#include "proof/proof.h"
#include "spec/kernelbench.h"
#include "spec/preset.h"
#include "spec/spec.h"

#include <stdio.h>
#include <string.h>

#define TIMINGS_STEM "baseline_time_torch"

static bool names_more_than_margin(const kb_importer *importer)
{
	return importer->options->protocol != NULL || json_object_get(importer->settings, "seed") != NULL ||
	       kb_json_at(importer->settings, "torch.dtype") != NULL;
}

void kb_importer_lacks_clone(kb_importer *importer)
{
	if (names_more_than_margin(importer) || importer->options->by_reference)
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

static kb_status add_file(kb_draft *draft, json_t *pin, const git_commit *commit, const char *path, bool by_reference,
                          kb_error *err)
{
	char member[PATH_MAX], sha256[KB_SHA256_HEX + 1];
	kb_blob blob = {0};
	kb_status rc;

	KB_TRY(kb_path_join(member, KB_SOURCES KB_MAIN_REPOSITORY, path, err));
	KB_TRY(kb_name_check(member, err));
	KB_TRY(kb_commit_read(&blob, by_reference ? NULL : &draft->files, commit, path, err));
	if (blob.executable)
		KB_TRY(kb_json_append(json_object_get(draft->result.meta, "executable"),
		                      json_string(member + strlen("data/")), err));
	KB_TRY(kb_sha256(sha256, kb_buf_text(&blob.data), blob.data.len, err));
	if (by_reference)
		rc = kb_reference_add(pin, path, sha256, err);
	else
		rc = kb_fileset_put_buf(&draft->files, member, &blob.data, err);
done:
	kb_buf_dispose(&blob.data);
	return rc;
}

static kb_status add_sources(kb_draft *draft, const kb_importer *importer, const kb_problem *problem,
                             const char *folder, kb_error *err)
{
	json_t *pin = kb_repository_pin(&importer->clone, problem->commit, KB_MAIN_REPOSITORY);
	bool by_reference = importer->options->by_reference;
	kb_list paths = {0};
	kb_status rc;

	KB_TRY(kb_json_append(json_object_get(draft->result.meta, "pins"), pin, err));
	kb_list_printf(&paths, "%s/%s", folder, problem->file);
	if (!by_reference)
		KB_TRY(kb_commit_licences(&paths, problem->commit, folder, err));
	KB_TRY(kb_list_check(&paths, err));
	for (size_t i = 0; i < paths.count; i++)
		KB_TRY(add_file(draft, pin, problem->commit, paths.items[i], by_reference, err));
done:
	kb_list_dispose(&paths);
	return rc;
}

/* The user's settings, unless the commit's own scripts tell better, with what the result itself shows. */
static kb_status settle(json_t **out, const kb_draft *draft, kb_importer *importer, const kb_problem *problem,
                        const kb_preset *preset, kb_error *err)
{
	const json_t *samples = kb_json_at(draft->result.record, "run.spec.timing.samples");
	json_t *protocol;

	if ((*out = preset != NULL ? json_pack("{s{}}", "torch") : json_deep_copy(importer->settings)) == NULL)
		return kb_fail_memory(err);
	if (preset != NULL) {
		if (names_more_than_margin(importer))
			kb_importer_warn(
			        importer,
			        "commit %.12s is known to have used %s, so --protocol, --seed and --dtype are not used",
			        preset->commit, preset->name);
		KB_PASS(kb_preset_load(&protocol, preset->name, err));
		KB_PASS(kb_json_set(*out, "protocol", protocol, err));
	}
	protocol = json_object_get(*out, "protocol");
	if (json_object_update_missing(json_object_get(*out, "torch"), (json_t *)problem->torch) != 0)
		return kb_fail_memory(err);
	if (samples != NULL)
		KB_PASS(kb_json_set(protocol, "samples", json_deep_copy(samples), err));
	KB_PASS(kb_json_set(protocol, "margin", json_deep_copy(kb_json_at(draft->result.meta, "protocol.margin")),
	                    err));
	return kb_json_set(protocol, "statistic", json_string("mean"), err);
}

static kb_status add_plan(kb_draft *draft, const json_t *settings, const char *folder, const char *file,
                          bool with_protocol, kb_error *err)
{
	static const char *const keys[] = {"seed", "workload", "recipe", "protocol"};
	json_t *written = NULL, *spec = NULL, *plan = NULL;
	kb_status rc;

	KB_TRY(kb_spec_of_problem(&written, file, err));
	KB_TRY(kb_spec_read(&spec, written, settings, folder, err));
	KB_TRY(kb_spec_plan(&plan, spec, folder, kb_json_text(kb_result_device(&draft->result), "kind"), err));
	for (size_t i = 0; i < KB_COUNT(keys) - !with_protocol; i++)
		KB_TRY(kb_json_set(draft->result.meta, keys[i], json_incref(json_object_get(plan, keys[i])), err));
	rc = kb_result_define(&draft->result, &draft->files, err);
done:
	json_decref(written);
	json_decref(spec);
	json_decref(plan);
	return rc;
}

static kb_status mark_inferred(json_t *meta, const kb_importer *importer, const kb_problem *problem,
                               const kb_preset *preset, kb_error *err)
{
	const char *named = importer->options->protocol;
	json_t *protocol = NULL;

	if (preset != NULL) {
		KB_PASS(kb_json_set(meta, "software",
		                    json_pack("{ss ss}", "pytorch", preset->pytorch, "cudaRuntime", preset->cuda),
		                    err));
		protocol = json_sprintf("%s, from that commit's scripts", preset->name);
	} else if (named != NULL) {
		protocol = json_sprintf("%s, named at import", kb_preset_exists(named) ? named : "a file of settings");
	}
	return kb_json_set(
	        meta, "inferred",
	        json_pack("{ss ss so* ss*}", "sources", problem->why, "workload",
	                  preset != NULL ? "seed and type from that commit's scripts"
	                                 : "seed and type as named at import, or else KernelBench's usual ones",
	                  "protocol", protocol, "software", preset != NULL ? "from that commit's requirements" : NULL),
	        err);
}

kb_status kb_draft_add_problem(kb_draft *draft, kb_importer *importer, const kb_problem *problem, kb_error *err)
{
	const kb_preset *preset =
	        problem->is_baseline ? kb_preset_of_commit(git_oid_tostr_s(git_commit_id(problem->commit))) : NULL;
	bool with_protocol = preset != NULL || importer->options->protocol != NULL;
	char folder[PATH_MAX], level[PATH_MAX];
	json_t *settings = NULL;
	kb_status rc;

	KB_TRY(kb_path_join(level, KB_PROBLEMS, problem->level, err));
	KB_TRY(kb_path_join(folder, problem->folder, level, err));
	KB_TRY(add_sources(draft, importer, problem, folder, err));
	KB_TRY(settle(&settings, draft, importer, problem, preset, err));
	KB_TRY(add_plan(draft, settings, folder, problem->file, with_protocol, err));
	KB_TRY(mark_inferred(draft->result.meta, importer, problem, preset, err));
	if (!with_protocol)
		kb_importer_warn(
		        importer,
		        "the protocol is unknown at commit %.12s, so no rerun can give a verdict; name it with --protocol (" KB_PRESET_NAMES
		        ")",
		        git_oid_tostr_s(git_commit_id(problem->commit)));
done:
	json_decref(settings);
	return rc;
}

json_t *kb_timings_implementation(const char *name)
{
	static const char *const modes[] = {"default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs"};
	static const char start[] = TIMINGS_STEM "_compile_";
	char backend[NAME_MAX + 1], *last;

	if (kb_text_equal(name, TIMINGS_STEM ".json"))
		return json_object();
	if (!kb_text_starts(name, start) || !kb_text_ends(name, ".json") || strlen(name) <= strlen(start) + 5)
		return NULL;
	snprintf(backend, sizeof backend, "%.*s", (int)(strlen(name) - strlen(start) - 5), name + strlen(start));
	last = strrchr(backend, '_');
	for (size_t i = 0; last != NULL && i < KB_COUNT(modes); i++)
		if (kb_text_equal(last + 1, modes[i]))
			return json_pack("{ss# ss}", "backend", backend, (int)(last - backend), "mode", modes[i]);
	return json_pack("{ss}", "backend", backend);
}

kb_status kb_draft_add_baseline(kb_draft *draft, kb_importer *importer, const kb_revision *version,
                                const kb_entry *entry, kb_error *err)
{
	json_t *torch = kb_timings_implementation(kb_path_name(version->path));
	const char *timings = strstr(version->path, KB_TIMINGS);
	char folder[PATH_MAX], why[PATH_MAX + 64];
	kb_status rc;

	if (torch == NULL)
		return kb_fail(err, KB_EINPUT,
		               "%s: the name does not say what was timed; expected " TIMINGS_STEM
		               ".json or " TIMINGS_STEM "_compile_BACKEND_MODE.json",
		               version->path);
	snprintf(folder, sizeof folder, "%.*s", timings != NULL ? (int)(timings - version->path) : 0, version->path);
	snprintf(why, sizeof why, "the commit that wrote %s", version->path);
	rc = kb_draft_add_problem(draft, importer,
	                          &(kb_problem){version->commit, folder, entry->level, entry->file, why, torch, true},
	                          err);
	json_decref(torch);
	return rc;
}
