#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define MESSAGE_SIZE sizeof(((kb_error *)NULL)->message)

static volatile sig_atomic_t cancelled;

/* The cause comes last in a message, so a long one loses its middle and not its end. */
static void set_message(char *out, const char *raw)
{
	enum { HEAD = 300, TAIL = 600 };
	char escaped[16 * MESSAGE_SIZE], cut[MESSAGE_SIZE];
	size_t len = strlen(kb_escape(escaped, sizeof escaped, raw));

	if (len < MESSAGE_SIZE) {
		memcpy(out, escaped, len + 1);
		return;
	}
	snprintf(cut, sizeof cut, "%.*s...%.*s", HEAD, escaped, TAIL, escaped + len - TAIL);
	kb_escape(out, MESSAGE_SIZE, cut);
}

void kb_error_format(kb_error *err, kb_status status, const char *format, ...)
{
	char raw[8 * MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	kb_vformat(raw, sizeof raw, format, args);
	va_end(args);
	err->status = status;
	set_message(err->message, raw);
}

void kb_error_prepend(kb_error *err, const char *format, ...)
{
	char context[4 * MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	kb_vformat(context, sizeof context, format, args);
	va_end(args);
	kb_error_format(err, err->status, "%s: %s", context, err->message);
}

void kb_error_from_errno(kb_error *err, const char *what)
{
	const char *cause = strerror(errno);
	int first = cause[0] >= 'A' && cause[0] <= 'Z' ? cause[0] - 'A' + 'a' : cause[0];

	kb_error_format(err, KB_ESYSTEM, "%s: %c%s", what, first, cause + 1);
}

bool kb_status_is_failure(kb_status status)
{
	return status >= KB_ECONTENTS && status < KB_EUNVOUCHED;
}

void kb_notify(kb_listener listener, kb_notice level, const char *format, ...)
{
	char raw[4 * MESSAGE_SIZE], message[MESSAGE_SIZE];
	va_list args;

	if (listener.notify == NULL)
		return;
	va_start(args, format);
	kb_vformat(raw, sizeof raw, format, args);
	va_end(args);
	set_message(message, raw);
	listener.notify(level, message, listener.context);
}

void kb_cancel(void)
{
	cancelled = 1;
}

kb_status kb_cancel_check(kb_error *err)
{
	return cancelled ? kb_fail(err, KB_ECANCELLED, "interrupted") : KB_OK;
}

const char *kb_version(void)
{
	return PACKAGE_VERSION;
}
