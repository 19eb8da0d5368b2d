#include "init/command/table.h"

#include "base/canonical.h"
#include "base/text.h"
#include "formats/csv.h"
#include "init/command/columns.h"
#include "init/search.h"

enum { HEADER_LINES_MAX = 500, ROWS_MAX = 5000, COLUMNS_MAX = 100, DEPTH_MAX = 3 };

static bool has_number(const kb_texts *cells)
{
	KB_EACH (cell, *cells)
		if (kb_cell_is_number(*cell))
			return true;
	return false;
}

static bool are_same(const kb_texts *a, const kb_texts *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (!kb_text_equal(a->items[i], b->items[i]))
			return false;
	return a->count == b->count;
}

/* A line with a long fraction is rather a result. */
static bool tell_apart(const kb_texts *titles)
{
	bool differ = false;

	KB_EACH (title, *titles) {
		if (title > titles->items && *title == title[-1])
			continue;
		if ((*title)[0] == '\0' || kb_search_has(*title, "\\d\\.\\d\\d"))
			return false;
		differ |= !kb_text_equal(*title, titles->items[0]);
	}
	return differ;
}

/* A header has no number, and the next line but for a rule has one and as many cells. It may come again. */
static kb_table read_table(const char *sample, const char *start, char separator, kb_arena *arena)
{
	kb_column titles = {.name = KB_CSV_TITLE};
	kb_texts header = {0};
	kb_table table = {0};
	const char *line = kb_csv_split(&header, start, separator, arena), *after_row = line, *first = NULL, *title;
	bool are_titles = true; /* and not the last row of the table above */

	if (header.count < 2 || header.count > COLUMNS_MAX || has_number(&header))
		return table;
	title = kb_csv_title(&titles.meaning, sample, start, arena);
	KB_EACH (name, header)
		KB_PUSH(arena, &table, (kb_column){.name = *name});
	for (size_t others = 0;
	     *line != '\0' && titles.cells.count < ROWS_MAX && (titles.cells.count > 0 || others < 2);) {
		const char *own = line;
		kb_texts cells = {0};

		line = kb_csv_split_row(&cells, line, separator, start, table.count, arena);
		if (are_same(&cells, &header)) {
			title = kb_csv_title(NULL, sample, own, arena);
			are_titles &= after_row + strspn(after_row, KB_CSV_MARKS "\n") < own;
		}
		if (cells.count != table.count || !has_number(&cells)) {
			others += has_number(&cells) ? 2 : 1;
			continue;
		}
		first = first != NULL ? first : cells.items[0];
		if (kb_csv_is_footer(cells.items[0], first))
			continue;
		for (size_t i = 0; i < table.count; i++)
			KB_PUSH(arena, &table.items[i].cells, cells.items[i]);
		KB_PUSH(arena, &titles.cells, title);
		after_row = line;
	}
	if (are_titles && tell_apart(&titles.cells))
		KB_PUSH(arena, &table, titles);
	return table;
}

static bool find_table(kb_choice *out, kb_table *table, const char *sample, const char *separators, kb_arena *arena)
{
	const char *line = sample;

	for (size_t i = 0; *line != '\0' && i < HEADER_LINES_MAX; i++) {
		for (const char *separator = separators; *separator != '\0'; separator++) {
			*table = read_table(sample, line, *separator, arena);
			if (kb_columns_choose(out, table, arena))
				return true;
		}
		line = kb_text_next_line(line);
	}
	return false;
}

json_t *kb_table_propose_csv(const char *sample, kb_arena *arena)
{
	kb_choice choice;
	kb_table table;

	return find_table(&choice, &table, sample, KB_CSV_SEPARATORS, arena) ? kb_columns_write(&choice, "csv", NULL)
	                                                                     : NULL;
}

/* Any two lines of words may look like such a table, so a column must name its unit. */
json_t *kb_table_propose_aligned(const char *sample, kb_arena *arena)
{
	kb_choice choice;
	kb_table table;

	return find_table(&choice, &table, sample, KB_CSV_ALIGNED, arena) && choice.unit != NULL
	               ? kb_columns_write(&choice, "csv", NULL)
	               : NULL;
}

static const char *pointer_to(const char *base, const char *key, kb_arena *arena)
{
	kb_buf token = {0};

	kb_buf_puts(&token, key);
	kb_buf_replace(&token, "~", "~0");
	kb_buf_replace(&token, "/", "~1");
	return kb_arena_printf(arena, "%s/%s", base, kb_text_or(kb_arena_take(arena, &token), ""));
}

static void add_cell(kb_table *table, const char *name, const char *text, kb_arena *arena)
{
	KB_EACH (column, *table)
		if (kb_text_equal(column->name, name)) {
			KB_PUSH(arena, &column->cells, text);
			return;
		}
	if (table->count < COLUMNS_MAX) {
		kb_column added = {.name = name};

		KB_PUSH(arena, &added.cells, text);
		KB_PUSH(arena, table, added);
	}
}

/* A list of times is one of samples, unless the row has a list of sizes beside it. */
static bool has_sizes(const json_t *row)
{
	const char *key;
	json_t *value;

	json_object_foreach ((json_t *)row, key, value)
		if (json_array_size(value) > 0 && kb_search_has(key, "(?i)^(x_|size|dims?$|[mnk]s?$)"))
			return true;
	return false;
}

// NOLINTNEXTLINE(misc-no-recursion): to DEPTH_MAX
static void add_cells(kb_table *table, const json_t *object, const char *base, size_t depth, kb_arena *arena)
{
	const char *key;
	json_t *value;

	json_object_foreach ((json_t *)object, key, value) {
		const char *name = depth > 0 || key[0] == '/' ? pointer_to(base, key, arena) : key;

		if (json_is_object(value) && depth + 1 < DEPTH_MAX)
			add_cells(table, value, pointer_to(base, key, arena), depth + 1, arena);
		else if (json_is_array(value) && kb_search_has(key, "(?i)shape|dims|size"))
			add_cell(table, name, kb_json_as_text(arena, value), arena);
		else if (json_is_number(json_array_get(value, 0)) && !has_sizes(object))
			add_cell(table, name, kb_json_as_text(arena, json_array_get(value, 0)), arena);
		else if (!json_is_object(value) && !json_is_array(value) && !json_is_null(value))
			add_cell(table, name, kb_json_as_text(arena, value), arena);
	}
}

// NOLINTNEXTLINE(misc-no-recursion): to DEPTH_MAX
static json_t *propose_at(const json_t *value, const char *pointer, size_t depth, kb_arena *arena)
{
	json_t *found = NULL, *inner;
	kb_table table = {0};
	kb_choice choice;
	const char *key;

	for (size_t i = 0; i < json_array_size(value) && i < ROWS_MAX; i++)
		add_cells(&table, json_array_get(value, i), "", 0, arena);
	if (kb_columns_choose(&choice, &table, arena))
		return kb_columns_write(&choice, "json", pointer[0] != '\0' ? pointer : NULL);
	json_object_foreach ((json_t *)value, key, inner)
		if (found == NULL && depth < DEPTH_MAX)
			found = propose_at(inner, pointer_to(pointer, key, arena), depth + 1, arena);
	return found;
}

/* Failing a list in any of them, each document is a row. */
json_t *kb_table_propose_json(const json_t *documents, kb_arena *arena)
{
	json_t *found = NULL;

	for (size_t i = 0; found == NULL && i < json_array_size(documents) && i < HEADER_LINES_MAX; i++)
		found = propose_at(json_array_get(documents, i), "", 0, arena);
	return found != NULL ? found : propose_at(documents, "", 0, arena);
}
