/*
 * Growing byte buffers and string lists. Both start as {0}. Running out of memory is remembered, so a
 * caller appends freely and checks once before using the result. Keys and passwords pass through buffers, so a buffer
 * wipes whatever it lets go of.
 */
#ifndef KB_BASE_BUF_H
#define KB_BASE_BUF_H

#include "base/format.h"
#include "kbundle.h"

typedef struct {
	char *data; /* NUL-terminated, or NULL until the first append */
	size_t len, capacity;
	bool failed;
} kb_buf;

void kb_buf_add(kb_buf *buf, const void *data, size_t len);
void kb_buf_puts(kb_buf *buf, const char *text);
void kb_buf_printf(kb_buf *buf, const char *format, ...) KB_PRINTF(2);
void kb_buf_truncate(kb_buf *buf, size_t len);
void kb_buf_replace(kb_buf *buf, const char *from, const char *to);
const char *kb_buf_text(const kb_buf *buf); /* never NULL */
kb_status kb_buf_check(const kb_buf *buf, kb_error *err);
void kb_buf_dispose(kb_buf *buf);

typedef struct {
	char **items; /* NULL-terminated like argv, or NULL while empty */
	size_t count, capacity;
	bool failed;
} kb_list;

void kb_list_add(kb_list *list, const char *text);
void kb_list_printf(kb_list *list, const char *format, ...) KB_PRINTF(2);
/* Add each word of a space-separated literal. */
void kb_list_words(kb_list *list, const char *words);
void kb_list_extend(kb_list *list, const kb_list *more);
bool kb_list_has(const kb_list *list, const char *text);
void kb_list_sort(kb_list *list);
kb_status kb_list_check(const kb_list *list, kb_error *err);
void kb_list_dispose(kb_list *list);

/* Make room for `count` items in a realloc'd array. Returns it, or NULL with the old one untouched. */
void *kb_array_reserve(void *array, size_t *capacity, size_t count, size_t item_size);

#endif
