/* A sample of output, with each line cut into its numbers and the texts around them. */
#ifndef KB_INIT_COMMAND_NUMBERS_H
#define KB_INIT_COMMAND_NUMBERS_H

#include "base/arena.h"

typedef struct {
	const char *before, *digits;
	const char *unit;   /* NULL unless it is a figure: a time or a rate */
	const char *suffix; /* the unit as it is printed after the number, with the blank before it; or "" */
	const char *label;  /* the words on either side that say what it is */
	bool is_joined;     /* to the one before, with which it shares its unit, as in "1.1/1.5 ms" */
} kb_number;

typedef struct {
	const char *text;
	KB_ARRAY(kb_number) numbers; /* the last has only the text at the line's end */
	size_t figure;               /* the index of the one that is most likely the result, or SIZE_MAX */
} kb_line;

typedef KB_ARRAY(kb_line) kb_lines;

/* Without empty lines and rules, and only the start of a long sample. */
kb_lines kb_lines_cut(const char *sample, kb_arena *arena);

/* Whether the line's figure seems to be the time of many calls. */
bool kb_line_is_total(const kb_line *line);

/* Whether they have as many numbers, and the same kind of figure in the same place. */
bool kb_lines_are_alike(const kb_line *a, const kb_line *b);

/* The first line of the commonest kind that has a figure, or NULL. */
const kb_line *kb_lines_commonest(const kb_lines *all);

#endif
