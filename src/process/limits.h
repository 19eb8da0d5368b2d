/* How much memory, output and scratch space a bundle's code may take. Going over is KB_ELIMIT. */
#ifndef KB_PROCESS_LIMITS_H
#define KB_PROCESS_LIMITS_H

#include "base/file.h"

#define KB_OUTPUT_DEFAULT (64 * KB_MIB)

typedef struct {
	uint64_t memory_bytes, output_bytes, scratch_bytes;
	const char *folder; /* the scratch folder; borrowed */
} kb_limits;

/* Sizes such as "16G". NULL is a default that suits this machine. */
typedef struct {
	const char *memory, *output, *scratch;
} kb_limit_options;

/* A malformed size is KB_EINPUT. */
kb_status kb_limits_read(kb_limits *out, kb_limit_options options, const char *folder, kb_error *err);

/* Fail if `bytes`, which `what` takes, are more than the scratch space. */
kb_status kb_limits_check_room(const kb_limits *limits, double bytes, const char *what, kb_error *err);

/* Checks on one running program. Starts with `limits`. */
typedef struct {
	const kb_limits *limits;
	uint64_t memory_bytes; /* at the last look; shared pages may count more than once */
	bool has_walked;
	uint64_t used_bytes, free_bytes; /* in the scratch folder and on its disk, at the last walk */
} kb_watch;

/* Look at the descendants of `keeper`, or with 0 at what they have left. */
kb_status kb_watch_check(kb_watch *watch, pid_t keeper, kb_error *err);
kb_status kb_limits_check_output(const kb_limits *limits, uint64_t printed_bytes, kb_error *err);

#endif
