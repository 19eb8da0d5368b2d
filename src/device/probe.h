/* Asking the NVIDIA driver and NVML what GPUs there are. */
#ifndef KB_DEVICE_PROBE_H
#define KB_DEVICE_PROBE_H

#include "kbundle.h"

#define KB_GPUS_MAX 64
#define KB_UUID_SIZE 37

/* A number that is unknown is 0. */
typedef struct {
	char name[256], uuid[KB_UUID_SIZE];
	int major, minor, sm_count, l2_bytes;
	size_t memory_bytes;
	unsigned power_limit_mw;
	double peak_bytes_per_second, peak_flops_per_second;
	enum { KB_MIG_UNKNOWN, KB_MIG_OFF, KB_MIG_ON } mig;
} kb_gpu;

typedef struct {
	char problem[256]; /* why there are none */
	char driver[96];
	int cuda_version; /* the newest that the driver supports, as 13000 for 13.0 */
	int count;
	kb_gpu gpus[KB_GPUS_MAX]; /* in CUDA's order */
} kb_probe;

/* Asks in a child process, since a broken driver may crash or hang. No GPU is not an error. */
kb_status kb_probe_gpus(kb_probe *out, kb_error *err);

#endif
