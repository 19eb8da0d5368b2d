/* The cases that a benchmark program reports, whatever its format. Faults are KB_EINPUT. */
#ifndef KB_FORMATS_CASES_H
#define KB_FORMATS_CASES_H

#include "base/arena.h"
#include "model/label.h"
#include "model/samples.h"

typedef struct {
	const char *name;                       /* unique in the list */
	const char *skipped, *error;            /* the reason, if it is so */
	const char *device_name, *architecture; /* each may be NULL */
	bool on_cpu;                            /* the program says that the case used no GPU */
	kb_samples samples;
	kb_case_label label;  /* its implementation and axes, where the name only repeats them */
	double last_digit_ns; /* of the times that were printed as text */
	kb_figures summary;   /* in place of samples: a mean, and perhaps a standard deviation and a count */
} kb_program_case;

/* Starts as {0}. */
typedef struct {
	kb_arena arena;
	KB_ARRAY(kb_program_case) list;
} kb_program_cases;

/* Append a case, whose name gets a number if it is taken. `*out` is valid until the next one is added. */
kb_status kb_program_add(kb_program_case **out, kb_program_cases *cases, const char *name, kb_error *err);

/* Add a time, rounded to a whole nanosecond. */
kb_status kb_program_add_sample(kb_program_case *found, double ns, kb_error *err);

kb_program_case *kb_program_case_find(const kb_program_cases *cases, const char *name); /* NULL if absent */
void kb_program_dispose(kb_program_cases *cases);

#endif
