/* The two ways in which one `kbundle run` times many cases. */
#ifndef KB_REVIEW_MANY_H
#define KB_REVIEW_MANY_H

#include "job/run.h"

kb_status kb_run_matrix(kb_outlet *outlet, const kb_case *whole, const kb_options *options, kb_error *err);
kb_status kb_run_candidates(kb_outlet *outlet, const char *path, kb_settings *settings, const kb_options *options,
                            kb_error *err);

#endif
