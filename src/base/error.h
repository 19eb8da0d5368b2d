/* Errors, notices and cancellation. */
#ifndef KB_BASE_ERROR_H
#define KB_BASE_ERROR_H

#include "base/format.h"
#include "kbundle.h"

#define KB_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Return a failure to the caller. */
#define KB_PASS(call) \
	do { \
		kb_status passed_ = (call); \
		if (passed_ != KB_OK) \
			return passed_; \
	} while (0)

/* Keep a failure in `rc` and leave through `done`. */
#define KB_TRY(call) \
	do { \
		rc = (call); \
		if (rc != KB_OK) \
			goto done; \
	} while (0)

/* Arguments are escaped here, so callers pass untrusted names as they are. */
void kb_error_format(kb_error *err, kb_status status, const char *format, ...) KB_PRINTF(3);
void kb_error_prepend(kb_error *err, const char *format, ...) KB_PRINTF(2);
void kb_error_from_errno(kb_error *err, const char *what);

/* Macros, so that the static analyser sees which status comes back. */
#define kb_fail(err, status, ...) (kb_error_format(err, status, __VA_ARGS__), (status))
#define kb_fail_errno(err, what) (kb_error_from_errno(err, what), KB_ESYSTEM)
#define kb_fail_memory(err) kb_fail(err, KB_ESYSTEM, "out of memory")

/* Put context before the message if `rc` is a failure, and yield `rc`, which must be a variable. */
#define kb_within(rc, err, ...) ((rc) == KB_OK ? KB_OK : (kb_error_prepend(err, __VA_ARGS__), (rc)))

/* What is bad input from a user is a failed check when a bundle holds it: turn KB_EINPUT into `status`. */
static inline kb_status kb_error_blame(kb_status rc, kb_status status, kb_error *err)
{
	if (rc != KB_EINPUT)
		return rc;
	err->status = status;
	return status;
}

/* Where progress and warnings go. */
typedef struct {
	void (*notify)(kb_notice level, const char *message, void *context); /* may be NULL */
	void *context;
} kb_listener;

static inline kb_listener kb_listener_of(const kb_options *options)
{
	return (kb_listener){options->notify, options->context};
}

void kb_notify(kb_listener listener, kb_notice level, const char *format, ...) KB_PRINTF(3);

/* KB_ECANCELLED once kb_cancel has been called. Long loops ask this. */
kb_status kb_cancel_check(kb_error *err);

#endif
