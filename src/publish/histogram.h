/* The distribution of a run's samples. */
#ifndef KB_PUBLISH_HISTOGRAM_H
#define KB_PUBLISH_HISTOGRAM_H

#include "model/samples.h"

typedef struct {
	double low, high;
} kb_range;

/* From the least sample to the greatest that is no far outlier. Both are NaN without samples. */
kb_range kb_samples_range(const kb_samples *samples);

/* Count the samples into `count` equal bins, those beyond the range into the outer ones. Returns the fullest's count.
 */
size_t kb_histogram_fill(size_t *bins, size_t count, const kb_samples *samples, kb_range range);

/* One line of block characters between the ends of the range. Nothing if the samples are all the same. */
void kb_histogram_write(kb_buf *out, const kb_samples *samples);

#endif
