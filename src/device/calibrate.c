#include "device/calibrate.h"

#include "base/error.h"
#include "base/stream.h"
#include "process/process.h"
#include "stats/calibration.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The jobs take a fraction of a second, but a GPU without persistence mode may need several to wake. */
enum { TIMEOUT_S = 60 };

static int compare_doubles(const void *a, const void *b)
{
	double first = *(const double *)a, second = *(const double *)b;

	return (first > second) - (first < second);
}

double kb_median(double *values, size_t count)
{
	qsort(values, count, sizeof *values, compare_doubles);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void answer(int fd, const void *context)
{
	const kb_target *device = context;
	kb_reading reading = {0};
	kb_error ignored;

	if (device->is_gpu)
		kb_calibrate_gpu(&reading, device->visible);
	else
		kb_calibrate_cpu(&reading);
	kb_fd_write(fd, &reading, sizeof reading, &ignored);
}

kb_status kb_calibrate(kb_reading *last, const kb_target *device, double since, kb_error *err)
{
	kb_command command = {.function = answer, .context = device, .timeout_s = TIMEOUT_S};
	kb_exit ending = {0};
	kb_status rc;

	/* What has failed on this device would most likely fail again, and may take a minute to do so. */
	if (last->taken > 0 && strcmp(last->device, device->visible) == 0 &&
	    (last->taken >= since || last->problem[0] != '\0'))
		return KB_OK;
	*last = (kb_reading){0};
	KB_TRY(kb_process_run(&ending, &command, err));
	if (ending.out.len == sizeof *last)
		memcpy(last, ending.out.data, sizeof *last);
	else
		snprintf(last->problem, sizeof last->problem, "its process %s", ending.timed_out ? "hangs" : "crashes");
	if (last->problem[0] == '\0' && !kb_calibration_exists(last->figures))
		snprintf(last->problem, sizeof last->problem, "the timer measured no time");
	memcpy(last->device, device->visible, sizeof last->device);
	last->taken = kb_clock_s();
done:
	kb_exit_dispose(&ending);
	return rc;
}
