/* Starting the native harness, which harness/main.c describes. What it leaves is in the outputs folder. */
#ifndef KB_RUNNER_NATIVE_START_H
#define KB_RUNNER_NATIVE_START_H

#include "runner/execution.h"

/* The numbers of the inputs' contents that every run has, as in harness/launch.h. */
enum { KB_CONTENT_STORED = -1, KB_CONTENT_FRESH = 0 };

kb_status kb_native_start_launch(kb_execution *run, const char *name, int launch, kb_error *err);

/* One untimed call of the reference for each of these contents, side by side. */
kb_status kb_native_start_reference(kb_execution *run, const int64_t *contents, size_t count, kb_error *err);

#endif
