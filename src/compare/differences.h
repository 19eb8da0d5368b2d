/*
 * Listing what differs between two runs, under the keys that bundle.json has for it, such as "protocol.samples". These
 * add to `out->differences`, and one that `blocks` also sets KB_VERDICT_NOT_COMPARABLE.
 */
#ifndef KB_COMPARE_DIFFERENCES_H
#define KB_COMPARE_DIFFERENCES_H

#include "base/json.h"
#include "model/result.h"

/* Add one difference. A value that is NULL is unknown. */
kb_status kb_difference_add(kb_comparison *out, const char *label, const char *before, const char *after, bool blocks,
                            kb_error *err);

/* The same unless the two are equal. */
kb_status kb_differences_of_texts(kb_comparison *out, const char *label, const char *before, const char *after,
                                  bool blocks, kb_error *err);

/* Add each leaf in which one member of two structs differs. The field's key is the label. */
kb_status kb_differences_of_field(kb_comparison *out, const void *before, const void *after, const kb_field *field,
                                  bool blocks, kb_error *err);

/* The same for the runners' aspects that have one of these tags. None blocks. */
kb_status kb_differences_of_aspects(kb_comparison *out, const kb_recipe *before, const kb_recipe *after, unsigned tags,
                                    kb_error *err);

/* The packages of the first run's lock that the second lacked, and a build for another GPU. None blocks. */
kb_status kb_differences_of_environments(kb_comparison *out, const kb_result *before, const kb_result *after,
                                         kb_error *err);

/*
 * For a failure that nothing explains: what else differs between the two machines, besides the devices and the software
 * that every comparison lists. None blocks.
 */
kb_status kb_differences_of_machines(kb_comparison *out, const kb_result *before, const kb_result *after,
                                     kb_error *err);

/* The same for what has no struct. Either value may be NULL. */
kb_status kb_differences_of_json(kb_comparison *out, const char *label, const json_t *before, const json_t *after,
                                 bool blocks, kb_error *err);

#endif
