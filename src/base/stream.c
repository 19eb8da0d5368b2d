#include "base/stream.h"

#include "base/error.h"
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define WRITE_BEHIND (UINT64_C(8) << 20)

static kb_status read_fd(void *data, size_t *got, size_t size, void *context, kb_error *err)
{
	ssize_t len;

	do {
		KB_PASS(kb_cancel_check(err));
		len = read(*(int *)context, data, size);
	} while (len < 0 && errno == EINTR);
	if (len < 0)
		return kb_fail_errno(err, "cannot read");
	*got = (size_t)len;
	return KB_OK;
}

kb_status kb_fd_write(int fd, const void *data, size_t len, kb_error *err)
{
	for (size_t done = 0; done < len;) {
		ssize_t wrote = write(fd, (const char *)data + done, len - done);

		if (wrote < 0 && errno != EINTR)
			return kb_fail_errno(err, "cannot write");
		if (wrote > 0)
			done += (size_t)wrote;
	}
	return KB_OK;
}

static kb_status write_fd(const void *data, size_t len, void *context, kb_error *err)
{
	return kb_fd_write(*(int *)context, data, len, err);
}

static kb_status write_buf(const void *data, size_t len, void *context, kb_error *err)
{
	kb_buf_add(context, data, len);
	return kb_buf_check(context, err);
}

static kb_status read_at(void *data, size_t *got, size_t size, void *context, kb_error *err)
{
	kb_cursor *cursor = context;
	uint64_t left = cursor->end - cursor->at;
	ssize_t len = 0;

	do {
		KB_PASS(kb_cancel_check(err));
		if (left > 0)
			len = pread(cursor->fd, data, left < size ? left : size, (off_t)cursor->at);
	} while (len < 0 && errno == EINTR);
	if (len < 0)
		return kb_fail_errno(err, "cannot read");
	cursor->at += *got = (size_t)len;
	return KB_OK;
}

static kb_status write_at(const void *data, size_t len, void *context, kb_error *err)
{
	kb_cursor *cursor = context;
	uint64_t start = cursor->at, behind = start / WRITE_BEHIND * WRITE_BEHIND;

	while (cursor->at < start + len) {
		ssize_t wrote = pwrite(cursor->fd, (const char *)data + (cursor->at - start), start + len - cursor->at,
		                       (off_t)cursor->at);

		if (wrote < 0 && errno != EINTR)
			return kb_fail_errno(err, "cannot write");
		if (wrote > 0)
			cursor->at += (uint64_t)wrote;
	}
	if (cursor->at >= behind + WRITE_BEHIND)
		kb_write_behind(cursor->fd, (off_t)behind, WRITE_BEHIND);
	return KB_OK;
}

kb_source kb_source_at(kb_cursor *cursor)
{
	return (kb_source){read_at, cursor};
}

kb_sink kb_sink_at(kb_cursor *cursor)
{
	return (kb_sink){write_at, cursor};
}

kb_source kb_source_fd(int *fd)
{
	return (kb_source){read_fd, fd};
}

kb_sink kb_sink_fd(int *fd)
{
	return (kb_sink){write_fd, fd};
}

kb_sink kb_sink_buf(kb_buf *buf)
{
	return (kb_sink){write_buf, buf};
}

kb_status kb_source_fill(void *data, size_t *got, size_t size, kb_source source, kb_error *err)
{
	size_t len = 1;

	for (*got = 0; *got < size && len > 0; *got += len)
		KB_PASS(source.read((char *)data + *got, &len, size - *got, source.context, err));
	return KB_OK;
}
