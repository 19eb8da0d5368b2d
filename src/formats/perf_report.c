/*
 * The tables that Triton's perf_report prints with print_data=True. Each has its plot's name and a colon, a header with
 * the x_names and then the line_names, and numbered rows. pandas aligns each cell with the right end of its name.
 */
#include "base/text.h"
#include "formats/output.h"

typedef struct {
	const char *name;
	size_t end; /* in characters */
} column;

typedef struct {
	kb_arena arena;
	const char *title;  /* NULL where the program prints only one table */
	const char *ylabel; /* in brackets after a blank, or "" */
	const char *unit;   /* NULL for the recipe's */
	KB_ARRAY(column) columns;
} table;

static size_t characters(const char *start, const char *end)
{
	size_t count = 0;

	for (; start < end; start++)
		count += (*start & 0xc0) != 0x80;
	return count;
}

/* Where the names of the implementations start, or NULL if the line does not start with those of the axes. */
static const char *after_axes(const kb_pairs *axes, const char *line, table *out)
{
	const char *at = line;

	for (size_t found = 0; found < axes->count; found++) {
		const kb_pair *named = NULL;

		if (*at != ' ')
			return NULL;
		at += strspn(at, " ");
		KB_EACH (axis, *axes)
			if (kb_text_starts(at, axis->value) && at[strlen(axis->value)] == ' ')
				named = axis;
		if (named == NULL)
			return NULL;
		at += strlen(named->value);
		if (out != NULL)
			KB_PUSH(&out->arena, &out->columns, (column){named->name, characters(line, at)});
	}
	return at;
}

/* A name may hold single spaces. */
static void read_header(table *self, const kb_pairs *axes, const char *line)
{
	const char *at = after_axes(axes, line, self);

	while (at != NULL && strchr("\n", *(at += strspn(at, " "))) == NULL) {
		size_t len = 0;

		while (strchr("\n", at[len]) == NULL && !kb_text_starts(at + len, "  "))
			len++;
		KB_PUSH(&self->arena, &self->columns,
		        (column){kb_arena_printf(&self->arena, "%.*s", (int)len, at), characters(line, at + len)});
		at += len;
	}
}

/* The length of a name without the bracketed words at its end. */
static size_t stem_length(const char *name)
{
	size_t len = strlen(name), depth = 0;

	for (size_t i = len; i > 1 && name[len - 1] == ')'; i--) {
		depth += name[i - 1] == ')';
		if (name[i - 1] == '(' && --depth == 0)
			return name[i - 2] == ' ' ? i - 2 : len;
	}
	return len;
}

/* Newer versions put the ylabel in brackets after every name, and that is no part of an implementation's. */
static void take_ylabel(table *self, size_t axes)
{
	const char *last = self->columns.count > 0 ? self->columns.items[self->columns.count - 1].name : "",
	           *ylabel = last + stem_length(last);

	self->ylabel = "";
	for (size_t i = axes; i < self->columns.count; i++)
		if (!kb_text_ends(self->columns.items[i].name, ylabel))
			return;
	self->ylabel = ylabel;
	for (size_t i = axes; i < self->columns.count; i++) {
		const char **name = &self->columns.items[i].name;

		*name = kb_arena_printf(&self->arena, "%.*s", (int)(strlen(*name) - strlen(ylabel)), *name);
	}
}

/* False, with `self` empty, unless the line is a header. */
static bool start_table(table *self, const kb_pairs *axes, const char *line)
{
	kb_arena_dispose(&self->arena);
	*self = (table){0};
	if (after_axes(axes, line, NULL) == NULL)
		return false;
	read_header(self, axes, line);
	take_ylabel(self, axes->count);
	return true;
}

typedef struct {
	size_t count;
	const char *unit; /* the last that a ylabel names, or NULL */
	bool has_other;   /* a ylabel names something else, such as "Memory (MB)" */
	bool are_mixed;   /* not every ylabel names that one */
} survey;

static survey survey_tables(const kb_pairs *axes, const char *text)
{
	survey all = {0};
	table one = {0};

	for (const char *line = text; *line != '\0'; line = kb_text_next_line(line))
		if (start_table(&one, axes, line)) {
			const char *unit = kb_heading_unit(one.ylabel);

			all.are_mixed |= all.count++ > 0 && !kb_text_equal(unit, all.unit);
			all.unit = kb_text_or(unit, all.unit);
			all.has_other |= unit == NULL && one.ylabel[0] != '\0';
		}
	kb_arena_dispose(&one.arena);
	return all;
}

/* Scripts often mislabel a plot, so the recipe's unit holds. But it cannot hold for tables with different labels. */
static void choose_unit(table *self, const kb_rows *rows)
{
	if (kb_units_are_alike(self->unit = kb_heading_unit(self->ylabel), rows->command->unit))
		return;
	kb_notify(rows->listener, KB_NOTICE_WARNING,
	          "the table %s%s is left out, since its label names no unit like %s", self->title, self->ylabel,
	          rows->command->unit);
	self->columns.count = 0;
}

/* Tables of one name are numbered, so that their rows are never pooled. */
static kb_status name_table(table *self, kb_index *titles, const char *line, kb_error *err)
{
	size_t len = strcspn(line, "\n");
	const char *title = kb_arena_printf(&self->arena, "%.*s", (int)(len - (len > 0 && line[len - 1] == ':')), line);
	size_t number = kb_index_get(titles, title) + 1;

	self->title = number > 1 ? kb_arena_printf(&self->arena, "%s #%zu", title, number) : title;
	return kb_index_set(titles, title, number, err);
}

static const char *cell_of(const table *self, size_t index, const char *line, kb_arena *arena)
{
	size_t start = index > 0 ? kb_text_prefix(line, self->columns.items[index - 1].end) : strcspn(line, " "),
	       end = kb_text_prefix(line, self->columns.items[index].end);

	return kb_arena_printf(arena, "%.*s", end > start ? (int)(end - start) : 0, line + start);
}

static bool is_row(const table *self, const char *line)
{
	size_t digits = strspn(line, "0123456789");

	return self->columns.count > 0 && digits > 0 && line[digits] == ' ' &&
	       characters(line, line + strcspn(line, "\n")) == self->columns.items[self->columns.count - 1].end;
}

static kb_status add_line(kb_rows *rows, const table *self, const char *line, kb_error *err)
{
	size_t axes = rows->command->columns.axes.count;
	kb_arena *arena = &rows->scratch;

	for (size_t i = axes; i < self->columns.count; i++) {
		kb_row row = {
		        {.implementation = self->columns.items[i].name}, cell_of(self, i, line, arena), self->unit};

		for (size_t j = 0; j < axes; j++)
			KB_PUSH(arena, &row.label.axes,
			        (kb_pair){self->columns.items[j].name, cell_of(self, j, line, arena)});
		KB_PUSH(arena, &row.label.axes, (kb_pair){"plot", self->title});
		KB_PASS(kb_rows_add(rows, &row, err));
	}
	return KB_OK;
}

static kb_status read_rows(kb_rows *rows, const kb_buf *text, kb_error *err)
{
	const kb_pairs *axes = &rows->command->columns.axes;
	const char *before = "", *closest = NULL;
	kb_index titles = {0};
	const survey tables = survey_tables(axes, text->data);
	table self = {0};
	kb_status rc = KB_OK;

	if (!tables.are_mixed && tables.unit != NULL && !kb_text_equal(tables.unit, rows->command->unit))
		kb_notify(rows->listener, KB_NOTICE_WARNING,
		          "the program labels its figures %s, but they are read as %s; check \"unit\"", tables.unit,
		          rows->command->unit);
	if (!tables.are_mixed && tables.has_other)
		kb_notify(
		        rows->listener, KB_NOTICE_WARNING,
		        "the table's label names no unit of time, operations or bytes; check that its figures are in %s",
		        rows->command->unit);
	for (const char *line = text->data; *line != '\0'; before = line, line = kb_text_next_line(line)) {
		if (is_row(&self, line)) {
			rc = add_line(rows, &self, line, err);
			KB_TRY(kb_within(rc, err, "line %zu", kb_text_line(text->data, (size_t)(line - text->data))));
			continue;
		}
		if (closest == NULL && kb_text_starts(kb_text_next_line(line), "0 "))
			closest = line;
		if (!start_table(&self, axes, line))
			continue;
		KB_TRY(kb_arena_check(&self.arena, err));
		if (tables.count > 1)
			KB_TRY(name_table(&self, &titles, before, err));
		if (tables.are_mixed)
			choose_unit(&self, rows);
	}
	if (rows->cases->list.count == 0 && tables.are_mixed)
		rc = kb_fail(err, KB_EINPUT, "no table is labelled with a unit like %s; check \"unit\"",
		             rows->command->unit);
	else if (rows->cases->list.count == 0 && closest != NULL)
		rc = kb_fail(err, KB_EINPUT,
		             "no table starts with the columns in \"axes\"; the closest header is: %.*s",
		             (int)strcspn(closest, "\n"), closest);
	else if (rows->cases->list.count == 0)
		rc = kb_fail(err, KB_EINPUT, "has no table; the script must call the benchmark's run(print_data=True)");
done:
	kb_index_dispose(&titles);
	kb_arena_dispose(&self.arena);
	return rc;
}

const kb_output_format kb_perf_report_format = {.read_rows = read_rows, .check = kb_rows_check_columns};
