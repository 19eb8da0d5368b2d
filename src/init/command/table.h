/* Proposing how to read output that is a table: CSV, JSON, or columns that are lined up with blanks. */
#ifndef KB_INIT_COMMAND_TABLE_H
#define KB_INIT_COMMAND_TABLE_H

#include "base/arena.h"

/* Each gives the keys of "command" that read the sample, without a "unit" if it cannot tell, or else NULL. */
json_t *kb_table_propose_csv(const char *sample, kb_arena *arena);
json_t *kb_table_propose_json(const json_t *documents, kb_arena *arena);
json_t *kb_table_propose_aligned(const char *sample, kb_arena *arena);

#endif
