/* What a figure measures, the units in which people write it, and the work of a workload that a rate is made from. */
#ifndef KB_MODEL_QUANTITY_H
#define KB_MODEL_QUANTITY_H

#include "model/workload.h"

/* Held as a plain ratio, in nanoseconds, in operations per second and in bytes per second. */
typedef enum { KB_SPEEDUP, KB_TIME, KB_FLOPS, KB_BYTES, KB_QUANTITIES } kb_quantity;

extern const char *const kb_quantity_names[KB_QUANTITIES]; /* those of the two rates are the workload's keys */

static inline bool kb_quantity_is_rate(kb_quantity quantity)
{
	return quantity == KB_FLOPS || quantity == KB_BYTES;
}

typedef struct {
	const char *name; /* static, and in ASCII */
	kb_quantity quantity;
	double size; /* in what the quantity is held in */
} kb_measure;

/* Read a unit such as "us", "TFLOP/s", "TFLOPS" or "GiB/s". An unknown one is KB_EINPUT. */
kb_status kb_measure_parse(kb_measure *out, const char *unit, kb_error *err);

/* The unit in which every view gives a rate: TFLOP/s or GB/s. */
kb_measure kb_rate_measure(kb_quantity rate);

/* The workload's expression for the work behind a rate, or NULL; and its value, or NaN. */
const char *kb_work_expression(const kb_workload *workload, kb_quantity rate);
double kb_work_amount(const kb_workload *workload, kb_quantity rate);

/* Append a number to four significant figures, with an exponent only if it is extreme. */
void kb_figure_put(kb_buf *out, double value);

/* Append a time or a rate, such as "40.00 us" or "612.3 TFLOP/s". */
void kb_quantity_put(kb_buf *out, kb_quantity quantity, double value);

#endif
