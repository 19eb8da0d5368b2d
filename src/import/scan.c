#include "import/scan.h"

#include "base/text.h"
#include "model/record.h"

#include <stdio.h>

/* White space, with the no-break space of a page and the Ctrl-Z that ends some Windows files. */
static const char *skip_blank(const char *at)
{
	for (at += strspn(at, " \t\n\x1a"); kb_text_starts(at, "\xc2\xa0");)
		at += 2 + strspn(at + 2, " \t\n\x1a");
	return at;
}

bool kb_scan_is_page(const kb_scanner *scanner)
{
	const char *first = skip_blank(scanner->text);

	return *first != '{' && !(*first == '[' && *skip_blank(first + 1) == '{');
}

/* A page has braces of its own, so look for one that is followed by a manifest's key. */
static bool starts_record(const char *brace)
{
	const char *quote = skip_blank(brace + 1);
	char key[16];

	if (*quote != '"')
		return false;
	snprintf(key, sizeof key, "%.*s", (int)strcspn(quote + 1, "\""), quote + 1);
	return kb_record_kind(key) != NULL;
}

static const char *find_record(const char *at)
{
	while (*(at = strchrnul(at, '{')) != '\0' && !starts_record(at))
		at++;
	return at;
}

/* A record that is spread over many lines has lone and indented braces inside it, which start nothing. */
static bool starts_value(const char *line)
{
	const char *first = line + strspn(line, " \t");

	if (first[0] != '{')
		return false;
	return first[1] == '\n' ? first == line && starts_record(first) : first == line || starts_record(first);
}

/* After a fault, go on at the next line that starts an object. */
static size_t resume(const kb_scanner *scanner, size_t start)
{
	const char *line = scanner->text + start;

	while (*(line = strchrnul(line, '\n')) != '\0' && !starts_value(++line))
		continue;
	return (size_t)(line - scanner->text);
}

kb_status kb_scan_next(json_t **out, kb_scanner *scanner, kb_error *err)
{
	const char *here = scanner->text + scanner->at;
	size_t start = (size_t)((kb_scan_is_page(scanner) ? find_record(here) : skip_blank(here)) - scanner->text);
	size_t line_end = (size_t)(strchrnul(scanner->text + start, '\n') - scanner->text), next;
	kb_status rc;

	*out = NULL;
	if (start == scanner->len)
		return KB_OK;
	scanner->line += kb_text_line(scanner->text + scanner->counted, start - scanner->counted) - (scanner->line > 0);
	scanner->counted = scanner->at = start;
	rc = kb_json_parse_next(out, &scanner->at, scanner->text, scanner->len, scanner->is_exact, err);
	if (rc == KB_OK)
		return KB_OK;
	/* In JSON Lines a record that is cut short runs into the next one, so parse its own line for the error. */
	if ((next = resume(scanner, start)) == line_end + 1 && scanner->at > line_end)
		rc = kb_json_parse_next(out, &start, scanner->text, line_end, scanner->is_exact, err);
	scanner->at = next;
	return rc;
}
