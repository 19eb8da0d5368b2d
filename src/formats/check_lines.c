#include "formats/check_lines.h"

#include "base/text.h"
#include "formats/regex.h"

/* In the text around a match, these stand for a match of one word, such as PASS, and for one of several. */
#define WORD "\001"
#define PHRASE "\002"
#define MATCH "[" WORD PHRASE "]"

#define PART "(?<![\\w./])(\\d+)(?:/| of | out of )(?!\\g{-1}\\b)\\d+"
#define NO "(?:(?:tensor\\()?false\\b|failed\\b|skipped\\b|n/a\\b|✗|✘|❌|(?:no|0)[ .!|]*$)"
/* After PASS, "causal: False" is rather a setting, and in "passed: 0 of 8 differ" the part counts something else. */
#define DENIAL \
	"(?i)\\bnot (?:all )?" MATCH "|" PART " (?:\\w+ )?" PHRASE "|^ *(?:0|no) " PHRASE "|" MATCH " *: *" PART \
	"\\b(?! *\\w)|" MATCH " *(?:[:=?] *" NO "|false\\b)|" PHRASE "(?:[\\w .+-]|\\([^)]*\\))*[:?|] *" NO

enum { CONTEXT = 100 };

static size_t line_start(const char *text, size_t offset, size_t most)
{
	size_t start = offset;

	while (start > 0 && text[start - 1] != '\n' && (offset - start < most || (text[start] & 0xc0) == 0x80))
		start--;
	return start;
}

static kb_status is_denied(bool *found, kb_regex *denial, const char *text, const kb_regex *match, kb_error *err)
{
	size_t start = line_start(text, match->start, CONTEXT), end = match->end, len;
	kb_buf around = {0};
	kb_status rc;

	while (end > match->start && strchr(":=? ", text[end - 1]) != NULL)
		end--;
	len = kb_text_prefix(text + end, CONTEXT);
	kb_buf_add(&around, text + start, match->start - start);
	kb_buf_puts(&around, memchr(text + match->start, ' ', end - match->start) != NULL ? PHRASE : WORD);
	kb_buf_add(&around, text + end, len);
	if ((rc = kb_buf_check(&around, err)) == KB_OK)
		rc = kb_regex_find(found, denial, around.data, strcspn(around.data, "\n"), 0, err);
	kb_buf_dispose(&around);
	return rc;
}

/* `denial` may be NULL. */
static kb_status find(const char **line, const char *pattern, kb_regex *denial, const char *text, kb_error *err)
{
	size_t len = strlen(text);
	bool found = pattern != NULL;
	kb_regex regex = {0};
	kb_status rc = found ? kb_regex_compile(&regex, pattern, 0, err) : KB_OK;

	*line = NULL;
	for (size_t at = 0; rc == KB_OK && found && *line == NULL; at = regex.end > at ? regex.end : at + 1) {
		bool counts = true;

		KB_TRY(kb_regex_find(&found, &regex, text, len, at, err));
		if (found && denial != NULL)
			KB_TRY(is_denied(&counts, denial, text, &regex, err));
		if (found && counts)
			*line = text + line_start(text, regex.start, SIZE_MAX);
	}
done:
	kb_regex_dispose(&regex);
	return rc;
}

kb_status kb_check_line_find(const char **line, const char *pattern, const char *text, kb_error *err)
{
	return find(line, pattern, NULL, text, err);
}

kb_status kb_check_line_find_denial(const char **line, const char *passed, const char *text, kb_error *err)
{
	kb_regex denial = {0};
	kb_status rc = kb_regex_compile(&denial, DENIAL, 0, err);

	*line = NULL;
	if (rc == KB_OK)
		rc = find(line, passed, &denial, text, err);
	kb_regex_dispose(&denial);
	return rc;
}
