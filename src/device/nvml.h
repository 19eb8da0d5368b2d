/* NVML, which is optional. It is loaded only in child processes, since a broken driver may crash or hang. */
#ifndef KB_DEVICE_NVML_H
#define KB_DEVICE_NVML_H

#include "kbundle.h"

/* From nvml.h, which need not be installed. The simulated GPU is built with the real one. */
enum { KB_NVML_CLOCK_SM = 1, KB_NVML_CLOCK_MEMORY = 2, KB_NVML_TEMPERATURE_GPU = 0, KB_NVML_INSUFFICIENT_SIZE = 7 };

/* Each returns 0 on success. All but the first two are NULL where the driver is too old. */
typedef struct {
	int (*driver)(char *version, unsigned size);
	int (*by_uuid)(const char *uuid, void **device);
	int (*card_of_slice)(void *slice, void **device);
	int (*mig_mode)(void *device, unsigned *current, unsigned *pending);
	int (*ecc_mode)(void *device, unsigned *current, unsigned *pending);
	int (*power_limit)(void *device, unsigned *milliwatts);
	int (*clock)(void *device, int type, unsigned *megahertz);
	int (*highest_clock)(void *device, int type, unsigned *megahertz);
	int (*temperature)(void *device, int sensor, unsigned *celsius);
	int (*reasons)(void *device, unsigned long long *mask);
	int (*processes)(void *device, unsigned *count, void *entries);
	size_t entry_size; /* each entry starts with an unsigned process id */
} kb_nvml;

typedef struct {
	void *device;
	void *card; /* the same, or for a MIG slice the whole GPU; NULL if that is unknown */
	bool is_slice;
} kb_nvml_gpu;

/* Look up a symbol. `function` points to a function pointer. */
bool kb_symbol_load(void *function, void *library, const char *name);

bool kb_nvml_open(kb_nvml *out);

/* NVML has its own order and ignores CUDA_VISIBLE_DEVICES, so only the UUID finds the same GPU. */
bool kb_nvml_find(kb_nvml_gpu *out, const kb_nvml *nvml, const char *uuid);

#endif
