#include "formats/program.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/dialect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *kb_program_format(const json_t *document)
{
	if (!json_is_array(json_object_get(document, "benchmarks")))
		return NULL;
	if (json_object_get(document, "devices") != NULL || json_object_get(document, "meta") != NULL)
		return KB_NVBENCH;
	return KB_GOOGLE_BENCHMARK;
}

/* Both programs start and end their JSON with a brace that is first on its line. */
static void cut_out(kb_buf *out, const char *text)
{
	const char *start = text[0] == '{' ? text : strstr(text, "\n{"),
	           *end = start != NULL ? strstr(start, "\n}") : NULL;

	if (start == NULL)
		start = text;
	kb_buf_add(out, start, end != NULL ? (size_t)(end + 2 - start) : strlen(start));
}

kb_status kb_program_read(kb_program_cases *out, const char *format, const kb_buf *text, const char *root,
                          const char *folder, kb_error *err)
{
	bool is_nvbench = kb_text_equal(format, KB_NVBENCH);
	json_t *document = NULL;
	kb_buf json = {0};
	kb_status rc;

	cut_out(&json, kb_buf_text(text));
	KB_TRY(kb_buf_check(&json, err));
	if (kb_json_parse_python(&document, &json, err) != KB_OK)
		KB_TRY(kb_fail(err, KB_EINPUT, "%s; start the program with %s", err->message,
		               is_nvbench ? "--jsonbin FILE, and name that as \"output\"" : "--benchmark_format=json"));
	if (kb_program_format(document) == NULL || !kb_text_equal(kb_program_format(document), format))
		KB_TRY(kb_fail(err, KB_EINPUT, "is not the JSON of %s; check \"format\"", format));
	rc = is_nvbench ? kb_nvbench_read(out, document, root, folder, err) : kb_gbench_read(out, document, err);
done:
	json_decref(document);
	kb_buf_dispose(&json);
	return rc;
}

kb_program_case *kb_program_case_find(const kb_program_cases *cases, const char *name)
{
	for (size_t i = 0; i < cases->count; i++)
		if (kb_text_equal(json_string_value(json_object_get(cases->cases[i].facts, "name")), name))
			return &cases->cases[i];
	return NULL;
}

kb_status kb_program_add(kb_program_case **out, kb_program_cases *cases, const char *name, kb_error *err)
{
	kb_program_case *grown = kb_array_reserve(cases->cases, &cases->capacity, cases->count + 1, sizeof *grown);
	json_t *unique, *facts;

	if (grown == NULL)
		return kb_fail_memory(err);
	cases->cases = grown;
	if (name[0] == '\0')
		return kb_fail(err, KB_EINPUT, "a benchmark has no name");
	unique = json_string(name);
	for (int number = 2; unique != NULL && kb_program_case_find(cases, json_string_value(unique)) != NULL;
	     number++) {
		json_decref(unique);
		unique = json_sprintf("%s #%d", name, number);
	}
	if ((facts = json_pack("{so}", "name", unique)) == NULL)
		return kb_fail_memory(err);
	*out = &grown[cases->count++];
	**out = (kb_program_case){.facts = facts};
	return KB_OK;
}

kb_status kb_program_add_sample(kb_program_case *found, double ns, kb_error *err)
{
	if (!(ns >= 0 && ns <= KB_JSON_INTEGER_MAX))
		return kb_fail(err, KB_EINPUT, "%s: a sample is no time from 0 to 104 days",
		               kb_json_text(found->facts, "name"));
	return kb_samples_add(&found->samples, (uint64_t)round(ns), err);
}

void kb_program_dispose(kb_program_cases *cases)
{
	for (size_t i = 0; i < cases->count; i++) {
		json_decref(cases->cases[i].facts);
		kb_samples_dispose(&cases->cases[i].samples);
	}
	free(cases->cases);
	*cases = (kb_program_cases){0};
}
