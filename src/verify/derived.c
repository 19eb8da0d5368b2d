#include "verify/derived.h"

#include "base/error.h"
#include "model/paths.h"
#include "verify/readme.h"

#include <stdio.h>

kb_status kb_derived_check_text(const kb_fileset *files, const char *path, const kb_buf *text, const char *grounds,
                                kb_error *err)
{
	const kb_file *stored = kb_fileset_find(files, path);
	char sha256[KB_SHA256_HEX + 1];

	KB_PASS(kb_buf_check(text, err));
	KB_PASS(kb_sha256(sha256, kb_buf_text(text), text->len, err));
	if (stored == NULL)
		return kb_fail(err, KB_ECLAIM, "%s: is missing", path);
	return kb_text_equal(stored->sha256, sha256)
	               ? KB_OK
	               : kb_fail(err, KB_ECLAIM, "%s: does not follow from %s", path, grounds);
}

/* Take one word as kb_text_put_quoted wrote it, and return what follows. */
static const char *take_word(kb_buf *out, const char *text)
{
	bool is_quoted = false;

	kb_buf_truncate(out, 0);
	for (; *text != '\0' && (is_quoted || (*text != ' ' && *text != '\n')); text++) {
		if (*text == '\'')
			is_quoted = !is_quoted;
		else
			kb_buf_add(out, !is_quoted && text[0] == '\\' && text[1] == '\'' ? ++text : text, 1);
	}
	return text;
}

/* Like a log, the file has the author's own folders and all UUIDs replaced. Only what lies around those can be
 * compared. */
static bool is_word(const char *stored, const char *wanted)
{
	static const char *const stand_ins[] = {"~",         "(mount)",     "(python)",   "(packages)", "(hub)",
	                                        "(scratch)", "(libraries)", "(compiler)", "(uuid)"};
	size_t head = 0;
	const char *tail = NULL;

	while (stored[head] == wanted[head] && stored[head] != '\0')
		head++;
	if (stored[head] == wanted[head])
		return true;
	for (size_t i = 0; i < KB_COUNT(stand_ins); i++)
		if (kb_text_starts(stored + head, stand_ins[i]))
			tail = stored + head + strlen(stand_ins[i]);
	if (tail == NULL || (wanted[head] != '/' && !kb_text_starts(stored + head, "(uuid)")))
		return false;
	for (const char *rest = tail; *rest != '\0'; rest++)
		for (size_t i = 0; i < KB_COUNT(stand_ins); i++)
			if (kb_text_starts(rest, stand_ins[i]))
				tail = rest + strlen(stand_ins[i]);
	return kb_text_ends(wanted + head, tail);
}

/* Move `*text` past this command, if it starts with it. */
static bool take_line(const char **text, const kb_texts *argv)
{
	kb_buf word = {0};
	bool same = true;

	for (size_t i = 0; same && i < argv->count; i++) {
		*text = take_word(&word, *text);
		same = is_word(kb_buf_text(&word), argv->items[i]) && **text == (i + 1 < argv->count ? ' ' : '\n');
		*text += same;
	}
	kb_buf_dispose(&word);
	return same;
}

static bool is_whole(const kb_result *result)
{
	return kb_result_has_status(result, KB_RUN_PASSED) || result->is_built_only;
}

/* A build that failed ends with the command that did. */
static bool has_commands(kb_result *result, const char *text, bool has_early_harness)
{
	const kb_recipe *recipe = &result->plan.recipe;
	kb_build_steps steps = kb_recipe_all_steps(
	        recipe, (kb_build_target){kb_result_device(result), KB_SANDBOX_ROOT, has_early_harness},
	        &result->arena);
	char folder[PATH_MAX];
	const char *cd[] = {"cd", folder};
	size_t done = 0;

	if (text == NULL)
		return steps.count == 0 || !is_whole(result) || result->origin == KB_IMPORTED;
	snprintf(folder, sizeof folder, KB_SANDBOX_ROOT "/sources/" KB_MAIN_REPOSITORY "%s%s",
	         kb_text_equal(recipe->folder, ".") ? "" : "/",
	         kb_text_equal(recipe->folder, ".") ? "" : kb_text_or(recipe->folder, ""));
	if (!take_line(&text, &(kb_texts){cd, KB_COUNT(cd), 0}))
		return false;
	while (done < steps.count && *text != '\0')
		if (!take_line(&text, &steps.items[done++].argv))
			return false;
	return *text == '\0' && done > 0 && (done == steps.count || !is_whole(result));
}

static kb_status check_commands(kb_result *result, const kb_fileset *files, kb_error *err)
{
	const kb_file *stored = kb_fileset_find(files, KB_COMMANDS);
	const char *text = stored == NULL                                                 ? NULL
	                   : stored->data != NULL && strlen(stored->data) == stored->size ? stored->data
	                                                                                  : "";

	/* The oldest bundles list no machine code. */
	if (result->code.items == NULL && result->overrides.items == NULL && has_commands(result, text, true))
		return KB_OK;
	if (kb_recipe_can(&result->plan.recipe, KB_COMPILES) && result->code.count == 0 && is_whole(result))
		return kb_fail(err, KB_ECLAIM, KB_DESCRIPTION ": lists no machine code, although the kernel was built");
	if (has_commands(result, text, false))
		return KB_OK;
	KB_PASS(kb_arena_check(&result->arena, err));
	return kb_fail(err, KB_ECLAIM, KB_COMMANDS ": %s",
	               stored == NULL ? "is missing" : "does not follow from the recipe");
}

bool kb_result_omits_code(const kb_result *result)
{
	bool omits = result->kind == KB_KIND_ATTESTATION;

	KB_EACH (pin, result->plan.pins)
		omits |= pin->references.items != NULL;
	return omits;
}

static kb_status check_there(const kb_fileset *files, const char *folder, const char *name, kb_error *err)
{
	char path[PATH_MAX];

	if (kb_path_resolve(path, folder, name) && kb_fileset_find(files, path) != NULL)
		return KB_OK;
	return kb_fail(err, KB_ECLAIM, "%s%s: is missing, but " KB_DESCRIPTION " lists it", folder, name);
}

kb_status kb_derived_check_run(kb_result *result, const kb_fileset *files, kb_error *err)
{
	bool has_artifacts = result->origin == KB_MEASURED && result->kind == KB_KIND_RUN &&
	                     kb_result_has_status(result, KB_RUN_PASSED);
	kb_buf readme = {0};
	kb_status rc;

	for (size_t i = 0; !kb_result_omits_code(result) && i < result->code.count; i++)
		KB_PASS(check_there(files, KB_CODE, result->code.items[i].path, err));
	for (size_t i = 0; has_artifacts && i < result->plan.recipe.artifacts.count; i++)
		KB_PASS(check_there(files, KB_ARTIFACTS, result->plan.recipe.artifacts.items[i], err));
	KB_PASS(check_commands(result, files, err));
	kb_readme_write(&readme, result);
	rc = kb_derived_check_text(files, KB_README, &readme, KB_DESCRIPTION, err);
	kb_buf_dispose(&readme);
	return rc;
}
