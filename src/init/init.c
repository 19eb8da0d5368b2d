/* A first spec, from what a folder holds. Nothing of the folder is run. */
#include "base/canonical.h"
#include "base/options.h"
#include "base/output.h"
#include "base/stream.h"
#include "formats/regex.h"
#include "init/command/benchmark.h"
#include "init/command/launch.h"
#include "init/command/reading.h"
#include "init/harnessed.h"
#include "init/search.h"
#include "spec/spec.h"

#include <stdio.h>

#define SAMPLE_MAX (64 * KB_MIB)

static kb_status load_sample(kb_sample *out, const char *path, kb_arena *arena, kb_error *err)
{
	kb_buf saved = {0}, text = {0};
	kb_status rc = KB_OK;

	*out = (kb_sample){.path = path};
	if (path == NULL)
		return KB_OK;
	KB_TRY(kb_text_load(&saved, path, SAMPLE_MAX, err));
	KB_TRY(kb_regex_prepare(&text, &saved, err));
	if ((out->text = kb_arena_take(arena, &text)) == NULL)
		rc = kb_fail(err, KB_EINPUT, "%s: is empty; save both of the program's streams, with >FILE 2>&1", path);
done:
	kb_buf_dispose(&saved);
	kb_buf_dispose(&text);
	return rc;
}

static kb_status name_after(json_t *spec, const char *path, kb_error *err)
{
	char name[100];

	kb_text_slug(name, sizeof name, kb_path_name(path), "._");
	if (kb_has_ending(name, KB_COMPILED_FILES " .py .sh"))
		*strrchr(name, '.') = '\0';
	return kb_json_set(spec, "name", json_string(kb_text_or(name, "benchmark")), err);
}

static kb_status guess_spec(json_t **out, kb_sources *sources, kb_project_file *benchmark, kb_sample sample,
                            kb_error *err)
{
	kb_project *project = sources->project;
	json_t *command;

	if ((*out = json_pack("{sn s[]}", "name", "sources")) == NULL)
		return kb_fail_memory(err);
	KB_PASS(name_after(*out, kb_text_or(project->folder, project->top), err));
	if (benchmark == NULL && sample.text == NULL)
		KB_PASS(kb_guess_harnessed(*out, sources, err));
	if (sources->read.count == 0) {
		KB_PASS(kb_launch_guess(
		        *out, sources, benchmark != NULL ? benchmark : kb_benchmark_choose(project, sample.text, false),
		        err));
		if (kb_json_at(*out, "command.format") == NULL)
			KB_PASS(kb_reading_guess(*out, sources, sample, err));
	}
	KB_PASS(kb_sources_write(*out, sources, err));
	if (sources->benchmark != NULL && (benchmark != NULL || sources->builds_one_target) &&
	    !kb_search_has(kb_path_name(sources->benchmark->path), "^(main|run|bench|benchmark)\\."))
		KB_PASS(name_after(*out, sources->benchmark->path, err));
	/* It is the longest key, so it reads best at the end. */
	if ((command = json_incref(json_object_get(*out, "command"))) == NULL)
		return KB_OK;
	json_object_del(*out, "command");
	return kb_json_set(*out, "command", command, err);
}

/* The program that the spec starts, if it is named there; otherwise the one that the sample fits. */
static kb_project_file *benchmark_of(const json_t *spec, kb_project *project, const char *sample)
{
	const json_t *run = kb_json_at(spec, "command.run");

	for (size_t i = 0; i < json_array_size(run); i++) {
		kb_project_file *file = kb_project_at(project, project->folder, kb_json_item(run, i));

		if (file != NULL && kb_has_ending(file->path, ".py .sh"))
			return file;
		for (size_t j = 0; j < project->files.count && i == 0; j++) {
			const char *name = kb_path_name((file = &project->files.items[j])->path),
			           *program = kb_path_name(kb_json_item(run, 0));

			if (kb_has_ending(name, KB_COMPILED_FILES) && strcspn(name, ".") == strlen(program) &&
			    kb_text_starts(name, program))
				return file;
		}
	}
	return kb_benchmark_choose(project, sample, true);
}

static kb_status revise_spec(json_t **out, const char *path, kb_sources *sources, kb_sample sample, kb_error *err)
{
	kb_project_file *benchmark;
	const json_t *seed;

	KB_PASS(kb_spec_parse(out, path, err));
	if (!json_is_object(json_object_get(*out, "command")))
		return kb_fail(err, KB_EINPUT, "%s: has no \"command\", so no output is read and --sample has no use",
		               path);
	/* As a number it would be written back with fewer digits. */
	if (json_integer_value(seed = json_object_get(*out, "seed")) > (json_int_t)KB_JSON_INTEGER_MAX)
		KB_PASS(kb_json_set(*out, "seed", json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(seed)),
		                    err));
	sources->benchmark = benchmark = benchmark_of(*out, sources->project, sample.text);
	kb_sources_add(sources, benchmark);
	return kb_reading_guess(*out, sources, sample, err);
}

static kb_status save(const char *path, const json_t *spec, bool replaces, kb_error *err)
{
	kb_output output = KB_OUTPUT_INIT;
	kb_buf text = {0};
	kb_status rc;

	kb_json_write(&text, spec, KB_JSON_AS_BUILT);
	KB_TRY(kb_buf_check(&text, err));
	KB_TRY(kb_output_file(&output, path, 0666, err));
	KB_TRY(kb_fd_write(output.fd, text.data, text.len, err));
	rc = kb_output_commit(&output, replaces, err);
done:
	kb_output_dispose(&output);
	kb_buf_dispose(&text);
	return rc;
}

kb_status kb_init(kb_written *out, const char *folder, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_project project = {.listener = kb_listener_of(&options)};
	kb_sources sources = {.project = &project};
	kb_project_file *benchmark = NULL;
	char path[PATH_MAX];
	json_t *spec = NULL;
	kb_sample sample;
	kb_status rc;
	bool revises;

	*out = (kb_written){0};
	KB_PASS(kb_path_join(path, kb_text_equal(folder, ".") ? "" : folder, KB_SPEC_NAME, err));
	revises = kb_path_exists(path) && !options.force;
	if (revises && (options.sample == NULL || options.benchmark != NULL))
		return kb_fail(err, KB_EINPUT, "%s: exists already; edit it, or replace it with --force", path);
	KB_TRY(load_sample(&sample, options.sample, &project.arena, err));
	rc = kb_project_open(&project, folder, err);
	KB_TRY(kb_within(rc, err, "%s", folder));
	if (options.benchmark != NULL)
		KB_TRY(kb_benchmark_take(&benchmark, &project, options.benchmark, err));
	rc = revises ? revise_spec(&spec, path, &sources, sample, err)
	             : guess_spec(&spec, &sources, benchmark, sample, err);
	KB_TRY(sample.text != NULL ? rc : kb_within(rc, err, "%s", folder));
	KB_TRY(kb_arena_check(&project.arena, err));
	KB_TRY(save(path, spec, revises || options.force, err));
	snprintf(out->path, sizeof out->path, "%s", path);
	KB_EACH (step, project.steps)
		kb_notify(project.listener, KB_NOTICE_WARNING, "fill in %s", *step);
done:
	kb_project_dispose(&project);
	json_decref(spec);
	return rc;
}
