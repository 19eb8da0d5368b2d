#include "init/command/check.h"

#include "base/json.h"
#include "base/text.h"
#include "formats/check_lines.h"
#include "init/search.h"

#define CHECK "(?:correctness|verification|validation|check|test)s?:? "
#define RESULTS "(?:results?|outputs?|answers?)"
#define SUCCESS \
	"(?i)\\b(?:checking|verifying|testing|that|if|whether)\\b[\\w ]*(*SKIP)(*FAIL)|" \
	"(?<it>\\b(?:all )?" RESULTS " (?:match(?:es|ed)?|(?:are|is) correct)\\b|" \
	"\\b\\w+ and \\w+ match\\b|\\b(?:all )?" CHECK "(?:passed|succeeded|ok)\\b|(?-i:\\bPASS(?:ED)?\\b))"
#define ANSWER "(?i)\\b(?:correct|allclose|passed|match)\"? ?[:=] ?"
#define PHRASES \
	"(?i)(?<!no )(?:\\bmismatch (?:of|at|in)\\b|\\bfailed to pass\\b|\\b" CHECK "failed\\b|" \
	"\\b" RESULTS " (?:do(?:es)?(?: not|n't) match|differs?|mismatch|(?:are |is )?(?:wrong|incorrect))\\b|" \
	"\\b(?:wrong|incorrect) " RESULTS "\\b|\\b\\w+ and \\w+ differ\\b|" ANSWER "false\\b)"
#define SHOUTS "(?-i:\\b(?:FAIL(?:ED)?|WRONG|INCORRECT|MISMATCH)\\b)"
/* In the sources, a message such as "clock lock FAILED" is about something else. */
#define IN_SOURCE PHRASES "|(?<![a-z]{2} )" SHOUTS
#define IN_SAMPLE PHRASES "|" SHOUTS

/* A count, as in "FAILED: 0" or "3 passed, 0 FAILED", is printed whatever the outcome. */
#define UNLESS_ZERO "(?<!^0 |[,:] 0 |[Nn]o )(?:%s)(?! ?[:=] *(?:0|[Ff]alse)\\b)"
#define COUNT "(?:\\d|%%l*[dui]|\\})"
#define COUNTED "(?:" COUNT "|[Nn]o) (?:%s)|(?:%s) ?[:=] *(?:" COUNT "|[Ff]alse|\\{|$)"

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

static void add_phrases(kb_texts *out, const char *text, const char *pattern, kb_arena *arena)
{
	kb_texts found = kb_search_all(text, pattern, arena);

	KB_EACH (one, found)
		if (out->count < FAILURES_MAX && !kb_texts_have(out, *one))
			KB_PUSH(arena, out, *one);
}

/* The words of failure that go with those of a success, in case the sources put them together from parts. */
static void add_opposites(kb_texts *out, const char *sample, const char *passed, kb_arena *arena)
{
	const char *question = kb_search_first(sample, ANSWER "(?=true\\b)", arena);

	if (passed != NULL && kb_text_starts(passed, "PASS") && !kb_texts_have(out, "FAILED"))
		add_phrases(out, "FAIL", IN_SAMPLE, arena);
	if (question != NULL)
		add_phrases(out,
		            kb_arena_printf(arena, "%s%s", question,
		                            strstr(sample, kb_arena_printf(arena, "%sTrue", question)) != NULL
		                                    ? "False"
		                                    : "false"),
		            IN_SAMPLE, arena);
}

/* NULL if neither the sample nor the sources have such words. */
static const char *find_failed(kb_sources *sources, const char *sample, const char *passed)
{
	kb_arena *arena = &sources->project->arena;
	kb_buf strings = {0}, joined = {0};
	const char *pattern, *messages;
	kb_texts phrases = {0};

	KB_EACH (file, sources->read)
		if (kb_has_ending((*file)->path, KB_C_FAMILY " .py") && !kb_text_ends((*file)->path, "setup.py"))
			kb_buf_puts(&strings, strings_of(kb_project_text(sources->project, *file), arena));
	add_phrases(&phrases, sample, IN_SAMPLE, arena);
	add_phrases(&phrases, kb_buf_text(&strings), IN_SOURCE, arena);
	add_opposites(&phrases, sample, passed, arena);
	kb_buf_puts(&strings, sample);
	messages = kb_text_or(kb_arena_take(arena, &strings), "");
	KB_EACH (phrase, phrases)
		kb_buf_printf(&joined, "%s%s", joined.len > 0 ? "|" : "", kb_search_quote(*phrase, arena));
	pattern = kb_text_or(kb_arena_take(arena, &joined), NULL);
	if (pattern != NULL && kb_search_has(messages, kb_arena_printf(arena, COUNTED, pattern, pattern)))
		pattern = kb_arena_printf(arena, UNLESS_ZERO, pattern);
	if (kb_search_has(messages, kb_arena_printf(arena, "passed, " COUNT "+ failed|passed, \\{\\w*\\} failed")))
		return kb_arena_printf(arena, "%s%spassed, [1-9]\\d* failed", kb_text_or(pattern, ""),
		                       pattern != NULL ? "|" : "");
	return pattern;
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
	kb_error ignored;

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
	if (failed != NULL) {
		json_object_set_new(command, "failed", json_string(failed));
		kb_notify(listener, KB_NOTICE_PROGRESS,
		          "output that matches %s is taken to be wrong; change \"failed\" if it need not be", failed);
	}
	if (kb_check_line_find(&line, failed, text, &ignored) == KB_OK && line == NULL)
		kb_check_line_find_denial(&line, kb_text_or(kb_json_text(command, "passed"), NULL), text, &ignored);
	if (line != NULL)
		kb_notify(listener, KB_NOTICE_WARNING,
		          "a run that prints \"%.*s\", as the sample does, will be packed as failed",
		          (int)strcspn(line, "\n"), line);
}
