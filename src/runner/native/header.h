/*
 * Which kbundle_kernel.h a run is compiled against. Its inline functions, line numbers and size all end up in machine
 * code, so a rebuild needs the very bytes that the author had, and each version that was released is kept.
 */
#ifndef KB_RUNNER_NATIVE_HEADER_H
#define KB_RUNNER_NATIVE_HEADER_H

#include "runner/execution.h"

/* The key in a run's toolchain, which is absent for version 1, and the newest version. */
#define KB_HEADER_KEY "kernelHeader"
#define KB_HEADER_VERSION "2"

/* Put the right one into the sandbox before anything is built, and note it in the result's toolchain. */
kb_status kb_header_supply(kb_execution *run, kb_error *err);

#endif
