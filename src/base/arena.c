#include "base/arena.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>

struct kb_allocation {
	struct kb_allocation *previous;
	max_align_t data[];
};

void *kb_arena_alloc(kb_arena *arena, size_t count, size_t size)
{
	struct kb_allocation *made = count <= SIZE_MAX / 2 / size ? calloc(1, sizeof *made + count * size) : NULL;

	if (made == NULL) {
		arena->failed = true;
		return NULL;
	}
	made->previous = arena->last;
	arena->last = made;
	return made->data;
}

const char *kb_arena_copy(kb_arena *arena, const char *text)
{
	char *copy = text != NULL ? kb_arena_alloc(arena, strlen(text) + 1, 1) : NULL;

	if (copy == NULL)
		return text != NULL ? "" : NULL;
	return memcpy(copy, text, strlen(text) + 1);
}

const char *kb_arena_printf(kb_arena *arena, const char *format, ...)
{
	const char *copy;
	va_list args;
	char *text;

	va_start(args, format);
	if (kb_vformat_new(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	arena->failed |= text == NULL;
	copy = kb_arena_copy(arena, text != NULL ? text : "");
	free(text);
	return copy;
}

const char *kb_arena_clip(kb_arena *arena, const char *text, size_t characters)
{
	char safe[4096];

	if (kb_text_is_empty(text))
		return NULL;
	kb_escape(safe, sizeof safe, text);
	safe[kb_text_prefix(safe, characters)] = '\0';
	return kb_arena_copy(arena, safe);
}

const char *kb_arena_take(kb_arena *arena, kb_buf *buf)
{
	const char *text = kb_arena_copy(arena, buf->len > 0 ? buf->data : NULL);

	arena->failed |= buf->failed;
	kb_buf_dispose(buf);
	return text;
}

json_t *kb_arena_keep(kb_arena *arena, json_t *value)
{
	if (arena->kept == NULL)
		arena->kept = json_array();
	if (json_array_append_new(arena->kept, value) == 0)
		return value;
	arena->failed = true;
	return NULL;
}

kb_status kb_arena_check(const kb_arena *arena, kb_error *err)
{
	return arena->failed ? kb_fail_memory(err) : KB_OK;
}

void kb_arena_dispose(kb_arena *arena)
{
	for (struct kb_allocation *next = arena->last, *previous; next != NULL; next = previous) {
		previous = next->previous;
		free(next);
	}
	json_decref(arena->kept);
	*arena = (kb_arena){0};
}

/* A list that was read has no spare room, so a copy of it can grow and leave the original as it is. */
bool kb_arena_grow(kb_arena *arena, void *array, size_t item_size)
{
	KB_ARRAY(char) list;
	char *grown;

	memcpy(&list, array, sizeof list);
	if (list.count < list.capacity)
		return true;
	list.capacity = 2 * list.count + 2;
	if ((grown = kb_arena_alloc(arena, list.capacity, item_size)) == NULL)
		return false;
	list.items = list.count > 0 ? memcpy(grown, list.items, list.count * item_size) : grown;
	memcpy(array, &list, sizeof list);
	return true;
}

bool kb_texts_have(const kb_texts *texts, const char *text)
{
	KB_EACH (item, *texts)
		if (kb_text_equal(*item, text))
			return true;
	return false;
}

void kb_list_add_texts(kb_list *list, const kb_texts *texts)
{
	KB_EACH (item, *texts)
		kb_list_add(list, *item);
}

const char *kb_pairs_find(const kb_pairs *pairs, const char *name)
{
	KB_EACH (pair, *pairs)
		if (kb_text_equal(pair->name, name))
			return pair->value;
	return NULL;
}

void kb_pairs_set(kb_pairs *pairs, kb_arena *arena, const char *name, const char *value)
{
	KB_EACH (pair, *pairs) {
		if (!kb_text_equal(pair->name, name))
			continue;
		pair->value = value;
		if (value == NULL)
			memmove(pair, pair + 1, (--pairs->count - (size_t)(pair - pairs->items)) * sizeof *pair);
		return;
	}
	if (value != NULL)
		KB_PUSH(arena, pairs, (kb_pair){name, value});
}
