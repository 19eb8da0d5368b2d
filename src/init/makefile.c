#include "init/makefile.h"

#include "base/text.h"

#include <stdio.h>

enum { WORD_MAX = 256, DEPTH_MAX = 8 };

static const char *next_line(const char *line)
{
	line += strcspn(line, "\n");
	return line + (*line == '\n');
}

static void first_word(char out[WORD_MAX], const char *text)
{
	text += strspn(text, " \t");
	snprintf(out, WORD_MAX, "%.*s", (int)strcspn(text, " \t\n#;"), text);
}

/* What follows the "=", ":=" or "?=" of the first line that sets this variable. */
static const char *value_of(const char *makefile, const char *name, size_t len)
{
	for (const char *line = makefile; *line != '\0'; line = next_line(line))
		if (strncmp(line, name, len) == 0 && line[len + strspn(line + len, " \t:?")] == '=')
			return strchr(line, '=') + 1;
	return "";
}

/* Replace each $(NAME) by the first word of its value. */
static void expand(char word[WORD_MAX], const char *makefile)
{
	char value[WORD_MAX], next[WORD_MAX], *dollar;

	for (int i = 0; i < DEPTH_MAX && (dollar = strchr(word, '$')) != NULL && dollar[1] != '\0'; i++) {
		size_t len = strcspn(dollar + 2, ")}");

		first_word(value, value_of(makefile, dollar + 2, len));
		snprintf(next, sizeof next, "%.*s%s%s", (int)(dollar - word), word, value,
		         dollar + 2 + len + (dollar[2 + len] != '\0'));
		memcpy(word, next, WORD_MAX);
	}
}

/* The colon of a line that is a rule, or NULL. */
static const char *rule_colon(const char *line)
{
	const char *colon = line + strcspn(line, ":=#\n");

	return strchr("\t.%", line[0]) == NULL && *colon == ':' && colon[strspn(colon, ":")] != '=' ? colon : NULL;
}

void kb_makefile_program(kb_buf *out, const char *makefile)
{
	const char *line = makefile, *colon = NULL;
	char target[WORD_MAX];

	while (*line != '\0' && (colon = rule_colon(line)) == NULL)
		line = next_line(line);
	if (colon == NULL)
		return;
	first_word(target, line);
	target[strcspn(target, ":")] = '\0';
	/* Such a first rule stands for its prerequisites. */
	if (kb_text_equal(target, "all") || kb_text_equal(target, "default") || kb_text_equal(target, "build"))
		first_word(target, colon + 1);
	expand(target, makefile);
	if (strchr(target, '$') == NULL)
		kb_buf_puts(out, target);
}

void kb_cmake_program(kb_buf *out, const char *lists)
{
	const char *call = strcasestr(lists, "add_executable(");
	char name[WORD_MAX];

	if (call != NULL && kb_text_starts(call = strchr(call, '(') + 1, "${PROJECT_NAME}"))
		call = (call = strcasestr(lists, "project(")) != NULL ? strchr(call, '(') + 1 : NULL;
	if (call == NULL)
		return;
	first_word(name, call + strspn(call, " \t\n"));
	if (name[0] != '$')
		kb_buf_add(out, name, strcspn(name, ")"));
}
