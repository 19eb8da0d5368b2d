#include "formats/cases.h"

#include "base/error.h"
#include "base/text.h"
#include "model/record.h"

kb_program_case *kb_program_case_find(const kb_program_cases *cases, const char *name)
{
	KB_EACH (found, cases->list)
		if (kb_text_equal(found->name, name))
			return found;
	return NULL;
}

kb_status kb_program_add(kb_program_case **out, kb_program_cases *cases, const char *name, kb_error *err)
{
	kb_buf unique = {0};

	if (name[0] == '\0')
		return kb_fail(err, KB_EINPUT, "a benchmark has no name");
	kb_buf_puts(&unique, name);
	for (int number = 2; !unique.failed && kb_program_case_find(cases, unique.data) != NULL; number++) {
		kb_buf_truncate(&unique, strlen(name));
		kb_buf_printf(&unique, " #%d", number);
	}
	name = kb_arena_take(&cases->arena, &unique);
	KB_PUSH(&cases->arena, &cases->list, (kb_program_case){.name = name, .summary = KB_NO_FIGURES});
	KB_PASS(kb_arena_check(&cases->arena, err));
	*out = &cases->list.items[cases->list.count - 1];
	return KB_OK;
}

kb_status kb_program_add_sample(kb_program_case *found, double ns, kb_error *err)
{
	if (!(ns >= 0 && ns <= KB_JSON_INTEGER_MAX))
		return kb_fail(err, KB_EINPUT, "%s: a sample is not a time from 0 to 104 days", found->name);
	return kb_samples_add(&found->samples, (uint64_t)round(ns), err);
}

void kb_program_dispose(kb_program_cases *cases)
{
	KB_EACH (found, cases->list)
		kb_samples_dispose(&found->samples);
	kb_arena_dispose(&cases->arena);
	*cases = (kb_program_cases){0};
}
