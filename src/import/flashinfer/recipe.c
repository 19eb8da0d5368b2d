#include "import/flashinfer/recipe.h"

#include "archive/name.h"
#include "base/canonical.h"
#include "base/embedded.h"
#include "import/flashinfer/safetensors.h"
#include "proof/listing.h"
#include "spec/spec.h"

#include <strings.h>

/* Below the dataset's root. The problem knows the package's name too. */
#define FOLDER "rerun"
#define SOLUTION_FOLDER FOLDER "/flashinfer_solution/"
#define PROBLEM FOLDER "/problem.py"
#define CANDIDATE FOLDER "/candidate.py"
#define EMPTY_CASE "CASE: dict[str, Any] = {}\n"

typedef struct {
	kb_draft *draft;
	kb_arena *arena;
	kb_dataset *dataset;
	const kb_trace *trace;
	kb_definition definition;
	kb_solution solution;
	json_t *sources; /* of the spec */
	kb_texts types;  /* of the floating-point inputs, each once */
} maker;

static kb_status pack(const char **sha256, maker *self, const char *path, kb_error *err)
{
	bool is_listed = false;

	KB_PASS(kb_dataset_pack(sha256, self->draft, self->dataset, path, err));
	for (size_t i = 0; i < json_array_size(self->sources); i++)
		is_listed |= kb_text_equal(kb_json_item(self->sources, i), path);
	return is_listed ? KB_OK : kb_json_append(self->sources, json_string(path), err);
}

/* As plain files, so that they can be read, and not only as strings in the solution's JSON. */
static kb_status unpack_solution(maker *self, kb_error *err)
{
	char path[PATH_MAX];
	kb_list paths = {0};
	kb_status rc;

	KB_EACH (file, self->solution.files) {
		if (!kb_path_resolve(path, "", file->path) || kb_name_is_ignored(path))
			KB_TRY(kb_fail(err, KB_EINPUT, "the solution has a file %s, which a bundle cannot hold",
			               file->path));
		kb_list_printf(&paths, SOLUTION_FOLDER "%s", path);
	}
	KB_TRY(kb_list_check(&paths, err));
	KB_TRY(kb_names_check_distinct(&paths, err));
	for (size_t i = 0; i < paths.count; i++)
		KB_TRY(kb_dataset_pack_text(self->draft, self->dataset, paths.items[i],
		                            self->solution.files.items[i].content, err));
done:
	kb_list_dispose(&paths);
	return rc;
}

static kb_status gather(maker *self, kb_error *err)
{
	kb_dataset_entry definition, solution;
	kb_status rc;

	KB_PASS(kb_dataset_find(&definition, self->dataset, self->trace->definition, NULL, err));
	KB_PASS(kb_dataset_pin(self->draft, self->dataset, err));
	self->draft->result.inferred.sources = "the dataset's files at import, by the names in the trace";
	KB_PASS(pack(NULL, self, definition.path, err));
	KB_PASS(kb_dataset_find(&solution, self->dataset, self->trace->definition, self->trace->solution, err));
	KB_PASS(pack(NULL, self, solution.path, err));
	rc = kb_solution_read(&self->solution, solution.document, self->arena, err);
	KB_PASS(kb_within(rc, err, "%s", solution.path));
	KB_PASS(unpack_solution(self, err));
	rc = kb_definition_read(&self->definition, definition.document, self->arena, err);
	return kb_within(rc, err, "%s", definition.path);
}

/* kbundle compares every element with the reference, and would blame an honest solution of these. */
static const char *other_check(const kb_definition *definition, const kb_trace *trace)
{
	if (kb_text_equal(definition->operation, "sampling"))
		return "by the distribution of its samples";
	if (kb_text_equal(definition->operation, "moe") || strstr(definition->name, "moe_fp8_block_scale") != NULL ||
	    (trace->matched_ratio.is_set && trace->matched_ratio.value < 1 && kb_text_equal(trace->status, "PASSED")))
		return "by the share of the elements that match";
	if (kb_text_starts(definition->name, "dsa_topk_indexer"))
		return "by the scores of the indices that it picks";
	if (kb_text_starts(definition->name, "dsa_sparse_attention"))
		return "by those outputs that it chooses to return";
	return NULL;
}

static kb_status check_supported(const maker *self, kb_error *err)
{
	const char *language = self->solution.language, *check = other_check(&self->definition, self->trace);

	if (strcasecmp(language, "python") != 0 && strcasecmp(language, "triton") != 0)
		return kb_fail(err, KB_EINPUT,
		               "its language is %s, and kbundle reruns only Python and Triton solutions", language);
	if (check != NULL)
		return kb_fail(err, KB_EINPUT, "FlashInfer-Bench checks such a solution %s, which kbundle cannot do",
		               check);
	return KB_OK;
}

/* As JSON in a string, where 1 and 1.0 stay apart: Triton compiles another kernel for each. */
static json_t *scalar_of(const json_t *value, kb_arena *arena)
{
	const char *text = kb_json_as_text(arena, value);

	if (json_is_integer(value))
		return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	return json_sprintf("%s%s", text, json_is_real(value) && strpbrk(text, ".e") == NULL ? ".0" : "");
}

static kb_status add_stored(json_t *entry, maker *self, const kb_trace_tensor *tensor, const kb_trace_input *input,
                            json_t *shape, kb_error *err)
{
	char path[PATH_MAX], whole[PATH_MAX];
	const char *sha256;
	uint64_t offset;
	kb_status rc;

	/* The path is not repeated, since it may name its author's home. */
	if (!kb_path_resolve(path, "", input->path) || strstr(input->path, "://") != NULL)
		return kb_fail(
		        err, KB_EINPUT,
		        "%s: lies outside the dataset; copy it there, correct the trace's path, and import it again",
		        kb_path_name(input->path));
	KB_PASS(kb_path_join(whole, self->dataset->root, path, err));
	rc = kb_safetensors_locate(&offset, whole, input->key, tensor->dtype, shape, err);
	KB_PASS(kb_within(rc, err, "%s", path));
	KB_PASS(pack(&sha256, self, path, err));
	KB_PASS(kb_json_set(entry, "shape", json_incref(shape), err));
	KB_PASS(kb_json_set(entry, "file", json_sprintf("../%s", path), err));
	KB_PASS(kb_json_set(entry, "sha256", json_string(sha256), err));
	return kb_json_set(entry, "offset", json_integer((json_int_t)offset), err);
}

static kb_status add_tensor(json_t *list, maker *self, const kb_trace_tensor *tensor, bool is_input, kb_error *err)
{
	json_t *entry = json_pack("{ss}", "name", tensor->name), *shape;
	kb_trace_input input = {0};

	KB_PASS(kb_json_append(list, entry, err));
	if (is_input)
		KB_PASS(kb_trace_input_read(&input, self->trace, tensor->name, self->arena, err));
	if (input.kind == KB_INPUT_SCALAR)
		return kb_json_set(entry, "value", scalar_of(input.value, self->arena), err);
	if (!kb_safetensors_has_type(tensor->dtype))
		return kb_fail(err, KB_EINPUT, "kbundle cannot make or compare the type %s", tensor->dtype);
	KB_PASS(kb_json_set(entry, "dtype", json_string(tensor->dtype), err));
	KB_PASS(kb_trace_shape(&shape, tensor, &self->definition, self->trace, self->arena, err));
	if (input.kind == KB_INPUT_RANDOM && tensor->shape.items == NULL)
		return KB_OK;
	if (is_input && strstr(tensor->dtype, "float") != NULL && !kb_texts_have(&self->types, tensor->dtype))
		KB_PUSH(self->arena, &self->types, tensor->dtype);
	if (input.kind == KB_INPUT_SAFETENSORS)
		return add_stored(entry, self, tensor, &input, shape, err);
	return kb_json_set(entry, "shape", json_incref(shape), err);
}

static kb_status add_tensors(json_t *list, maker *self, const kb_trace_tensors *tensors, bool are_inputs, kb_error *err)
{
	KB_EACH (tensor, *tensors) {
		kb_status rc = add_tensor(list, self, tensor, are_inputs, err);

		KB_PASS(kb_within(rc, err, "%s %s", are_inputs ? "input" : "output", tensor->name));
	}
	return KB_OK;
}

/*
 * The problem's digest is the workload's definition, so it holds all that makes the workload, and nothing of the
 * solution. JSON without true, false and null is Python too.
 */
static kb_status write_problem(kb_buf *out, maker *self, kb_error *err)
{
	const char *text = kb_embedded_text("harness/flashinfer_problem.py"), *mark = strstr(text, EMPTY_CASE);
	json_t *all = kb_arena_keep(self->arena, json_pack("{s[] s[] s[]}", "inputs", "outputs", "reference"));
	size_t len;

	KB_PASS(kb_arena_check(self->arena, err));
	KB_PASS(add_tensors(json_object_get(all, "inputs"), self, &self->definition.inputs, true, err));
	KB_PASS(add_tensors(json_object_get(all, "outputs"), self, &self->definition.outputs, false, err));
	for (const char *line = self->definition.reference; *line != '\0'; line += len) {
		len = strcspn(line, "\n") + (strchr(line, '\n') != NULL);
		KB_PASS(kb_json_append(json_object_get(all, "reference"), json_stringn(line, len), err));
	}
	kb_buf_add(out, text, (size_t)(mark - text) + strcspn(EMPTY_CASE, "{"));
	kb_json_write(out, all, KB_JSON_AS_BUILT);
	kb_buf_puts(out, mark + strlen(EMPTY_CASE));
	return kb_buf_check(out, err);
}

static kb_status write_candidate(kb_buf *out, const maker *self, kb_error *err)
{
	const char *entry = self->solution.entry_point, *colons = strstr(entry, "::");
	kb_maybe_bool takes_outputs = self->solution.takes_outputs;
	char module[PATH_MAX], path[PATH_MAX];
	bool is_there = false;

	if (colons != NULL &&
	    kb_path_resolve(module, "", kb_arena_printf(self->arena, "%.*s", (int)(colons - entry), entry)))
		KB_EACH (file, self->solution.files)
			is_there |= kb_path_resolve(path, "", file->path) && kb_text_equal(path, module);
	if (!is_there || !kb_text_ends(module, ".py"))
		return kb_fail(err, KB_EINPUT,
		               "the entry point %s is not FILE.py::FUNCTION with a file of the solution", entry);
	module[strlen(module) - strlen(".py")] = '\0';
	for (char *slash = module; (slash = strchr(slash, '/')) != NULL;)
		*slash = '.';
	kb_buf_puts(out, "\"\"\"A FlashInfer-Bench solution as a candidate, with the names of " PROBLEM
	                 ". `kbundle import` wrote it.\"\"\"\n\n"
	                 "run = load_solution(*");
	kb_json_write(out, kb_arena_keep(self->arena, json_pack("[ss]", module, colons + 2)), KB_JSON_CANONICAL);
	kb_buf_printf(
	        out,
	        ")\n\n\nclass ModelNew(Solution):\n    def __init__(self):\n        super().__init__(run, takes_outputs=%s)\n",
	        !takes_outputs.is_set ? "None"
	        : takes_outputs.value ? "True"
	                              : "False");
	return kb_buf_check(out, err);
}

/* A run has one type, to which the inputs are cast unless it is fp32. So a mixture is fp32, and is named beside it. */
static const char *dtype_of(json_t **parameters, const maker *self)
{
	const char *only = self->types.count == 1 ? self->types.items[0] : "";
	kb_buf all = {0};

	*parameters = NULL;
	if (kb_text_equal(only, "bfloat16") || kb_text_equal(only, "float16"))
		return only[0] == 'b' ? "bf16" : "fp16";
	KB_EACH (type, self->types)
		kb_buf_printf(&all, "%s%s", all.len > 0 ? "+" : "", *type);
	if (all.len > 0 && !kb_text_equal(only, "float32"))
		*parameters = json_pack("{ss}", "input_types", kb_buf_text(&all));
	kb_buf_dispose(&all);
	return "fp32";
}

/* FlashInfer-Bench's defaults. It lets a solution overwrite its inputs, and some of FlashInfer's own kernels do. */
static json_t *spec_of(const maker *self)
{
	json_t *parameters;
	const char *dtype = dtype_of(&parameters, self);

	return json_pack("{ss ss sO s{ss sO so*} s{si si si si ss sb sb sb sf sf} s{ss ss ss sb}}", "name",
	                 self->draft->result.plan.name, "implementation", self->trace->solution, "sources",
	                 self->sources, "workload", "name", self->definition.name, "axes", self->trace->axes,
	                 "parameters", parameters, "protocol", "method", 1, "warmup", 10, "samples", 50, "trials", 3,
	                 "statistic", "mean", "flushL2", true, "synchronous", true, "cast",
	                 !kb_text_equal(dtype, "fp32"), "atol", 0.01, "rtol", 0.01,
	                 kb_runner_with(KB_TAKES_PROBLEM)->name, "problem", PROBLEM, "candidate", CANDIDATE, "dtype",
	                 dtype, "inPlace", true);
}

static kb_status add_recipe(maker *self, const kb_importer *importer, kb_error *err)
{
	static const char *const paths[] = {PROBLEM, CANDIDATE, KB_SPEC_NAME};
	kb_result *result = &self->draft->result;
	kb_buf texts[KB_COUNT(paths)] = {0};
	json_t *written;
	kb_plan made;
	kb_spec spec;
	kb_status rc;

	KB_TRY(write_candidate(&texts[1], self, err));
	KB_TRY(write_problem(&texts[0], self, err));
	written = kb_arena_keep(self->arena, spec_of(self));
	KB_TRY(kb_arena_check(self->arena, err));
	kb_json_write(&texts[2], written, KB_JSON_AS_BUILT);
	KB_TRY(kb_buf_check(&texts[2], err));
	KB_TRY(kb_spec_read(&spec, written, &importer->settings, self->dataset->clone->folder, false, self->arena,
	                    err));
	KB_TRY(kb_spec_plan(&made, &spec, kb_device_kind_of(kb_result_device(result)), self->arena, err));
	for (size_t i = 0; i < KB_COUNT(paths); i++)
		KB_TRY(kb_dataset_pack_text(self->draft, self->dataset, paths[i], texts[i].data, err));
	result->plan.implementation = made.implementation;
	result->plan.seed = made.seed;
	result->plan.workload = made.workload;
	result->plan.recipe = made.recipe;
	result->plan.protocol = made.protocol;
	result->plan.workload.definition = kb_sources_definition(&self->draft->files, &result->plan, self->arena);
	result->inferred.workload = "random inputs as FlashInfer-Bench draws them, from a seed that is kbundle's own";
	result->inferred.protocol =
	        importer->protocol != NULL
	                ? "named at import, and otherwise FlashInfer-Bench's defaults"
	                : "FlashInfer-Bench's defaults, with CUDA events; its later versions use CUPTI, without launch latency";
done:
	for (size_t i = 0; i < KB_COUNT(paths); i++)
		kb_buf_dispose(&texts[i]);
	return rc;
}

/* A trace lists Triton whether or not its solution uses it. */
static void add_triton(const maker *self)
{
	kb_package triton = {
	        "triton", kb_arena_clip(self->arena, kb_pairs_find(&self->trace->libraries, "triton"), 100), {0}};

	if (strcasecmp(self->solution.language, "triton") != 0 || kb_text_is_empty(triton.version))
		return;
	KB_PUSH(self->arena, &triton.imported, triton.name);
	KB_PUSH(self->arena, &self->draft->result.packages, triton);
}

kb_status kb_trace_add_sources(kb_draft *draft, const kb_importer *importer, kb_dataset *dataset, const kb_trace *trace,
                               kb_error *err)
{
	maker self = {.draft = draft, .arena = &draft->result.arena, .dataset = dataset, .trace = trace};

	self.sources = kb_arena_keep(self.arena, json_pack("[s]", FOLDER "/"));
	KB_PASS(kb_arena_check(self.arena, err));
	KB_PASS(gather(&self, err));
	KB_PASS(check_supported(&self, err));
	add_triton(&self);
	return add_recipe(&self, importer, err);
}
