#include "init/command/check.h"

#include "base/json.h"
#include "base/text.h"
#include "init/search.h"

#define CHECK "(?:correctness|verification|validation|check|test)s?:? "
#define RESULTS "(?:results?|outputs?|answers?)"
/* In "Results match reference: True" the phrase runs to the colon, so that a run can tell the answer. */
#define SUCCESS \
	"(?i)(?<it>\\b(?:all )?" RESULTS " (?:match(?:es|ed)?|(?:are|is) correct)\\b(?: [\\w ]{1,30}(?=[:?]))?|" \
	"\\b\\w+ and \\w+ match\\b|\\b(?:all )?" CHECK "(?:passed|succeeded|ok)\\b|(?-i:\\bPASS(?:ED)?\\b))"
/* A count, as in "FAILED: 0" or "3 passed, 0 FAILED", is printed whatever the outcome. */
#define FAILURE \
	"(?i)(?<!^0 |, 0 |%d |no )(?<it>\\bmismatch (?:of|at|in)\\b|\\bfailed to pass\\b|\\b" CHECK "failed\\b|" \
	"\\b" RESULTS " (?:do(?:es)?(?: not|n't) match|differs?|mismatch|(?:are |is )?(?:wrong|incorrect))\\b|" \
	"\\b(?:wrong|incorrect) " RESULTS "\\b|\\b\\w+ and \\w+ differ\\b|" \
	"\\b(?:correct|allclose) ?[:=] ?false\\b|(?-i:\\b(?:FAIL(?:ED)?|WRONG|INCORRECT|MISMATCH)\\b))" \
	"(?! ?[:=] *(?:0\\b|%l*[dui]))"

enum { FAILURES_MAX = 8 };

/* Its quoted texts, one a line. */
static const char *strings_of(const char *source, kb_arena *arena)
{
	kb_texts all =
	        kb_search_all(source, "^\\s*(?://|# ).*(*SKIP)(*FAIL)|([\"'])(?<it>(?:\\\\.|(?!\\1).)*+)\\1", arena);
	kb_buf text = {0};

	KB_EACH (one, all)
		kb_buf_printf(&text, "%s\n", *one);
	kb_buf_replace(&text, "\\n", "\n");
	kb_buf_replace(&text, "\\t", " ");
	return kb_text_or(kb_arena_take(arena, &text), "");
}

/* Words that the sample has, but not as a failure, would fail every run. */
static void add_failures(kb_texts *out, const char *text, const char *sample, kb_arena *arena)
{
	kb_texts found = kb_search_all(text, FAILURE, arena), in_sample = kb_search_all(sample, FAILURE, arena);

	KB_EACH (one, found)
		if (out->count < FAILURES_MAX && !kb_texts_have(out, *one) &&
		    (strstr(sample, *one) == NULL || kb_texts_have(&in_sample, *one)))
			KB_PUSH(arena, out, *one);
}

/* NULL if neither the sample nor the sources have such words. */
static const char *find_failed(kb_sources *sources, const char *sample, const char *passed)
{
	kb_arena *arena = &sources->project->arena;
	kb_texts phrases = {0};
	kb_buf pattern = {0};

	add_failures(&phrases, sample, sample, arena);
	KB_EACH (file, sources->read)
		if (kb_has_ending((*file)->path, KB_C_FAMILY " .py") && !kb_text_ends((*file)->path, "setup.py"))
			add_failures(&phrases, strings_of(kb_project_text(sources->project, *file), arena), sample,
			             arena);
	if (phrases.count == 0 && passed != NULL && kb_text_starts(passed, "PASS"))
		add_failures(&phrases, "FAIL", sample, arena);
	KB_EACH (phrase, phrases)
		kb_buf_printf(&pattern, "%s%s", pattern.len > 0 ? "|" : "", kb_search_quote(*phrase, arena));
	return kb_text_or(kb_arena_take(arena, &pattern), NULL);
}

/* A guess that standard output contradicts is dropped. */
static const char *find_passed(kb_sources *sources, const char *sample, bool is_printed)
{
	kb_arena *arena = &sources->project->arena;
	const char *source = sources->benchmark != NULL ? sources->benchmark->text : "";

	return kb_text_or(kb_search_first(sample, SUCCESS, arena),
	                  is_printed ? NULL : kb_search_first(strings_of(source, arena), SUCCESS, arena));
}

void kb_check_propose(json_t *command, kb_sources *sources, const char *sample)
{
	kb_listener listener = sources->project->listener;
	kb_arena *arena = &sources->project->arena;
	const char *text = kb_text_or(sample, ""), *passed, *failed, *line;

	if (json_object_get(command, "passed") != NULL || json_object_get(command, "failed") != NULL)
		return;
	passed = find_passed(sources, text, sample != NULL && json_object_get(command, "output") == NULL);
	failed = find_failed(sources, text, passed);
	if (passed != NULL) {
		json_object_set_new(command, "passed", json_string(kb_search_quote(passed, arena)));
		kb_notify(
		        listener, KB_NOTICE_PROGRESS,
		        "\"%s\" is taken to mean that the program checked its output; remove \"passed\" if it does not",
		        passed);
	}
	if (passed != NULL && failed == NULL)
		kb_notify(
		        listener, KB_NOTICE_WARNING,
		        "one match of \"passed\" stands for all cases; if the program goes on after a failed check, give the "
		        "words that it then prints as \"failed\"");
	if (failed == NULL)
		return;
	json_object_set_new(command, "failed", json_string(failed));
	if ((line = kb_search_first(text, kb_arena_printf(arena, "^.*(?:%s).*", failed), arena)) != NULL)
		kb_notify(
		        listener, KB_NOTICE_WARNING,
		        "a run that prints \"%.200s\", as the sample does, will be packed as failed; change \"failed\" if that "
		        "is no failure",
		        line);
}
