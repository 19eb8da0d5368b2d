/* Which runs may be ranked together, and their order. */
#ifndef KB_PUBLISH_RANK_H
#define KB_PUBLISH_RANK_H

#include "base/arena.h"

/* Give each run its implementation, group, heading and time; then sort and rank them. `texts` keeps their text. */
kb_status kb_runs_rank(kb_listed *runs, size_t count, kb_arena *texts, kb_error *err);

#endif
