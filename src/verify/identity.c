#include "verify/identity.h"

#include "base/canonical.h"
#include "base/error.h"
#include "model/paths.h"
#include "proof/listing.h"

#include <inttypes.h>

enum { LABEL_BYTES_MAX = 511 };

static const char *workload_of(const kb_result *result)
{
	return kb_text_or(result->plan.workload.name, result->record.workload_digest);
}

kb_identity kb_result_identify(const kb_result *result, kb_arena *arena)
{
	const kb_plan *plan = &result->plan;
	kb_identity out = {.workload = workload_of(result)};
	kb_buf text = {0};

	kb_recipe_describe(&text, &plan->recipe, &plan->workload, KB_WORDS_LABEL);
	if (text.len > LABEL_BYTES_MAX)
		kb_buf_truncate(&text, LABEL_BYTES_MAX);
	out.implementation = kb_text_or(plan->implementation, kb_text_or(kb_arena_take(arena, &text), plan->name));

	KB_EACH (axis, plan->workload.axes)
		kb_pairs_set(&out.axes, arena, axis->name, kb_arena_printf(arena, "%" PRId64, axis->value));
	KB_EACH (parameter, plan->workload.parameters)
		kb_pairs_set(&out.axes, arena, parameter->name, parameter->value);
	if (plan->workload.dtype != KB_PRECISION_NONE)
		kb_pairs_set(&out.axes, arena, "dtype", kb_precision_names[plan->workload.dtype]);
	if (plan->workload.pass != KB_TIMED_UNSET)
		kb_pairs_set(&out.axes, arena, "pass", kb_pass_names[plan->workload.pass]);
	KB_EACH (axis, out.axes)
		kb_buf_printf(&text, "%s%s=%s", text.len > 0 ? " " : "", axis->name, axis->value);
	out.axes_text = kb_text_or(kb_arena_take(arena, &text), "");
	return out;
}

/* The digest of the source that a command's word names, or NULL. */
static const char *source_named(const char *word, const kb_plan *plan, const kb_fileset *files)
{
	char folder[PATH_MAX], source[PATH_MAX];

	return kb_path_resolve(folder, KB_MAIN_REPOSITORY, plan->recipe.folder) && kb_path_resolve(source, folder, word)
	               ? kb_sources_find(files, &plan->pins, source)
	               : NULL;
}

/* A source by its digest. In a program's other arguments, the name of the implementation that it is to check is masked.
 */
static void put_reference_word(kb_buf *out, const char *word, const kb_plan *plan, const kb_fileset *files)
{
	const char *sha256 = source_named(word, plan, files);
	kb_buf masked = {0};

	kb_buf_puts(&masked, kb_text_or(sha256, word));
	if (sha256 == NULL && !kb_text_is_empty(plan->implementation) && !kb_recipe_can(&plan->recipe, KB_HAS_HARNESS))
		kb_buf_replace(&masked, plan->implementation, "{implementation}");
	kb_buf_printf(out, "%zu:%s", masked.len, kb_buf_text(&masked));
	kb_buf_dispose(&masked);
}

/* A program that checks itself has its reference within: it is known by the program or script, and by all the sources.
 */
static void identify_own_check(kb_buf *key, kb_buf *words, const kb_result *result, const kb_fileset *files)
{
	kb_traits traits = kb_recipe_traits(&result->plan.recipe);

	kb_buf_puts(words, "the check within");
	KB_EACH (word, traits.run)
		if (word == traits.run.items || source_named(*word, &result->plan, files) != NULL) {
			put_reference_word(key, *word, &result->plan, files);
			kb_buf_printf(words, " %s", *word);
		}
	kb_buf_printf(words, " that prints %s", traits.passed);
	kb_buf_printf(key, "%s %s", kb_text_or(result->record.tree_digest, ""), traits.passed);
}

kb_status kb_reference_identify(kb_reference_id *out, const kb_result *result, const kb_fileset *files, kb_arena *arena,
                                kb_error *err)
{
	kb_traits traits = kb_recipe_traits(&result->plan.recipe);
	kb_buf key = {0}, words = {0};
	kb_status rc;

	for (size_t i = 0; i < KB_COUNT(traits.reference); i++)
		KB_EACH (word, traits.reference[i]) {
			put_reference_word(&key, *word, &result->plan, files);
			kb_buf_printf(&words, "%s%s", words.len > 0 ? " " : "", *word);
		}
	if (key.len == 0 && traits.passed != NULL)
		identify_own_check(&key, &words, result, files);
	out->words = kb_arena_take(arena, &words);
	rc = key.len > 0 ? kb_sha256_id(out->key, key.data, key.len, err) : kb_buf_check(&key, err);
	kb_buf_dispose(&key);
	return rc;
}

kb_status kb_result_case_key(char out[KB_ID_SIZE], const kb_result *result, kb_error *err)
{
	const kb_workload *workload = &result->plan.workload;

	return kb_json_digest(
	        out,
	        json_pack("[s o s]", workload_of(result),
	                  workload->name != NULL ? kb_fields_write(workload, kb_workload_identity_fields) : json_null(),
	                  kb_result_device(result)->name),
	        err);
}
