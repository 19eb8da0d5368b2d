/* A hash table from text to a number, such as a place in a list. It also serves as a set. */
#ifndef KB_BASE_INDEX_H
#define KB_BASE_INDEX_H

#include "base/error.h"

#include <jansson.h>

/* Starts as {0}. */
typedef struct {
	json_t *table;
} kb_index;

static inline kb_status kb_index_set(kb_index *index, const char *key, size_t number, kb_error *err)
{
	if (index->table == NULL)
		index->table = json_object();
	return json_object_set_new_nocheck(index->table, key, json_integer((json_int_t)number)) == 0
	               ? KB_OK
	               : kb_fail_memory(err);
}

static inline bool kb_index_has(const kb_index *index, const char *key)
{
	return json_object_get(index->table, key) != NULL;
}

/* 0 for a key that is not there. */
static inline size_t kb_index_get(const kb_index *index, const char *key)
{
	return (size_t)json_integer_value(json_object_get(index->table, key));
}

static inline size_t kb_index_count(const kb_index *index)
{
	return json_object_size(index->table);
}

static inline void kb_index_dispose(kb_index *index)
{
	json_decref(index->table);
	index->table = NULL;
}

#endif
