/* The spec of a folder whose code is written for kbundle's own harnesses: a native kernel, or a PyTorch problem. */
#ifndef KB_INIT_HARNESSED_H
#define KB_INIT_HARNESSED_H

#include "init/sources.h"

/* Adds the runner's keys to `spec`, or leaves it alone if the folder holds neither. */
kb_status kb_guess_harnessed(json_t *spec, kb_sources *sources, kb_error *err);

#endif
