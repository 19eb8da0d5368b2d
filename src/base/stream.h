/* Sources and sinks of bytes, so that files of any size pass through a small buffer. */
#ifndef KB_BASE_STREAM_H
#define KB_BASE_STREAM_H

#include "base/buf.h"

#define KB_CHUNK 65536

/* `*got` is 0 only at the end. */
typedef struct {
	kb_status (*read)(void *data, size_t *got, size_t size, void *context, kb_error *err);
	void *context;
} kb_source;

typedef struct {
	kb_status (*write)(const void *data, size_t len, void *context, kb_error *err);
	void *context;
} kb_sink;

/* These borrow their argument. Their errors do not name the file. */
kb_source kb_source_fd(int *fd);
kb_sink kb_sink_fd(int *fd);
kb_sink kb_sink_buf(kb_buf *buf);

/* A place in a file, which moves on without the descriptor's own, so that threads can share that. */
typedef struct {
	int fd;
	uint64_t at, end; /* a source stops at `end` */
} kb_cursor;

kb_source kb_source_at(kb_cursor *cursor);
/* It also starts the disk on what is written, so that a sync finds little left. */
kb_sink kb_sink_at(kb_cursor *cursor);

/* Fill `data`; `*got` is less than `size` only at the end. */
kb_status kb_source_fill(void *data, size_t *got, size_t size, kb_source source, kb_error *err);

kb_status kb_fd_write(int fd, const void *data, size_t len, kb_error *err);

#endif
