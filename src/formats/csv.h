/* Splitting one record of a table with separated values, as RFC 4180 quotes them. */
#ifndef KB_FORMATS_CSV_H
#define KB_FORMATS_CSV_H

#include "base/arena.h"

#define KB_CSV_SEPARATORS ",;\t|"

/* Add the fields of the record at `text`, without the blanks around them, and return where the next record starts. */
const char *kb_csv_split(kb_texts *out, const char *text, char separator, kb_arena *arena);

#endif
