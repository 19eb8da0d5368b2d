/* Checking a JSON object against a table, so that later code can read it without checks of its own. */
#ifndef KB_BASE_FIELDS_H
#define KB_BASE_FIELDS_H

#include "base/json.h"

typedef enum {
	KB_FIELD_ANY,
	KB_FIELD_TEXT,
	KB_FIELD_TEXTS, /* a list of strings */
	KB_FIELD_WHOLE,
	KB_FIELD_NUMBER,
	KB_FIELD_BOOLEAN,
	KB_FIELD_OBJECT,
	KB_FIELD_OBJECTS /* a list of objects */
} kb_field_type;

/* A table ends with a NULL key. */
typedef struct kb_field {
	const char *key;
	kb_field_type type;
	bool required;                 /* a required string or list is not empty either */
	const char *fallback;          /* JSON that stands in when the key is absent */
	double low, high;              /* the range of a number, inclusive */
	const char *choices;           /* the allowed strings, separated by ", " */
	const struct kb_field *fields; /* the table of an object; NULL takes it as it is */
} kb_field;

typedef enum {
	KB_UNKNOWN_REFUSE, /* in what people write, where it is a typing mistake */
	KB_UNKNOWN_IGNORE  /* in bundles, where it is a later version's addition */
} kb_unknown;

/* Make a new object of the table's keys in the table's order. Faults are KB_EINPUT and name the key. */
kb_status kb_fields_read(json_t **out, const json_t *in, const kb_field *fields, kb_unknown unknown, kb_error *err);

#endif
