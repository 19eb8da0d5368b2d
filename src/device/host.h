/* The CPU and the operating system, without anything that names this machine or its user. */
#ifndef KB_DEVICE_HOST_H
#define KB_DEVICE_HOST_H

#include "base/json.h"

#include <jansson.h>

/* An entry of bundle.json's "devices". */
json_t *kb_host_cpu(void);

/* The start of bundle.json's "software". */
json_t *kb_host_software(void);

#endif
