/*
 * Memory that is all freed at once. The model's structs point into an arena, so they are plain values: they can be
 * copied by assignment, and need no clean-up of their own. As with buffers, running out of memory is remembered, and
 * the owner checks once before relying on what was built.
 */
#ifndef KB_BASE_ARENA_H
#define KB_BASE_ARENA_H

#include "base/buf.h"

#include <jansson.h>

/* Starts as {0}. */
typedef struct {
	struct kb_allocation *last;
	json_t *kept;
	bool failed;
} kb_arena;

void *kb_arena_alloc(kb_arena *arena, size_t count, size_t size); /* zeroed, or NULL */

/* A copy of NULL is NULL. These give "" if memory ran out. */
const char *kb_arena_copy(kb_arena *arena, const char *text);
const char *kb_arena_printf(kb_arena *arena, const char *format, ...) KB_PRINTF(2);
/* At most so many characters, escaped like kb_escape, or NULL for empty text. */
const char *kb_arena_clip(kb_arena *arena, const char *text, size_t characters);
/* The text of a buffer, which is disposed of, or NULL if it is empty. */
const char *kb_arena_take(kb_arena *arena, kb_buf *buf);

/* Take over a reference to `value`, and return it. NULL means that memory ran out. */
json_t *kb_arena_keep(kb_arena *arena, json_t *value);

kb_status kb_arena_check(const kb_arena *arena, kb_error *err);
void kb_arena_dispose(kb_arena *arena);

/* A list in an arena. Starts as {0}, and `items` stays NULL for a list that is absent, as opposed to empty. */
#define KB_ARRAY(type) \
	struct { \
		__typeof__(type) *items; \
		size_t count, capacity; \
	}

#define KB_EACH(item, array) \
	for (__typeof__(*(array).items) *(item) = (array).items; \
	     (item) != NULL && (item) < (array).items + (array).count; (item)++)

#define KB_PUSH(arena, array, ...) \
	do { \
		if (kb_arena_grow(arena, array, sizeof(__typeof__(*(array)->items)))) \
			(array)->items[(array)->count++] = (__VA_ARGS__); \
	} while (0)

/* Make room for one more item in a KB_ARRAY. */
bool kb_arena_grow(kb_arena *arena, void *array, size_t item_size);

typedef KB_ARRAY(const char *) kb_texts;

/* A JSON object whose keys are data, such as environment variables, in its order. */
typedef struct {
	const char *name, *value;
} kb_pair;
typedef KB_ARRAY(kb_pair) kb_pairs;

bool kb_texts_have(const kb_texts *texts, const char *text);
void kb_list_add_texts(kb_list *list, const kb_texts *texts);

const char *kb_pairs_find(const kb_pairs *pairs, const char *name); /* NULL if absent */
/* Add a pair, or replace the value of that name. Neither is copied, and a NULL value removes the pair. */
void kb_pairs_set(kb_pairs *pairs, kb_arena *arena, const char *name, const char *value);

#endif
