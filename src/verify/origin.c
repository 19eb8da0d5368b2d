#include "verify/origin.h"

#include "base/error.h"
#include "model/paths.h"
#include "proof/clones.h"
#include "proof/listing.h"
#include "spec/spec.h"

/* A bundle of the first release does not name its spec, so that many files of its folder are tried. */
enum { TRIED_MAX = 64 };

typedef struct {
	const kb_result *result;
	const char *folder; /* the recipe's, with a slash unless it is empty */
	kb_arena *arena;
	kb_recipe_origin found;
	kb_error first; /* why the likeliest file is not the spec */
	size_t tried;
} search;

static bool is_wanted(const search *self, const char *path)
{
	const char *name = kb_text_starts(path, self->folder) ? path + strlen(self->folder) : "/";

	if (self->found.path != NULL || strchr(name, '/') != NULL)
		return false;
	return self->result->overrides.items != NULL ? kb_text_equal(name, self->result->spec)
	                                             : self->tried < TRIED_MAX;
}

/* `written` is stolen. A file that is not the spec is KB_OK too. */
static kb_status try_spec(search *self, const char *path, json_t *written, kb_status rc, kb_error *err)
{
	self->tried++;
	if (rc == KB_OK)
		rc = kb_spec_derive(&self->found.overrides, written, self->result, self->arena, err);
	json_decref(written);
	if (rc == KB_OK)
		self->found.path = kb_arena_copy(self->arena, path);
	else if (self->first.status == KB_OK || kb_text_equal(kb_path_name(path), KB_SPEC_NAME))
		kb_error_format(&self->first, KB_ECLAIM, "%s: %s", path, err->message);
	return rc == KB_ESYSTEM ? rc : KB_OK;
}

static kb_status try_files(search *self, const kb_fileset *files, const char *top, kb_error *err)
{
	size_t count;
	const kb_file *sources =
	        kb_fileset_range(&count, files, kb_arena_printf(self->arena, "%s%s", top, self->folder));

	/* The usual name first, so that another file cannot take its place. */
	for (int pass = 0; pass < 2; pass++)
		for (size_t i = 0; i < count; i++) {
			const char *path = sources[i].path + strlen(top);
			json_t *written;
			kb_status rc;

			if (sources[i].data == NULL || !is_wanted(self, path) ||
			    kb_text_equal(kb_path_name(path), KB_SPEC_NAME) != (pass == 0))
				continue;
			rc = kb_spec_parse_bytes(&written, &(kb_buf){.data = sources[i].data, .len = sources[i].size},
			                         err);
			KB_PASS(try_spec(self, path, written, rc, err));
		}
	return KB_OK;
}

static unsigned want_specs(const char *path, const kb_buf *start)
{
	return start != NULL ? kb_bundle_want(path, start) : KB_WANT_PEEK;
}

static kb_status try_clones(search *self, const char *const *clones, kb_error *err)
{
	const kb_plan *plan = &self->result->plan;
	kb_fileset supplied = {.want = want_specs};
	char scratch[PATH_MAX];
	kb_status rc;

	KB_PASS(kb_scratch_make(scratch, err));
	KB_TRY(kb_references_supply(&plan->pins, &plan->executable, clones, scratch, err));
	KB_TRY(kb_fileset_read(&supplied, scratch, err));
	rc = try_files(self, &supplied, "sources/" KB_MAIN_REPOSITORY "/", err);
done:
	kb_fileset_dispose(&supplied);
	kb_folder_remove(scratch);
	return rc;
}

static kb_status try_problem(search *self, const char *problem, kb_error *err)
{
	kb_error before = self->first;
	json_t *written;
	kb_status rc = kb_spec_of_problem(&written, kb_path_name(problem), (kb_problem_settings){0}, err);

	KB_PASS(try_spec(self, problem, written, rc, err));
	if (self->found.path == NULL && before.status == KB_OK)
		kb_error_prepend(&self->first, "no spec is packed, and the problem alone");
	self->found.source = KB_FROM_PROBLEM;
	self->found.overrides = (kb_overrides){0};
	return KB_OK;
}

/* Otherwise a spec's value could be replaced without a trace in the file that people read. */
static kb_status check_listed(const kb_pairs *listed, const kb_overrides *found, kb_error *err)
{
	KB_EACH (one, *found)
		if (!kb_text_equal(kb_pairs_find(listed, one->path), one->value))
			return kb_fail(err, KB_ECLAIM,
			               "gives %s as %s, but " KB_DESCRIPTION " has %s, and no such override", one->path,
			               one->usual, one->value);
	return listed->count == found->count
	               ? KB_OK
	               : kb_fail(err, KB_ECLAIM, "gives a value that " KB_DESCRIPTION " lists among its overrides");
}

kb_status kb_origin_find(kb_recipe_origin *out, const kb_result *result, const kb_fileset *files,
                         const char *const *clones, kb_arena *arena, kb_error *err)
{
	const kb_recipe *recipe = &result->plan.recipe;
	const char *problem = kb_recipe_traits(recipe).problem;
	const kb_pin *pin = kb_pins_find(&result->plan.pins, KB_MAIN_REPOSITORY "/");
	search self = {.result = result,
	               .folder =
	                       kb_text_equal(recipe->folder, ".") ? "" : kb_arena_printf(arena, "%s/", recipe->folder),
	               .arena = arena};
	bool has_clones = clones != NULL && *clones != NULL, is_left_out = false;
	kb_status rc;

	if (pin == NULL)
		return kb_fail(err, KB_ECLAIM, "there is a recipe, but no repository \"" KB_MAIN_REPOSITORY "\"");
	KB_PASS(try_files(&self, files, KB_SOURCES KB_MAIN_REPOSITORY "/", err));
	KB_EACH (reference, pin->references)
		is_left_out |= is_wanted(&self, reference->path) && !kb_text_ends(reference->path, ".py");
	if (is_left_out && has_clones)
		KB_PASS(try_clones(&self, clones, err));
	if (self.found.path == NULL && problem != NULL && result->spec == NULL &&
	    kb_text_starts(problem, KB_MAIN_REPOSITORY "/"))
		KB_PASS(try_problem(&self, problem + strlen(KB_MAIN_REPOSITORY "/"), err));
	*out = self.found;
	if (out->path == NULL && is_left_out && !has_clones &&
	    self.tried <= (problem != NULL && result->spec == NULL)) {
		*out = (kb_recipe_origin){.source = KB_FROM_UNSEEN};
		KB_EACH (one, result->overrides)
			KB_PUSH(arena, &out->overrides, (kb_override){one->name, one->value, "unknown"});
		return kb_arena_check(arena, err);
	}
	if (out->path == NULL && self.first.status == KB_OK)
		return kb_fail(err, KB_ECLAIM, "the spec %s%s is not among the sources", self.folder,
		               kb_text_or(result->spec, KB_SPEC_NAME));
	if (out->path == NULL)
		return kb_fail(err, KB_ECLAIM, "%s", self.first.message);
	out->is_unproven = kb_texts_have(&pin->unproven, out->path);
	out->ignores_spec =
	        !kb_text_equal(kb_path_name(out->path), KB_SPEC_NAME) &&
	        kb_sources_find(files, &result->plan.pins,
	                        kb_arena_printf(arena, KB_MAIN_REPOSITORY "/%s" KB_SPEC_NAME, self.folder)) != NULL;
	rc = result->overrides.items != NULL ? check_listed(&result->overrides, &out->overrides, err) : KB_OK;
	return kb_within(rc, err, "%s", out->path);
}

const char *kb_origin_describe_overrides(const kb_recipe_origin *origin, kb_arena *arena)
{
	kb_buf text = {0};

	KB_EACH (one, origin->overrides)
		kb_buf_printf(&text, "%s%s %s (spec: %s)", text.len > 0 ? ", " : "", one->path, one->value, one->usual);
	return kb_text_or(kb_arena_take(arena, &text), "");
}
