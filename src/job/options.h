/* The few of a caller's kb_options that say how and where a bundle's code may run. */
#ifndef KB_JOB_OPTIONS_H
#define KB_JOB_OPTIONS_H

#include "base/error.h"
#include "sandbox/sandbox.h"

typedef struct {
	kb_listener listener;
	const char *device;
	bool any_hardware, rebuilds_for_gpu;
	kb_sandbox_options sandbox;
	const char *const *mounts, *const *secrets, *const *clones;
	const char *output_folder; /* whose bundles the code must not see */
	const char *image, *python, *hub_cache;
} kb_job_options;

static inline kb_job_options kb_job_options_of(const kb_options *options)
{
	return (kb_job_options){
	        .listener = kb_listener_of(options),
	        .device = options->device,
	        .any_hardware = options->any_hardware || options->rebuild_for_gpu,
	        .rebuilds_for_gpu = options->rebuild_for_gpu,
	        .sandbox = {options->no_sandbox,
	                    .limits = {options->max_memory, options->max_output, options->max_scratch},
	                    .env = options->env},
	        .mounts = options->mounts,
	        .secrets = options->secrets,
	        .clones = options->clones,
	        .output_folder = options->output_folder,
	        .image = options->image,
	        .python = options->python,
	        .hub_cache = options->hub_cache,
	};
}

#endif
