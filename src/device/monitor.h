/* Watching a GPU's conditions during launches, from a process of its own. It observes, and never sets anything. */
#ifndef KB_DEVICE_MONITOR_H
#define KB_DEVICE_MONITOR_H

#include "model/device.h"

#include <sys/types.h>

/* Starts as {0}. */
typedef struct {
	pid_t process; /* 0 unless it runs */
	int channel;
	bool gave_up;
} kb_monitor;

/* Neither can fail: without a UUID or NVML, or if NVML crashes or hangs, the conditions stay unknown. */
void kb_monitor_begin(kb_monitor *monitor, const char *uuid);
/* The conditions since kb_monitor_begin. */
kb_launch_conditions kb_monitor_end(kb_monitor *monitor);

void kb_monitor_dispose(kb_monitor *monitor);

#endif
