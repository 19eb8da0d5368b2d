/* A device's calibration, and what two of them say about a difference in timing. doc/verdict.md has the method. */
#ifndef KB_STATS_CALIBRATION_H
#define KB_STATS_CALIBRATION_H

#include "model/device.h"

#include <math.h>

/* The number of the set of jobs. A set never changes, so that calibrations can be compared years apart. */
#define KB_CALIBRATION_VERSION 1

#define KB_CALIBRATION_NONE ((kb_calibration){NAN, NAN, NAN})

/* For each job, one time over another. */
typedef struct {
	double of[KB_RESOURCES];
} kb_slowdown;

/* Whether all three figures are positive numbers. */
bool kb_calibration_exists(kb_calibration calibration);

/* What is stored of the readings before and after the launches. */
kb_stored_calibration kb_calibration_store(kb_calibration before, kb_calibration after);

/* There is none if `stored` is absent, malformed or of another version. */
kb_calibration kb_calibration_read(const kb_stored_calibration *stored);

/* The largest factor, 1 or more, by which a job differed between the two readings. */
double kb_calibration_drift(const kb_stored_calibration *stored);

kb_slowdown kb_calibration_slowdown(kb_calibration before, kb_calibration after);

/* What becomes of a verdict once its interval is divided by the slowdown that fits it best. */
typedef struct {
	kb_resource resource;
	kb_verdict verdict; /* equivalent if any slowdown gives that, or else inconclusive if any does */
} kb_allowance;

kb_allowance kb_slowdown_allow(kb_slowdown slowdown, double low, double high, double margin);

/* Whether `verdict` is slower or faster, and is no longer with that allowance. */
bool kb_allowance_explains(kb_allowance allowance, kb_verdict verdict);

#endif
