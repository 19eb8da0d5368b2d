/* What a reader should know of a run before relying on its timing. */
#ifndef KB_COMPARE_CAUTIONS_H
#define KB_COMPARE_CAUTIONS_H

#include "model/result.h"

/* Add a line for disturbed or unknown conditions, for figures beyond the device, and for patterns in the samples. */
kb_status kb_cautions_list(kb_list *out, const kb_result *result, kb_error *err);

/* If something keeps this run from any verdict, name it, as "CALLED had ...". Returns whether it did. */
bool kb_cautions_disturbance(kb_buf *out, const kb_result *result, const char *called);

#endif
