/* The CPU and the operating system, without anything that names this machine or its user. */
#ifndef KB_DEVICE_HOST_H
#define KB_DEVICE_HOST_H

#include "model/device.h"

kb_device kb_host_cpu(kb_arena *arena);
kb_software kb_host_software(kb_arena *arena);

#endif
