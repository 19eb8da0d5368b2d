/* Calibrating a job's device just before and just after its launches. kbundle(5) defines the three jobs. */
#ifndef KB_DEVICE_CALIBRATE_H
#define KB_DEVICE_CALIBRATE_H

#include "device/target.h"

/* One pass over the three jobs. Starts as {0}. */
typedef struct {
	kb_calibration figures;
	char problem[200]; /* why there are none */
	char device[sizeof((kb_target *)NULL)->visible];
	double taken; /* by kb_clock_s; 0 if it has not been */
} kb_reading;

/*
 * Make `last` a reading of this device that was taken at `since` or later, taking a new one unless it already is. So
 * the cases of one command share readings. One that fails is KB_OK, with its `problem`.
 */
kb_status kb_calibrate(kb_reading *last, const kb_target *device, double since, kb_error *err);

/* The jobs themselves, which fill in `figures` or `problem`. They run only in a child that exits afterwards. */
void kb_calibrate_cpu(kb_reading *out);
void kb_calibrate_gpu(kb_reading *out, const char *visible);

/* Sorts them. */
double kb_median(double *values, size_t count);

#endif
