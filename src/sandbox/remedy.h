/* What to do on a machine that forbids the namespaces that bubblewrap needs. */
#ifndef KB_SANDBOX_REMEDY_H
#define KB_SANDBOX_REMEDY_H

#include "base/buf.h"

/* Append the cause that this machine's settings show, with the command that removes it. */
void kb_remedy_write(kb_buf *out);

#endif
