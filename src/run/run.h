/* From a spec or a problem to a bundle. */
#ifndef KB_RUN_RUN_H
#define KB_RUN_RUN_H

#include "base/json.h"

typedef struct {
	const char *path;       /* a spec or a KernelBench problem */
	const json_t *settings; /* from kb_settings_read */
	const char *name;       /* of the bundle; NULL takes the spec's, or makes one for a problem */
	const char *resume;     /* if not NULL, a bundle of this case with this version of PyTorch will do */
} kb_case;

/* As kb_run, but errors do not name the path. */
kb_status kb_run_case(kb_written *out, const kb_case *what, const kb_options *options, kb_error *err);

#endif
