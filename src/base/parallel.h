/* Independent pieces of work on all cores. */
#ifndef KB_BASE_PARALLEL_H
#define KB_BASE_PARALLEL_H

#include "base/error.h"

typedef kb_status (*kb_piece_fn)(size_t index, void *context, kb_error *err);

/* The cores that this process may use. */
size_t kb_core_count(void);

/* Call `work` once for each index below `count`, and stop early at a failure. The lowest index's failure is returned.
 */
kb_status kb_parallel(size_t count, kb_piece_fn work, void *context, kb_error *err);

#endif
