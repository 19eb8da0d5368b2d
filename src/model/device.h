/* The machine that a run was timed on: its GPU or CPU, its software, and its state during the launches. */
#ifndef KB_MODEL_DEVICE_H
#define KB_MODEL_DEVICE_H

#include "base/fields.h"

typedef enum { KB_DEVICE_OTHER, KB_DEVICE_CUDA, KB_DEVICE_CPU } kb_device_kind;

/* All but the kind and the name may be unknown. */
typedef struct {
	const char *kind; /* "cuda" or "cpu"; an imported run may have another */
	const char *name;
	const char *architecture, *compute_capability; /* such as "sm_90" and "9.0" */
	int64_t sm_count, memory_bytes, l2_bytes;
	kb_maybe_bool mig;
	kb_maybe_number power_limit_watts, peak_bytes_per_second, peak_flops_per_second;
} kb_device;

/* Versions. Each may be NULL. */
typedef struct {
	const char *operating_system, *kernel, *libc, *cpu;
	const char *driver, *cuda_driver, *cuda_toolkit, *compiler, *cuda_runtime;
	const char *python, *pytorch, *triton, *cudnn, *threads;
	const char *image;  /* a container's digest */
	kb_pairs libraries; /* the shared ones that the code loads, with the files that they lead to */
} kb_software;

/* A Python distribution. */
typedef struct {
	const char *name, *version;
	kb_texts imported; /* its modules that the run imported */
} kb_package;
typedef KB_ARRAY(kb_package) kb_packages;

/* What the code takes from the machine besides its toolchain, `libraries` and packages. toolchain/needs.h finds it. */
typedef struct {
	int64_t version;              /* of the search through the sources; 0 if there was none */
	kb_texts programs, libraries; /* that the sources start or load by name, and that the machine had */
	const char *python;           /* the interpreter of a command's scripts */
	kb_texts unresolved;          /* modules that those import, and that were not on its import path */
	kb_texts cpu_features;
	int64_t memory_bytes;
} kb_needs;

/* What NVML showed of a GPU during one launch. */
typedef struct {
	kb_maybe_number lowest_clock_mhz, highest_clock_mhz, memory_clock_mhz, power_limit_watts, temperature_celsius;
	kb_maybe_bool ecc, mig;
	kb_maybe_whole throttle_reasons, other_processes;
} kb_launch_conditions;
typedef KB_ARRAY(kb_launch_conditions) kb_conditions;

typedef enum { KB_BANDWIDTH, KB_ARITHMETIC, KB_LATENCY, KB_RESOURCES } kb_resource;

/* A calibration as it is stored. stats/calibration.h says what it means. */
typedef struct {
	kb_maybe_number version, bytes_per_second, flops_per_second, latency_ns;
	kb_maybe_number after_over_before[KB_RESOURCES]; /* each job's time after the launches, over that before */
} kb_stored_calibration;

extern const kb_field kb_device_fields[], kb_software_fields[], kb_package_fields[], kb_condition_fields[],
        kb_calibration_fields[], kb_needs_fields[];

kb_device_kind kb_device_kind_of(const kb_device *device);

static inline bool kb_device_is_cpu(const kb_device *device)
{
	return kb_device_kind_of(device) == KB_DEVICE_CPU;
}

#endif
