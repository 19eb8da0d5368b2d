#include "formats/closest.h"

#include "base/text.h"
#include "formats/regex.h"

#include <ctype.h>

enum { SHOWN = 3, LINES_MAX = 5000, WIDTH = 200, RUN = 3 };

typedef struct {
	const char *text;
	size_t len, number;
	size_t reached, stopped; /* how far the match got in the pattern, and with that in the line */
	size_t score;
} line;

static int note_progress(pcre2_callout_block *block, void *context)
{
	line *self = context;

	/* Of the attempts that get equally far, that from the earliest start is the one that the author meant. */
	if (block->pattern_position > self->reached) {
		self->reached = block->pattern_position;
		self->stopped = block->current_position;
	}
	return 0;
}

/* A slip at the pattern's start stops every line at once, so the letters that it shares with a line count too. */
static size_t shared_runs(const char *pattern, const line *candidate)
{
	size_t count = 0;

	for (const char *at = pattern; strnlen(at, RUN) == RUN; at++)
		count += (isalpha((unsigned char)at[1]) || at[1] == ' ') &&
		         memmem(candidate->text, candidate->len, at, RUN) != NULL;
	return count;
}

static void enter(line best[SHOWN], line candidate)
{
	for (size_t i = 0; i < SHOWN; i++)
		if (best[i].text == NULL || candidate.score > best[i].score) {
			line displaced = best[i];

			best[i] = candidate;
			if ((candidate = displaced).text == NULL)
				return;
		}
}

static void show(kb_listener listener, const char *pattern, const line *one)
{
	const char *wanted = pattern + one->reached, *rest = one->text + one->stopped;
	size_t left = one->len - one->stopped, most = kb_text_prefix(rest, 20);

	kb_notify(listener, KB_NOTICE_WARNING, "closest, line %zu: %.*s", one->number, (int)one->len, one->text);
	kb_notify(listener, KB_NOTICE_WARNING, "  the pattern goes on with \"%.*s\" where that line has \"%.*s\"",
	          (int)kb_text_prefix(wanted, 30), wanted, (int)(left < most ? left : most), rest);
}

kb_status kb_closest_show(kb_listener listener, const char *pattern, const kb_buf *text, kb_error *err)
{
	const char *at = kb_buf_text(text);
	line best[SHOWN] = {0};
	kb_regex regex = {0};
	kb_status rc;
	bool found;

	KB_TRY(kb_regex_compile(&regex, pattern, PCRE2_AUTO_CALLOUT | PCRE2_NO_START_OPTIMIZE, err));
	for (size_t number = 1, tried = 0; *at != '\0' && tried < LINES_MAX; number++) {
		size_t len = strcspn(at, "\n"), most = kb_text_prefix(at, WIDTH);
		line candidate = {.text = at, .len = len < most ? len : most, .number = number};

		at += len + (at[len] != '\0');
		if (len == 0)
			continue;
		tried++;
		pcre2_set_callout(regex.context, note_progress, &candidate);
		KB_TRY(kb_regex_find(&found, &regex, candidate.text, candidate.len, 0, err));
		candidate.score = candidate.reached + 4 * shared_runs(pattern, &candidate) +
		                  (strcspn(candidate.text, "0123456789") < candidate.len);
		enter(best, candidate);
	}
	for (size_t i = 0; i < SHOWN && best[i].text != NULL; i++)
		show(listener, pattern, &best[i]);
done:
	kb_regex_dispose(&regex);
	return rc;
}
