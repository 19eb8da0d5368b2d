/*
 * Reading a JSON object into a C struct and writing it back, both by one table of the struct's members:
 *
 *   static const kb_field fields[] = {KB_FIELD(kb_pin, name, "name", .required = true), {0}};
 *
 * The member's C type says what the JSON must be. A member that is zero is absent: a NULL string or list, an enum's
 * first value, an object with nothing in it. Where 0 or false is a value of its own, the member is a kb_maybe type.
 */
#ifndef KB_BASE_FIELDS_H
#define KB_BASE_FIELDS_H

#include "base/arena.h"

#include <float.h>

typedef struct {
	bool is_set, value;
} kb_maybe_bool;

typedef struct {
	bool is_set;
	int64_t value;
} kb_maybe_whole;

typedef struct {
	bool is_set;
	double value;
} kb_maybe_number;

/* NaN and the infinities are no value. */
kb_maybe_number kb_maybe_finite(double value);
double kb_number_or_nan(kb_maybe_number number);

typedef enum {
	KB_UNKNOWN_REFUSE, /* in what people write, where it is a typing mistake */
	KB_UNKNOWN_IGNORE  /* in bundles, where it is a later version's addition */
} kb_unknown;

typedef struct {
	kb_arena *arena;
	kb_unknown unknown;
} kb_reader;

/* For a member that no table describes. `write` gives NULL if memory ran out, and may be NULL if nothing writes it. */
typedef struct {
	kb_status (*read)(void *member, const json_t *value, kb_arena *arena, kb_error *err);
	json_t *(*write)(const void *member);
} kb_conversion;

typedef enum {
	KB_FIELD_END,
	KB_FIELD_TEXT,
	KB_FIELD_CHOICE,
	KB_FIELD_BOOL,
	KB_FIELD_WHOLE,
	KB_FIELD_NUMBER,
	KB_FIELD_MAYBE_BOOL,
	KB_FIELD_MAYBE_WHOLE,
	KB_FIELD_MAYBE_NUMBER,
	KB_FIELD_TEXTS,
	KB_FIELD_PAIRS,
	KB_FIELD_JSON,
	KB_FIELD_OBJECT,
	KB_FIELD_OBJECTS,
	KB_FIELD_CUSTOM,
	KB_FIELD_INLINE
} kb_field_type;

typedef struct kb_field {
	kb_field_type type;
	unsigned tag; /* for the table's owner */
	size_t offset, size, item_size;
	const char *key;            /* in a table that is only read, it may be a path such as "spec.timing" */
	bool required;              /* a required string or list is not empty either */
	bool lenient;               /* a value of another type is absent, or among pairs is taken as its JSON text */
	bool is_object;             /* a json_t member takes any value, unless this is set */
	const char *fallback;       /* JSON that stands in when the key is absent */
	double low, high;           /* the range of a number, inclusive */
	const char *const *choices; /* the strings of an enum or a text, from index 1 up to a NULL */
	const struct kb_field *fields;
	const kb_conversion *conversion;
} kb_field;

/* clang-format off */
#define KB_MEMBER(owner, member) (((owner *)NULL)->member)
#define KB_PLACE(owner, member) .offset = offsetof(owner, member), .size = sizeof(__typeof__(KB_MEMBER(owner, member)))

/* The key comes last, followed by `tag` or any of the members from `required` on. */
#define KB_FIELD(owner, member, ...) \
	{.type = _Generic(KB_MEMBER(owner, member), const char *: KB_FIELD_TEXT, unsigned: KB_FIELD_CHOICE, \
	                  bool: KB_FIELD_BOOL, int64_t: KB_FIELD_WHOLE, double: KB_FIELD_NUMBER, \
	                  kb_maybe_bool: KB_FIELD_MAYBE_BOOL, kb_maybe_whole: KB_FIELD_MAYBE_WHOLE, \
	                  kb_maybe_number: KB_FIELD_MAYBE_NUMBER, kb_texts: KB_FIELD_TEXTS, kb_pairs: KB_FIELD_PAIRS, \
	                  json_t *: KB_FIELD_JSON), \
	 KB_PLACE(owner, member), .key = __VA_ARGS__}
#define KB_OBJECT(owner, member, table, ...) \
	{.type = KB_FIELD_OBJECT, KB_PLACE(owner, member), .fields = (table), .key = __VA_ARGS__}
#define KB_OBJECTS(owner, member, table, ...) \
	{.type = KB_FIELD_OBJECTS, KB_PLACE(owner, member), .item_size = sizeof *KB_MEMBER(owner, member).items, \
	 .fields = (table), .key = __VA_ARGS__}
#define KB_CUSTOM(owner, member, how, ...) \
	{.type = KB_FIELD_CUSTOM, KB_PLACE(owner, member), .conversion = &(how), .key = __VA_ARGS__}
/* Another table's keys among this one's: those of a member, or more of the same struct's. */
#define KB_INLINE(owner, member, table) {.type = KB_FIELD_INLINE, KB_PLACE(owner, member), .fields = (table)}
#define KB_ALSO(table) {.type = KB_FIELD_INLINE, .fields = (table)}
/* An object whose keys fill more members of the same struct. */
#define KB_SECTION(table, ...) {.type = KB_FIELD_OBJECT, .fields = (table), .key = __VA_ARGS__}
/* clang-format on */

#define KB_ANY_NUMBER .low = -DBL_MAX, .high = DBL_MAX

/* Set the members that `in` or a fallback gives. Faults are KB_EINPUT and name the key. */
kb_status kb_fields_read(void *out, const json_t *in, const kb_field *fields, kb_reader reader, kb_error *err);

/* A new object, in the table's order. NULL if memory ran out. */
json_t *kb_fields_write(const void *in, const kb_field *fields);

/* Whether the two structs would be written alike. */
bool kb_fields_equal(const void *a, const void *b, const kb_field *fields);

/* For one member of the struct `owner`. The value is NULL if memory ran out, and JSON's null if it is absent. */
json_t *kb_field_write(const void *owner, const kb_field *field);
bool kb_field_equal(const void *a, const void *b, const kb_field *field);
bool kb_field_is_set(const void *owner, const kb_field *field);
void kb_field_clear(void *owner, const kb_field *field);
const kb_field *kb_field_find(const kb_field *fields, const char *key); /* NULL if there is none */

#endif
