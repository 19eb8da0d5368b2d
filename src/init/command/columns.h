/* Telling from a table's names and cells which column is the time, which the implementation, and which are axes. */
#ifndef KB_INIT_COMMAND_COLUMNS_H
#define KB_INIT_COMMAND_COLUMNS_H

#include "base/arena.h"

typedef struct {
	const char *name;
	kb_texts cells;
	const char *meaning; /* what to call it, if not by its name; may be NULL */
} kb_column;

typedef KB_ARRAY(kb_column) kb_table;

typedef struct {
	KB_ARRAY(const kb_column *) values; /* the best first; several only if each is an implementation's */
	kb_texts rivals;                    /* the names of those implementations */
	bool is_rate;
	const char *unit;                /* may be NULL */
	const kb_column *implementation; /* may be NULL */
	kb_pairs axes;                   /* the name of each, and of its column */
	const char *unit_column;         /* may be NULL */
} kb_choice;

/* False if no column looks like a time or a rate. Rows with a unit of another kind are removed. */
bool kb_columns_choose(kb_choice *out, kb_table *table, kb_arena *arena);

/* The keys of "command" for it. `rows` may be NULL. */
json_t *kb_columns_write(const kb_choice *choice, const char *format, const char *rows);

bool kb_cell_is_number(const char *text);

#endif
