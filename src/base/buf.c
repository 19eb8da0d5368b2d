#include "base/buf.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *kb_array_reserve(void *array, size_t *capacity, size_t count, size_t item_size)
{
	size_t wanted = count > 2 * *capacity ? count : 2 * *capacity;
	void *grown;

	if (array != NULL && count <= *capacity)
		return array;
	if (wanted < 16)
		wanted = 16;
	grown = reallocarray(array, wanted, item_size);
	if (grown != NULL)
		*capacity = wanted;
	return grown;
}

/* Not with realloc, which would leave a copy of a key or password behind in the block that it frees. */
static bool grow(kb_buf *buf, size_t needed)
{
	size_t capacity = buf->capacity;
	char *grown = kb_array_reserve(NULL, &capacity, needed, 1);

	if (grown == NULL)
		return false;
	if (buf->data != NULL) {
		memcpy(grown, buf->data, buf->len);
		explicit_bzero(buf->data, buf->len);
	}
	free(buf->data);
	buf->data = grown;
	buf->capacity = capacity;
	return true;
}

void kb_buf_add(kb_buf *buf, const void *data, size_t len)
{
	if ((buf->data == NULL || len >= buf->capacity - buf->len) && !grow(buf, buf->len + len + 1)) {
		buf->failed = true;
		return;
	}
	if (len > 0)
		memcpy(buf->data + buf->len, data, len);
	buf->len += len;
	buf->data[buf->len] = '\0';
}

void kb_buf_puts(kb_buf *buf, const char *text)
{
	kb_buf_add(buf, text, strlen(text));
}

void kb_buf_printf(kb_buf *buf, const char *format, ...)
{
	char *text;
	va_list args;
	int len;

	va_start(args, format);
	len = kb_vformat_new(&text, format, args);
	va_end(args);
	if (len < 0) {
		buf->failed = true;
		return;
	}
	kb_buf_add(buf, text, (size_t)len);
	explicit_bzero(text, (size_t)len);
	free(text);
}

void kb_buf_truncate(kb_buf *buf, size_t len)
{
	if (len < buf->len) {
		explicit_bzero(buf->data + len, buf->len - len);
		buf->len = len;
	}
}

void kb_buf_replace(kb_buf *buf, const char *from, const char *to)
{
	kb_buf result = {.failed = buf->failed};
	const char *at = kb_buf_text(buf), *end = at + buf->len, *match;
	size_t len = strlen(from);

	while (len > 0 && (match = memmem(at, (size_t)(end - at), from, len)) != NULL) {
		kb_buf_add(&result, at, (size_t)(match - at));
		kb_buf_puts(&result, to);
		at = match + len;
	}
	kb_buf_add(&result, at, (size_t)(end - at));
	kb_buf_dispose(buf);
	*buf = result;
}

const char *kb_buf_text(const kb_buf *buf)
{
	return buf->data != NULL ? buf->data : "";
}

kb_status kb_buf_check(const kb_buf *buf, kb_error *err)
{
	return buf->failed ? kb_fail_memory(err) : KB_OK;
}

void kb_buf_dispose(kb_buf *buf)
{
	if (buf->data != NULL)
		explicit_bzero(buf->data, buf->len);
	free(buf->data);
	*buf = (kb_buf){0};
}

static void list_take(kb_list *list, char *text)
{
	char **grown = NULL;

	if (text != NULL)
		grown = kb_array_reserve(list->items, &list->capacity, list->count + 2, sizeof *grown);
	if (grown == NULL) {
		free(text);
		list->failed = true;
		return;
	}
	list->items = grown;
	list->items[list->count++] = text;
	list->items[list->count] = NULL;
}

void kb_list_add(kb_list *list, const char *text)
{
	list_take(list, strdup(text));
}

void kb_list_printf(kb_list *list, const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	if (kb_vformat_new(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	list_take(list, text);
}

void kb_list_words(kb_list *list, const char *words)
{
	while (*words != '\0') {
		size_t len = strcspn(words, " ");

		list_take(list, strndup(words, len));
		words += len + strspn(words + len, " ");
	}
}

void kb_list_extend(kb_list *list, const kb_list *more)
{
	list->failed |= more->failed;
	for (size_t i = 0; i < more->count; i++)
		kb_list_add(list, more->items[i]);
}

bool kb_list_has(const kb_list *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void kb_list_sort(kb_list *list)
{
	if (list->count > 1)
		qsort(list->items, list->count, sizeof *list->items, by_text);
}

kb_status kb_list_check(const kb_list *list, kb_error *err)
{
	return list->failed ? kb_fail_memory(err) : KB_OK;
}

void kb_list_dispose(kb_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (kb_list){0};
}
