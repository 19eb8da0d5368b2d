/* What tells one case from the others that a benchmark program reports in the same launch. */
#ifndef KB_MODEL_LABEL_H
#define KB_MODEL_LABEL_H

#include "base/fields.h"

/* Either a name, or an implementation and axes. All of it is absent where a program reports only one case. */
typedef struct {
	const char *name; /* as nvbench and Google Benchmark give it */
	const char *implementation;
	kb_pairs axes; /* a value that is a whole number has its shortest form */
} kb_case_label;

/* The keys "case" and "reported" of a stored recipe. */
extern const kb_field kb_case_label_fields[];

static inline bool kb_case_label_is_empty(const kb_case_label *label)
{
	return label->name == NULL && label->implementation == NULL && label->axes.count == 0;
}

/* Such as "ours, m 64, n 512", whatever the order of the axes. It is "" for an empty label. */
const char *kb_case_label_text(const kb_case_label *label, kb_arena *arena);

/* Whether an axis's value is a whole number, such as 512 or 512.000, and so a size rather than a parameter. */
bool kb_axis_value_parse(int64_t *out, const char *text);

#endif
