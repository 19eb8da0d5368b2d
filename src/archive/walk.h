/* Visiting the files of a tar file or of a folder in the same way. */
#ifndef KB_ARCHIVE_WALK_H
#define KB_ARCHIVE_WALK_H

#include "archive/members.h"

/* Whatever a bundle cannot hold is KB_ECONTENTS. A file that is no tar file at all is KB_EINPUT. */
kb_status kb_members_walk(kb_visitor *visitor, const char *path, kb_error *err);

#endif
