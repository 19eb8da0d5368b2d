/* A step of a rerun or rebuild that has failed, with what it takes to ask whose fault that is. */
#ifndef KB_RUNNER_FAILURE_H
#define KB_RUNNER_FAILURE_H

#include "process/process.h"
#include "toolchain/needs.h"

typedef struct {
	const kb_result *stored, *here;
	const kb_exit *ending;
	const char *program; /* that the step started; NULL if it is kbundle's own */
	bool is_build;
	kb_site place;
} kb_failure;

#endif
