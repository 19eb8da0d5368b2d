#include "init/harnessed.h"

#include "base/json.h"
#include "base/text.h"

#include <stdio.h>

/* Its name in the spec, or NULL for no file. */
static const char *take(kb_sources *sources, kb_project_file *file)
{
	kb_sources_add(sources, file);
	return file != NULL ? kb_project_relative(sources->project, file->path) : NULL;
}

static kb_status guess_torch(json_t *spec, kb_sources *sources, kb_error *err)
{
	kb_project *project = sources->project;
	const char *problem = take(sources, kb_project_find(project, ".py", "def get_init_inputs(")), *candidate;

	if (problem == NULL)
		return KB_OK;
	candidate = take(sources, kb_project_find(project, ".py", "class ModelNew"));
	kb_notify(project->listener, KB_NOTICE_PROGRESS, "%s is a PyTorch problem%s%s", problem,
	          candidate != NULL ? ", with the candidate " : "", kb_text_or(candidate, ""));
	return kb_json_set(spec, "torch", json_pack("{ss ss*}", "problem", problem, "candidate", candidate), err);
}

/* As many vectors as the reference uses. */
static json_t *guess_tensors(const char *code, const char *group, const char *prefix)
{
	json_t *tensors = json_array();
	char use[32];

	for (int i = 0; i < 8; i++) {
		snprintf(use, sizeof use, "%s[%d]", group, i);
		if (i == 0 || strstr(code, use) != NULL)
			json_array_append_new(tensors,
			                      json_pack("{so ss s[s]}", "name", json_sprintf("%s%d", prefix, i),
			                                "dtype", "fp32", "shape", "n"));
	}
	return tensors;
}

static json_t *code_of(const char *file)
{
	return file != NULL ? json_pack("{s[s]}", "files", file) : NULL;
}

kb_status kb_guess_harnessed(json_t *spec, kb_sources *sources, kb_error *err)
{
	kb_project *project = sources->project;
	kb_project_file *reference = kb_project_find(project, KB_COMPILED_FILES, "kb_reference(");
	const char *cuda = take(sources, kb_project_find(project, ".cu", "kb_launch(")),
	           *cpu = take(sources, kb_project_find(project, KB_C_FILES, "kb_launch("));

	if (cuda == NULL && cpu == NULL)
		return guess_torch(spec, sources, err);
	if (reference == NULL)
		return kb_fail(err, KB_EINPUT,
		               "%s has kb_launch, but no file has kb_reference to check it against; write one",
		               kb_text_or(cuda, cpu));
	kb_notify(project->listener, KB_NOTICE_WARNING,
	          "the tensors are guessed to be fp32 vectors; give them their types and shapes");
	KB_PASS(kb_json_set(
	        spec, "native",
	        json_pack("{so so s{s[s] ss*} so* so*}", "inputs", guess_tensors(reference->text, "inputs", "x"),
	                  "outputs", guess_tensors(reference->text, "outputs", "y"), "reference", "files",
	                  take(sources, reference), "device", kb_text_ends(reference->path, ".cu") ? "cuda" : NULL,
	                  "cuda", code_of(cuda), "cpu", code_of(cpu)),
	        err));
	return kb_json_set(spec, "workload", json_pack("{s{si}}", "axes", "n", 1 << 20), err);
}
