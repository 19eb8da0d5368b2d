#include "init/command/printed.h"

#include "base/error.h"
#include "base/text.h"
#include "init/search.h"

#define STRING "\"(?:[^\"\\\\\\n]|\\\\.)*+\""
#define PYTHON_STRING "f?(?:" STRING "|'(?:[^'\\\\\\n]|\\\\.)*+')"
#define STATEMENT \
	"^\\s*(?:(?://|# ).*)(*SKIP)(*FAIL)|\\b(?:printf\\(|fprintf\\(stdout,)(?:\\s*" STRING ")++|" \
	"\\bcout\\s*<<(?:" STRING "|[^;\"])*+|\\bprint\\((?:\\s*" PYTHON_STRING ")++(?:\\s*%)?"
#define NAMES_DEVICE "(?i)\\b(device|gpu)( name)?[ #\\[]*(%d\\]?)?[:= ]+(\\\\\")?%s|prop\\w*\\.name|device_name"

/* What stands for a value in a statement's text. */
#define WHOLE "\001"
#define REAL "\002"
#define WORD "\003"
#define FINE "\004" /* a real number with many decimals */

enum { STATEMENTS_MAX = 500 };

static const char *kind_of_conversion(const char *conversion)
{
	if (kb_search_has(conversion, "(?i)[efg]$"))
		return kb_search_has(conversion, "\\.[4-9]") ? FINE : REAL;
	return kb_text_ends(conversion, "s") ? WORD : WHOLE;
}

static const char *kind_of_expression(const char *expression)
{
	if (kb_search_has(expression, ":[^:]*\\.[4-9]f$"))
		return FINE;
	if (kb_search_has(expression,
	                  "(?i):[^:]*[efg%]$|/|time|flop|bw|bandwidth|speed|err|diff|avg|mean|median|elapsed|"
	                  "(\\b|_)[mun]?s\\b|alpha|beta"))
		return REAL;
	return kb_search_has(expression,
	                     "(?i)name|label|title|info|desc|impl|provider|backend|variant|method|mode|type|kernel\\b")
	               ? WORD
	               : WHOLE;
}

/* `literal` has its quotes. `style` is the character that starts a value in it, if any does. */
static void put_literal(kb_buf *out, const char *literal, char style, kb_arena *arena)
{
	const char *at = literal + strcspn(literal, "\"'") + 1, *end = literal + strlen(literal) - 1;

	for (size_t len; at < end; at += len) {
		len = 1;
		if (*at == '\\') {
			kb_buf_add(out, at[1] == 'n' ? "\n" : at[1] == 't' ? "\t" : at + 1, 1);
			len = 2;
		} else if ((*at == style || (style == '{' && *at == '}')) && at[1] == *at) {
			kb_buf_add(out, at, 1);
			len = 2;
		} else if (*at == '%' && style == '%') {
			len += strspn(at + 1, "-+ #'0123456789.*hlLzjt");
			kb_buf_puts(out, kind_of_conversion(kb_arena_printf(arena, "%.*s", (int)len + 1, at)));
			len += at[len] >= 'A' && at[len] <= 'z';
		} else if (*at == '{' && style == '{') {
			const char *expression = kb_arena_printf(arena, "%.*s", (int)strcspn(at + 1, "}"), at + 1);

			len = strlen(expression) + 2;
			kb_buf_printf(out, "%s%s",
			              kb_text_or(kb_search_first(expression, "^\\w+=(?=$|[:!])", arena), ""),
			              kind_of_expression(expression));
		} else {
			kb_buf_add(out, at, 1);
		}
	}
}

static void put_statement(kb_buf *out, const char *statement, kb_arena *arena)
{
	bool is_stream = kb_text_starts(statement, "cout"), is_python = kb_text_starts(statement, "print(");
	kb_texts parts = kb_search_all(is_stream ? statement + strlen("cout") : statement,
	                               is_stream ? STRING "|[^<\\s](?:[^<\"]|<(?!<))*+" : PYTHON_STRING, arena);

	KB_EACH (part, parts)
		if (!is_stream || (*part)[0] == '"')
			put_literal(out, *part,
			            (char)(is_stream                                    ? '\0'
			                   : is_python && !kb_text_ends(statement, "%") ? '{'
			                                                                : '%'),
			            arena);
		else if (kb_search_has(*part, "endl|'\\\\n'"))
			kb_buf_puts(out, "\n");
		else if (!kb_search_has(*part, "^(std::)?(set\\w+\\(|fixed|scientific|left|right|flush)"))
			kb_buf_puts(out, kind_of_expression(*part));
	if (is_python)
		kb_buf_puts(out, "\n");
}

const char *kb_printed_sample(const char *source, kb_arena *arena)
{
	static const char *const values[2][4] = {{"64", "1.500", "one", "1.5000"}, {"128", "2.250", "other", "2.2500"}};
	kb_texts statements = kb_search_all(source, STATEMENT, arena);
	bool takes_arguments = strstr(source, "argv[") != NULL;
	kb_buf sample = {0};

	for (size_t round = 0; round < KB_COUNT(values); round++) {
		for (size_t i = 0; i < statements.count && i < STATEMENTS_MAX; i++)
			/* A program that is told its kernel only repeats that, and its device is no part of a case. */
			if ((!takes_arguments || !kb_search_has(statements.items[i], "(?i)(using|running) kernel")) &&
			    !kb_search_has(statements.items[i], NAMES_DEVICE))
				put_statement(&sample, statements.items[i], arena);
		kb_buf_puts(&sample, "\n");
		kb_buf_replace(&sample, WHOLE, values[round][0]);
		kb_buf_replace(&sample, REAL, values[round][1]);
		kb_buf_replace(&sample, WORD, values[round][2]);
		kb_buf_replace(&sample, FINE, values[round][3]);
	}
	return kb_text_or(kb_arena_take(arena, &sample), "");
}
