/* Holding a run's figures against the most that its device can do. */
#ifndef KB_COMPARE_PEAKS_H
#define KB_COMPARE_PEAKS_H

#include "model/result.h"

#define KB_RATE_SIZE 32

/* Write a rate such as "3.35 TB/s", given the unit "B/s". Returns `out`. */
char *kb_rate_format(char out[KB_RATE_SIZE], double per_second, const char *unit);

/* Whether the device could not have given the calibration. If so, and `why` is not NULL, it says why. */
bool kb_peaks_rule_out(kb_buf *why, kb_calibration calibration, const kb_device *device);

/* Whether the run's tensors could not have crossed the memory bus in its time, with a flushed cache. Likewise. */
bool kb_peaks_bus_is_outrun(kb_buf *why, const kb_result *result);

#endif
