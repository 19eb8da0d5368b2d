/* Splitting one record of a table with separated values, as RFC 4180 quotes them, or aligned ones. */
#ifndef KB_FORMATS_CSV_H
#define KB_FORMATS_CSV_H

#include "base/arena.h"

#define KB_CSV_SEPARATORS ",;\t|"

/* These stand for blanks: two or more, so that a field may hold single ones, and any number. */
#define KB_CSV_ALIGNED "21"

/* The name of the column that every table has besides its own: its title, as kb_csv_title gives it. */
#define KB_CSV_TITLE "(title)"
#define KB_CSV_MARKS " \t#*=-+|:_~"

/*
 * The nearest line above the line `header` of `text` that has more than marks, without those around it. Of a line
 * like "dtype = fp16" it is the value, and `*name` the word before it, or else NULL. `name` may be NULL.
 */
const char *kb_csv_title(const char **name, const char *text, const char *header, kb_arena *arena);

/* Whether a row such as "geomean" sums up the rows above, given its first field and that of the table's first row. */
bool kb_csv_is_footer(const char *field, const char *first);

/* Add the fields of the record at `text`, without the blanks around them, and return where the next record starts. */
const char *kb_csv_split(kb_texts *out, const char *text, char separator, kb_arena *arena);

/* The same for a row below the line `header`, which has `columns` fields. */
const char *kb_csv_split_row(kb_texts *out, const char *text, char separator, const char *header, size_t columns,
                             kb_arena *arena);

#endif
