/* What --anonymous does besides leaving out the proof. */
#ifndef KB_JOB_ANONYMITY_H
#define KB_JOB_ANONYMITY_H

#include "archive/fileset.h"
#include "base/arena.h"
#include "base/error.h"

/* Take "authors" out of the spec at `source`, a bundle path below `bag`. `seed` is the plan's. */
kb_status kb_anonymity_strip_spec(const char *bag, const char *source, const char *seed, kb_error *err);

/* Warn of each file that still holds one of these identities or authors. */
kb_status kb_anonymity_warn(const kb_fileset *files, const kb_list *identities, const kb_texts *authors,
                            kb_listener listener, kb_error *err);

#endif
