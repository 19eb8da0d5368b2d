#include "init/command/columns.h"

#include "base/text.h"
#include "formats/rows.h"
#include "init/command/words.h"
#include "init/search.h"

#include <ctype.h>
#include <math.h>

#define TIME_WORDS KB_WORD("times?|latency|duration|elapsed|runtime|timings?")
#define CONTEXT_WORDS KB_WORD("date|timestamp|version|gpu|device|host\\w*|label|units?|status|ok|passed|correct")

enum { CELL_MAX = 200 };

bool kb_cell_is_number(const char *text)
{
	return text[strspn(text, "0123456789.eE+-")] == '\0' && strpbrk(text, "0123456789") != NULL;
}

static const char *meaning_of(const kb_column *column)
{
	return kb_text_or(column->meaning, column->name);
}

typedef struct {
	bool is_number, is_whole, varies, is_long, is_measured;
	const char *unit; /* the first that a cell has, or NULL */
} traits;

/* Whether it is a number, perhaps with a spread or a unit. `*unit` is NULL if it has none. */
static bool is_figure(const char **unit, const char *cell)
{
	kb_printed_figure figure;
	kb_arena arena = {0};
	kb_error ignored;
	bool found = kb_figure_parse(&figure, cell, "ns", &arena, &ignored) == KB_OK && isfinite(figure.value);

	*unit = found && isalpha((unsigned char)cell[strlen(cell) - 1]) ? figure.measure.name : NULL;
	kb_arena_dispose(&arena);
	return found;
}

static traits traits_of(const kb_column *column)
{
	traits self = {0};
	size_t numbers = 0, gaps = 0;

	self.is_whole = self.is_measured = true;
	KB_EACH (cell, column->cells) {
		const char *unit;
		int64_t unused;

		numbers += is_figure(&unit, *cell);
		self.unit = kb_text_or(self.unit, unit);
		gaps += kb_figure_is_absent(*cell);
		self.is_whole &= kb_axis_value_parse(&unused, *cell);
		self.varies |= strcmp(*cell, column->cells.items[0]) != 0;
		self.is_measured =
		        self.is_measured && kb_cell_is_number(*cell) && kb_search_has(*cell, KB_WORDS_MEASURED);
		self.is_long |= strlen(*cell) > CELL_MAX;
	}
	/* A run will name a stray word, where it would be silent about a time that was taken for a name. */
	self.is_number = numbers > 0 && 2 * (numbers + gaps) > column->cells.count;
	return self;
}

static const char *unit_in(const char *cell)
{
	const char *unit;

	return kb_printed_unit(&unit, cell, strlen(cell)) ? unit : NULL;
}

static void keep_rows(kb_table *table, kb_column *key, const char *unit)
{
	size_t kept = 0, rows = key->cells.count;

	for (size_t row = 0; row < rows; row++) {
		if (!kb_units_are_alike(unit_in(key->cells.items[row]), unit))
			continue;
		KB_EACH (column, *table)
			if (column->cells.count == rows)
				column->cells.items[kept] = column->cells.items[row];
		kept++;
	}
	KB_EACH (column, *table)
		column->cells.count = column->cells.count == rows ? kept : column->cells.count;
}

/* A column such as metric_unit. The rows with a time are taken, or else those with its first kind of rate. */
static void read_unit_column(kb_choice *out, kb_table *table)
{
	KB_EACH (column, *table) {
		if (!kb_search_has(column->name, KB_WORD("units?")))
			continue;
		KB_EACH (cell, column->cells)
			out->unit = kb_words_better_unit(out->unit, unit_in(*cell));
		if (out->unit != NULL) {
			out->unit_column = column->name;
			keep_rows(table, column, out->unit);
			return;
		}
	}
}

static const char *unit_of(const char **rest, const kb_column *column, kb_arena *arena)
{
	const char *unit = kb_words_unit(rest, column->name, arena);
	traits self = traits_of(column);

	if (unit == NULL)
		return self.is_number ? self.unit : NULL;
	/* A column called "s" with whole numbers is a size. */
	return (*rest)[0] == '\0' && self.is_whole && kb_search_has(column->name, "^(s|S)$") ? NULL : unit;
}

static bool is_spread(const kb_column *column)
{
	return kb_search_has(column->name, KB_WORDS_SPREAD) && !kb_search_has(column->name, KB_WORDS_TYPICAL);
}

static int score_value(const kb_column *column, bool has_unit_column, kb_arena *arena)
{
	const char *rest, *unit = unit_of(&rest, column, arena);
	bool is_named = kb_search_has(column->name, TIME_WORDS),
	     is_typical = kb_search_has(column->name, KB_WORDS_TYPICAL);
	traits self = traits_of(column);

	if (!self.is_number || is_spread(column) ||
	    (unit == NULL && !is_named && !is_typical && (!has_unit_column || self.is_whole)))
		return 0;
	return 4 +
	       (unit == NULL             ? 0
	        : kb_words_is_rate(unit) ? 2
	                                 : 8) +
	       4 * is_named + 2 * is_typical + kb_search_has(column->name, "median|50") -
	       (kb_search_has(column->name, KB_WORDS_PER_CALL) ? -5
	                                                       : 3 * kb_search_has(column->name, KB_WORDS_ATYPICAL));
}

static const kb_column *find_implementation(const kb_table *table)
{
	static const char *const hints[] = {KB_WORD("provider|impl\\w*|backend|variant"), KB_WORDS_IMPLEMENTATION,
	                                    KB_WORD("name"), NULL};

	for (size_t i = 0; i < sizeof hints / sizeof *hints; i++)
		KB_EACH (column, *table) {
			traits self = traits_of(column);

			if (!self.is_number && !self.is_long && !kb_search_has(column->name, CONTEXT_WORDS) &&
			    (hints[i] != NULL
			             ? kb_search_has(meaning_of(column), hints[i])
			             : self.varies && !kb_search_has(column->name,
			                                             "(?i)type|mode|pass|shape|size|dims|title")))
				return column;
		}
	return NULL;
}

/* As in "n,ours_ms,torch_ms". */
static void find_rivals(kb_choice *out, const kb_table *table, kb_arena *arena)
{
	kb_choice wide = *out;

	wide.values = (__typeof__(wide.values)){0};
	KB_EACH (column, *table) {
		const char *rest;

		if (!traits_of(column).is_number || is_spread(column) ||
		    !kb_units_are_alike(unit_of(&rest, column, arena), out->unit))
			continue;
		if (rest[0] == '\0' || kb_search_has(rest, KB_WORDS_TYPICAL "|" KB_WORDS_ATYPICAL "|^(time|latency)$"))
			return;
		KB_PUSH(arena, &wide.values, column);
		KB_PUSH(arena, &wide.rivals, rest);
	}
	if (wide.values.count > 1)
		*out = wide;
}

static bool is_axis(const kb_column *column, const kb_choice *choice, kb_arena *arena)
{
	traits self = traits_of(column);
	const char *rest;

	if (column == choice->implementation || self.is_long || self.is_measured || column->name[0] == '\0' ||
	    column->cells.count != choice->values.items[0]->cells.count || column == choice->values.items[0] ||
	    unit_of(&rest, column, arena) != NULL ||
	    kb_search_has(meaning_of(column), KB_WORDS_NO_AXIS "|" CONTEXT_WORDS))
		return false;
	/* The sample may show only one of the passes or types that the program times. */
	if (!self.is_number && kb_search_has(column->name, KB_WORD("mode|pass|d?type|layout|precision")))
		return true;
	/* A fraction is a setting only if it comes before the figure. */
	return self.is_whole || (self.varies && (!self.is_number || column < choice->values.items[0]));
}

bool kb_columns_choose(kb_choice *out, kb_table *table, kb_arena *arena)
{
	const kb_column *best = NULL;
	kb_texts taken = {0};
	const char *rest;
	int most = 0;

	*out = (kb_choice){0};
	read_unit_column(out, table);
	KB_EACH (column, *table) {
		int points = score_value(column, out->unit != NULL, arena);

		best = points > most ? column : best;
		most = points > most ? points : most;
	}
	if (best != NULL)
		KB_PUSH(arena, &out->values, best);
	if (best == NULL || out->values.count == 0)
		return false;
	if (unit_of(&rest, best, arena) != NULL) {
		out->unit = unit_of(&rest, best, arena);
		out->unit_column = NULL;
	}
	out->is_rate = out->unit != NULL && kb_words_is_rate(out->unit);
	if ((out->implementation = find_implementation(table)) == NULL && out->unit != NULL)
		find_rivals(out, table, arena);
	KB_EACH (column, *table)
		if (is_axis(column, out, arena))
			KB_PUSH(arena, &out->axes,
			        (kb_pair){kb_words_axis(&taken,
			                                column->name[0] == '/' ? strrchr(column->name, '/')
			                                                       : meaning_of(column),
			                                arena),
			                  column->name});
	return true;
}

json_t *kb_columns_write(const kb_choice *choice, const char *format, const char *rows)
{
	json_t *values = choice->rivals.count > 0 ? json_object() : json_string(choice->values.items[0]->name), *axes;
	bool is_renamed = false;

	for (size_t i = 0; i < choice->rivals.count; i++)
		json_object_set_new(values, choice->rivals.items[i], json_string(choice->values.items[i]->name));
	KB_EACH (axis, choice->axes)
		is_renamed |= !kb_text_equal(axis->name, axis->value);
	axes = choice->axes.count == 0 ? NULL : is_renamed ? json_object() : json_array();
	KB_EACH (axis, choice->axes)
		if (is_renamed)
			json_object_set_new(axes, axis->name, json_string(axis->value));
		else
			json_array_append_new(axes, json_string(axis->name));
	return json_pack("{ss ss* s{so ss* ss* so*} ss*}", "format", format, "rows", rows, "columns",
	                 choice->is_rate ? "rate" : "time", values, "implementation",
	                 choice->implementation != NULL ? choice->implementation->name : NULL, "unit",
	                 choice->unit_column, "axes", axes, "unit", choice->unit);
}
