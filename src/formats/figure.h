/* A time or a rate as a program prints it. */
#ifndef KB_FORMATS_FIGURE_H
#define KB_FORMATS_FIGURE_H

#include "base/arena.h"
#include "model/quantity.h"

typedef struct {
	double value;      /* not finite if the text is absent, and then nothing else is set */
	double last_digit; /* what one unit in its last place is worth */
	kb_measure measure;
} kb_printed_figure;

/*
 * `text` has no blanks around it. It is in `unit`, unless it ends with its own. A spread, as in "1.5 ± 0.1 ms", is
 * passed over. Faults are KB_EINPUT.
 */
kb_status kb_figure_parse(kb_printed_figure *out, const char *text, const char *unit, kb_arena *arena, kb_error *err);

/* Whether the number at `offset` follows a sign such as ±. */
bool kb_figure_is_spread(const char *text, size_t offset);

/* Whether a cell says that its case was not timed, as "nan", "n/a" and "OOM" do. */
bool kb_figure_is_absent(const char *text);

/* Whether it says that this is because the case failed. */
bool kb_figure_is_failure(const char *text);

/* kb_measure_parse, with the words that programs print as well, such as "usec" and "seconds". */
bool kb_printed_unit(const char **name, const char *text, size_t len);

/* The unit that a heading such as "time_us" or "Triton (Time (ms))" ends with, or NULL. */
const char *kb_heading_unit(const char *heading);

/* Whether both are units of time, of operations a second or of bytes a second. Either may be NULL. */
bool kb_units_are_alike(const char *a, const char *b);

#endif
