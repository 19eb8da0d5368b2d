/* Counting the bytes of long reads and writes, for kb_meter_set. */
#ifndef KB_BASE_METER_H
#define KB_BASE_METER_H

#include "kbundle.h"

void kb_meter_add(size_t bytes);
void kb_meter_finish(void);

#endif
