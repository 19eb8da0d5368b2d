/* Choosing the device to time on. */
#ifndef KB_DEVICE_TARGET_H
#define KB_DEVICE_TARGET_H

#include "device/probe.h"
#include "model/device.h"

/* Starts as {0}. */
typedef struct {
	kb_arena arena;
	kb_device entry;
	kb_software software; /* what is known before anything is built */
	bool is_gpu;
	char visible[128];       /* CUDA_VISIBLE_DEVICES for this GPU alone */
	char uuid[KB_UUID_SIZE]; /* never stored */
	char problem[320];       /* why this is the CPU although a GPU was looked for */
	kb_probe *probe;         /* may be set beforehand, to a {0} that several choices share */
	bool insisted;           /* --device asked for a GPU */
} kb_target;

/*
 * Follow `request` ("cpu", "cuda", "cuda:N" or NULL, which means a GPU if `prefer_gpu` is set). Among several
 * GPUs one that matches `like` wins, if that is not NULL. Where there is no such GPU, the answer is the CPU.
 */
kb_status kb_target_choose(kb_target *out, const char *request, bool prefer_gpu, const kb_device *like, kb_error *err);
/* Stand in for a GPU of this architecture, such as "sm_90", which is only built for. */
kb_status kb_target_assume(kb_target *device, const char *architecture, kb_error *err);
void kb_target_dispose(kb_target *device);

#endif
