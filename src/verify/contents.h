/* A collection's index.txt, which leads a person from each member's files to their stored names. It is derived. */
#ifndef KB_VERIFY_CONTENTS_H
#define KB_VERIFY_CONTENTS_H

#include "archive/fileset.h"
#include "model/collection.h"

/* `files` are the collection's own, whose members have been checked. The text goes to `sink` a member at a time. */
kb_status kb_contents_write(kb_sink sink, const kb_collection *listing, const kb_fileset *files, kb_error *err);

/* KB_ECLAIM unless `index` holds that text. */
kb_status kb_contents_check(const kb_file *index, const kb_collection *listing, const kb_fileset *files, kb_error *err);

#endif
