/*
 * Arithmetic on a workload's axes, such as "2 * m * n * k", in double precision. An expression has numbers, axes,
 * parentheses, + - * /, // for division that rounds down, ** or ^ for a power, and the functions ceil, floor, log2,
 * sqrt, min and max. Precedence is Python's.
 */
#ifndef KB_MODEL_EXPRESSION_H
#define KB_MODEL_EXPRESSION_H

#include "model/axes.h"

#define KB_EXPRESSION_MAX 500 /* bytes */

/*
 * With NULL for `axes`, only the syntax is checked and `*out` means nothing. Bad syntax, an unknown axis and a value
 * that is not a finite number above 0 are KB_EINPUT, and leave NaN in `*out`.
 */
kb_status kb_expression_value(double *out, const char *text, const kb_axes *axes, kb_error *err);

#endif
