/* A table whose header names its columns. Other text may come before, between and after its rows. */
#include "formats/csv.h"

#include "base/text.h"
#include "formats/output.h"

#include <stdlib.h>
#include <strings.h>

enum { COLUMNS_MAX = 1000, QUOTED_MAX = 65536 };

typedef struct {
	kb_texts header, cells;
	const char *line;  /* the header's */
	const char *title; /* of the table that the row is in */
	char separator;
	const char *first;  /* the first field of the first row */
	const char *lacked; /* in another table, one of the recipe's columns that it does not have */
	bool is_repeated;   /* the header has come again */
	bool has_warned;
} table;

/* The length of the quoted field at `text`, or 0 if it is none, such as a sentence that starts with a quotation. */
static size_t quoted_length(const char *text, const char *ends)
{
	size_t len = 1;

	if (text[0] != '"')
		return 0;
	while (len < QUOTED_MAX && text[len] != '\0' && (text[len] != '"' || text[len + 1] == '"'))
		len += text[len] == '"' ? 2 : 1;
	return text[len] == '"' && strchr(ends, text[len + 1 + strspn(text + len + 1, " ")]) != NULL ? len + 1 : 0;
}

static bool is_aligned(char separator)
{
	return strchr(KB_CSV_ALIGNED, separator) != NULL;
}

/* A unit in brackets belongs to the name before it. */
static const char *split_aligned(kb_texts *out, const char *text, bool keeps_blanks, kb_arena *arena)
{
	while (strchr("\n", *(text += strspn(text, " \t"))) == NULL && out->count < COLUMNS_MAX) {
		size_t len = strcspn(text, " \t\n");

		while (text[len] == ' ' && strchr(" \t\n", text[len + 1]) == NULL &&
		       (keeps_blanks || strchr("([", text[len + 1]) != NULL))
			len += 1 + strcspn(text + len + 1, " \t\n");
		KB_PUSH(arena, out, kb_arena_printf(arena, "%.*s", (int)len, text));
		text += len;
	}
	return kb_text_next_line(text);
}

const char *kb_csv_split(kb_texts *out, const char *text, char separator, kb_arena *arena)
{
	const char ends[] = {separator, '\n', '\0'};

	if (is_aligned(separator))
		return split_aligned(out, text, separator == '2', arena);
	for (;; text++) {
		size_t quoted = quoted_length(text += strspn(text, " "), ends), len = strcspn(text, ends);
		kb_buf field = {0};

		while (len > 0 && text[len - 1] == ' ')
			len--;
		kb_buf_add(&field, text + (quoted > 0), quoted > 0 ? quoted - 2 : len);
		if (quoted > 0)
			kb_buf_replace(&field, "\"\"", "\"");
		KB_PUSH(arena, out, kb_text_or(kb_arena_take(arena, &field), ""));
		text += quoted;
		text += strcspn(text, out->count < COLUMNS_MAX ? ends : "\n");
		if (*text != separator)
			return text + (*text != '\0');
	}
}

const char *kb_csv_split_row(kb_texts *out, const char *text, char separator, const char *header, size_t columns,
                             kb_arena *arena)
{
	size_t digits = strspn(text, "0123456789");
	const char *next;

	if (!is_aligned(separator))
		return kb_csv_split(out, text, separator, arena);
	/* pandas numbers the rows, to the left of the header. */
	if (digits > 0 && text[digits] == ' ' && digits < strspn(header, " "))
		text += digits;
	next = kb_csv_split(out, text, separator, arena);
	if (out->count >= columns)
		return next;
	/* A wide field may leave only one blank. */
	*out = (kb_texts){0};
	return kb_csv_split(out, text, '1', arena);
}

const char *kb_csv_title(const char **name, const char *text, const char *header, kb_arena *arena)
{
	const char *end = header, *start, *value;
	size_t len;

	while (end > text && strchr(KB_CSV_MARKS "\n", end[-1]) != NULL)
		end--;
	for (start = end; start > text && start[-1] != '\n';)
		start--;
	start += start < end ? strspn(start, KB_CSV_MARKS) : 0;
	len = strcspn(start, " =:\n");
	value = start + len + strspn(start + len, " ");
	value = value < end && strchr("=:", *value) != NULL ? value + strspn(value, " =:") : NULL;
	if (value != NULL && value + strcspn(value, "=:\n") < end)
		value = NULL;
	if (name != NULL)
		*name = value != NULL ? kb_arena_printf(arena, "%.*s", (int)len, start) : NULL;
	start = value != NULL ? value : start;
	return kb_arena_printf(arena, "%.*s", (int)(end - start), start);
}

bool kb_csv_is_footer(const char *field, const char *first)
{
	static const char *const words[] = {"total", "sum", "mean", "geomean", "average", "avg", "overall"};
	bool found = false;

	for (size_t i = 0; i < KB_COUNT(words); i++)
		found |= strcasecmp(field, words[i]) == 0;
	return found && first[0] >= '0' && first[0] <= '9';
}

static const char *cell_of(const char *column, void *context)
{
	const table *self = context;

	for (size_t i = 0; i < self->header.count && i < self->cells.count; i++)
		if (kb_text_equal(self->header.items[i], column))
			return self->cells.items[i];
	return kb_text_equal(column, KB_CSV_TITLE) ? kb_text_or(self->title, "") : NULL;
}

/* How much a line looks like the recipe's header: SIZE_MAX if it has all the columns. */
static size_t likeness(const kb_rows *rows, const char *line, char separator)
{
	const kb_columns *columns = &rows->command->columns;
	kb_arena arena = {0};
	table self = {0};
	size_t score;

	kb_csv_split(&self.header, line, separator, &arena);
	self.cells = self.header;
	score = self.header.count > 1;
	KB_EACH (value, *kb_rows_values(rows))
		score += kb_texts_have(&self.header, value->value) ? 2 : 0;
	KB_EACH (axis, columns->axes)
		score += kb_texts_have(&self.header, axis->value) ? 2 : 0;
	if (kb_rows_missing(rows, cell_of, &self) == NULL)
		score = SIZE_MAX;
	kb_arena_dispose(&arena);
	return score;
}

static kb_status find_header(const char **after, table *self, const kb_rows *rows, const char *text, kb_arena *arena,
                             kb_error *err)
{
	/* Blanks come last, since they split every sentence too. */
	static const char *const kinds[] = {KB_CSV_SEPARATORS, KB_CSV_ALIGNED};
	const char *closest = NULL;
	size_t best = 0;

	for (size_t i = 0; i < KB_COUNT(kinds); i++)
		for (const char *line = text; *line != '\0' && best < SIZE_MAX; line = kb_text_next_line(line))
			for (const char *separator = kinds[i]; *separator != '\0'; separator++) {
				size_t score = likeness(rows, line, *separator);

				if (score > best && (score > 1 || !is_aligned(*separator))) {
					best = score;
					closest = line;
					self->separator = *separator;
				}
			}
	if (closest == NULL)
		return kb_fail(err, KB_EINPUT, "has no header with the column \"%s\"",
		               kb_rows_values(rows)->items[0].value);
	self->line = closest;
	*after = kb_csv_split(&self->header, closest, self->separator, arena);
	self->cells = self->header;
	if (best == SIZE_MAX)
		return kb_arena_check(arena, err);
	return kb_fail(err, KB_EINPUT, "has no column \"%s\"; the line closest to a header is: %.*s",
	               kb_text_or(kb_rows_missing(rows, cell_of, self), ""), (int)strcspn(closest, "\n"), closest);
}

static bool has_figure(const table *self)
{
	KB_EACH (cell, self->cells)
		if ((*cell)[0] != '\0' && (*cell)[strspn(*cell, "0123456789.eE+-")] == '\0' &&
		    strpbrk(*cell, "0123456789") != NULL)
			return true;
	return false;
}

/* One of the recipe's columns that the cells do not name, or NULL if they are its header. */
static const char *find_lacked(const table *self, const kb_rows *rows)
{
	table other = {.header = self->cells, .cells = self->cells};

	return kb_rows_missing(rows, cell_of, &other);
}

/* A header that has only some of the recipe's columns starts another table, whose rows mean something else. */
static void note_header(table *self, const kb_rows *rows)
{
	KB_EACH (cell, self->cells)
		if ((*cell)[0] != '\0' && self->cells.count > 1 && kb_texts_have(&self->header, *cell))
			self->lacked = find_lacked(self, rows);
}

static bool looks_like_figure(const char *cell)
{
	return cell != NULL && (strspn(cell, "0123456789.+-") > 0 || kb_figure_is_absent(cell));
}

/* Among aligned rows, a sentence is told by its words. A row of mostly figures is read even if one is wrong. */
static bool is_sentence(table *self, const kb_rows *rows)
{
	bool has_values = true;
	size_t figures = 0;

	KB_EACH (column, *kb_rows_values(rows))
		has_values &= looks_like_figure(cell_of(column->value, self));
	KB_EACH (cell, self->cells)
		figures += looks_like_figure(*cell);
	return self->cells.count != self->header.count || (!has_values && 2 * figures <= self->cells.count);
}

/* A line without any number is a message, a rule or a header. */
static kb_status add_record(bool *is_left_out, kb_rows *rows, table *self, kb_error *err)
{
	if (!has_figure(self))
		note_header(self, rows);
	if (self->lacked != NULL || !has_figure(self) || (self->cells.count == 1 && self->header.count > 1))
		return KB_OK;
	if ((is_aligned(self->separator) && is_sentence(self, rows)) ||
	    kb_csv_is_footer(self->cells.items[0], kb_text_or(self->first, "")))
		return KB_OK;
	if (self->cells.count != self->header.count)
		return kb_fail(err, KB_EINPUT, "has %zu fields, but the header has %zu", self->cells.count,
		               self->header.count);
	KB_EACH (column, *kb_rows_values(rows)) {
		kb_row row = {.value = cell_of(column->value, self)};

		if ((*is_left_out = !kb_rows_label(&row, rows, column, cell_of, self)))
			break;
		KB_PASS(kb_rows_add(rows, &row, err));
	}
	return KB_OK;
}

/* After the first row of a later table. `before` is the number of cases without it. */
static void warn_of_table(table *self, const kb_rows *rows, size_t before, const char *text, const char *row)
{
	bool is_pooled = self->is_repeated && self->cells.count == self->header.count &&
	                 before == rows->cases->list.count && rows->command->where.count == 0 &&
	                 rows->command->columns.unit == NULL;

	if (self->lacked != NULL && !self->has_warned)
		kb_notify(rows->listener, KB_NOTICE_WARNING,
		          "line %zu is in a table without the column \"%s\", which is passed over",
		          kb_text_line(text, (size_t)(row - text)), self->lacked);
	else if (is_pooled && !self->has_warned)
		kb_notify(
		        rows->listener, KB_NOTICE_WARNING,
		        "line %zu repeats a case of an earlier table, and is pooled with it; if the tables are about different things, "
		        "print that just above each header, and name the column \"" KB_CSV_TITLE "\" in \"axes\"",
		        kb_text_line(text, (size_t)(row - text)));
	self->has_warned |= self->lacked != NULL || is_pooled;
	self->is_repeated = false;
}

static kb_status read_rows(kb_rows *rows, const kb_buf *text, kb_error *err)
{
	bool is_left_out = false;
	kb_arena arena = {0};
	table self = {0};
	const char *at;
	kb_status rc;

	KB_TRY(find_header(&at, &self, rows, text->data, &arena, err));
	self.title = kb_csv_title(NULL, text->data, self.line, &arena);
	while (*at != '\0') {
		const char *start = at;
		size_t before = rows->cases->list.count;
		kb_arena record = {0};

		self.cells = (kb_texts){0};
		at = kb_csv_split_row(&self.cells, at, self.separator, self.line, self.header.count, &record);
		if (find_lacked(&self, rows) == NULL) {
			self.title = kb_csv_title(NULL, text->data, start, &arena);
			self.is_repeated = true;
		}
		if ((rc = kb_arena_check(&record, err)) == KB_OK)
			rc = add_record(&is_left_out, rows, &self, err);
		if (rc == KB_OK && has_figure(&self))
			warn_of_table(&self, rows, before, text->data, start);
		if (self.first == NULL && rows->cases->list.count > 0)
			self.first = kb_arena_copy(&arena, self.cells.items[0]);
		kb_arena_dispose(&record);
		KB_TRY(kb_within(rc, err, "line %zu", kb_text_line(text->data, (size_t)(start - text->data))));
	}
	if (rows->cases->list.count == 0)
		rc = is_left_out ? kb_rows_fail_left_out(rows, err)
		                 : kb_fail(err, KB_EINPUT, "has a header, but no rows");
done:
	kb_arena_dispose(&arena);
	return rc;
}

const kb_output_format kb_csv_format = {.read_rows = read_rows, .check = kb_rows_check_columns};
