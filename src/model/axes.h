/* The sizes of a workload, such as n = 512. */
#ifndef KB_MODEL_AXES_H
#define KB_MODEL_AXES_H

#include "base/arena.h"
#include "base/text.h"

typedef struct {
	const char *name;
	int64_t value;
} kb_workload_axis;
typedef KB_ARRAY(kb_workload_axis) kb_axes;

/* NULL if there is none of that name. */
static inline kb_workload_axis *kb_axes_find(const kb_axes *axes, const char *name)
{
	KB_EACH (axis, *axes)
		if (kb_text_equal(axis->name, name))
			return axis;
	return NULL;
}

#endif
