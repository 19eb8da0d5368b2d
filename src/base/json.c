#include "base/json.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <math.h>

/* A parsed value takes some 40 bytes and an object 230, however short their text. */
enum { DEPTH_MAX = 128, VALUES_MAX = 5000000, CONTAINERS_MAX = 1000000 };

typedef struct {
	bool in_string, escaped;
	long depth, values, containers;
} gauge;

/* False past a limit. */
static inline bool gauge_add(gauge *self, char c)
{
	if (self->in_string) {
		self->in_string = c != '"' || self->escaped;
		self->escaped = c == '\\' && !self->escaped;
		return true;
	}
	self->in_string = c == '"';
	self->values += c == ',';
	self->containers += c == '[' || c == '{';
	self->depth += (c == '[' || c == '{') - (c == ']' || c == '}');
	return self->depth <= DEPTH_MAX && self->values < VALUES_MAX && self->containers <= CONTAINERS_MAX;
}

static kb_status over_limit(kb_error *err)
{
	return kb_fail(err, KB_ELIMIT, "is over a limit for JSON: %d levels, %d values, or %d lists and objects",
	               DEPTH_MAX, VALUES_MAX, CONTAINERS_MAX);
}

/* jansson does not always say so. */
static bool lacked_memory(const json_error_t *why)
{
	return errno == ENOMEM || why->text[0] == '\0' || json_error_code(why) == json_error_out_of_memory;
}

kb_status kb_json_parse(json_t **out, const char *text, size_t len, kb_error *err)
{
	gauge size = {0};
	json_error_t why;

	*out = NULL;
	for (size_t i = 0; i < len; i++)
		if (!gauge_add(&size, text[i]))
			return over_limit(err);
	errno = 0;
	if ((*out = json_loadb(text, len, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &why)) != NULL)
		return KB_OK;
	return lacked_memory(&why) ? kb_fail_memory(err)
	                           : kb_fail(err, KB_EINPUT, "line %d: not valid JSON: %s", why.line, why.text);
}

/* Feeds jansson one byte at a time, mending what can be mended without guessing. */
typedef struct {
	const char *text;
	size_t at, len;
	size_t quote_end; /* where a long integer ends, or 0 */
	bool exact, is_over;
	gauge size;
} reader;

/* The length of an integer at `text` that jansson cannot hold, or 0. */
static size_t long_integer(const char *text)
{
	size_t len = strspn(text, "0123456789");

	if (text[len] == '.' || text[len] == 'e' || text[len] == 'E')
		return 0;
	return len > 19 || (len == 19 && strncmp(text, "9223372036854775807", len) > 0) ? len : 0;
}

static size_t next_byte(void *buffer, size_t size, void *context)
{
	reader *in = context;
	const char *here = in->text + in->at;
	char *out = buffer;

	(void)size;
	if (in->quote_end != 0 && in->at == in->quote_end) {
		in->quote_end = 0;
		*out = '"';
		return 1;
	}
	if (in->at >= in->len)
		return 0;
	if (!in->size.in_string && kb_text_starts(here, "\xc2\xa0")) {
		/* Text copied from a page is indented with no-break spaces. */
		in->at += 2;
		*out = ' ';
		return 1;
	}
	if (in->exact && !in->size.in_string && in->quote_end == 0 && in->at > 0 &&
	    strchr(": \t\n", here[-1]) != NULL && long_integer(here) > 0) {
		in->quote_end = in->at + long_integer(here);
		*out = '"';
		return 1;
	}
	if ((in->is_over = !gauge_add(&in->size, *here)))
		return 0;
	in->at++;
	*out = *here;
	return 1;
}

static const char *advice(const json_error_t *why)
{
	if (strstr(why->text, "near '/'") != NULL || strstr(why->text, "near '#'") != NULL)
		return "; JSON has no comments";
	if (strstr(why->text, "near '\xe2\x80") != NULL || strstr(why->text, "near '''") != NULL)
		return "; JSON needs straight double quotes";
	if (strstr(why->text, "expected near '}'") != NULL || strstr(why->text, "token near ']'") != NULL)
		return "; look for a comma after the last item";
	if (strstr(why->text, "near '`'") != NULL)
		return "; remove the lines of backticks around it";
	if (json_error_code(why) == json_error_premature_end_of_input)
		return "; the text is cut short";
	return "";
}

kb_status kb_json_parse_next(json_t **out, size_t *offset, const char *text, size_t len, bool exact, kb_error *err)
{
	size_t flags = JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK | (exact ? 0 : JSON_DECODE_INT_AS_REAL);
	reader in = {.text = text, .at = *offset, .len = len, .exact = exact};
	json_error_t why;

	*out = json_load_callback(next_byte, &in, flags, &why);
	*offset = in.at;
	if (*out != NULL)
		return KB_OK;
	if (in.is_over)
		return over_limit(err);
	return kb_fail(err, KB_EINPUT, "line %zu: not valid JSON: %s%s", kb_text_line(text, in.at - (in.at > 0)),
	               json_error_code(&why) == json_error_null_character ? "text may not hold \\u0000" : why.text,
	               advice(&why));
}

kb_status kb_json_parse_saved(json_t **out, const kb_buf *text, const char *noun, kb_error *err)
{
	size_t end = 0;

	KB_PASS(kb_json_parse_next(out, &end, text->data, text->len, true, err));
	/* Some Windows tools end a file with Ctrl-Z. */
	end += strspn(text->data + end, " \t\n\x1a");
	if (end == text->len)
		return KB_OK;
	json_decref(*out);
	*out = NULL;
	return kb_fail(err, KB_EINPUT, "line %zu: there is text after the %s; remove it", kb_text_line(text->data, end),
	               noun);
}

json_t *kb_json_at(const json_t *root, const char *path)
{
	for (;;) {
		size_t len = strcspn(path, ".");
		char key[64];
		json_t *next;

		if (len >= sizeof key)
			return NULL;
		memcpy(key, path, len);
		key[len] = '\0';
		next = json_object_get(root, key);
		if (next == NULL || path[len] == '\0')
			return next;
		root = next;
		path += len + 1;
	}
}

const char *kb_json_text(const json_t *root, const char *path)
{
	const char *text = json_string_value(kb_json_at(root, path));

	return text != NULL ? text : "";
}

const char *kb_json_text_or(const json_t *root, const char *path, const char *other)
{
	return kb_json_text(root, kb_json_is(root, path, "") ? other : path);
}

double kb_json_number(const json_t *root, const char *path)
{
	const json_t *value = kb_json_at(root, path);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

bool kb_json_is(const json_t *root, const char *path, const char *text)
{
	return kb_text_equal(kb_json_text(root, path), text);
}

const char *kb_json_item(const json_t *array, size_t index)
{
	const char *text = json_string_value(json_array_get(array, index));

	return text != NULL ? text : "";
}

bool kb_json_is_whole(const json_t *value, double low, double high)
{
	double number = json_number_value(value);

	return json_is_number(value) && number == floor(number) && number >= low && number <= high;
}

bool kb_json_equal(const json_t *a, const json_t *b)
{
	const char *key;
	json_t *value;
	size_t i;

	if (json_is_number(a) && json_is_number(b))
		return json_number_value(a) == json_number_value(b);
	if (json_is_array(a) && json_is_array(b)) {
		json_array_foreach (a, i, value)
			if (!kb_json_equal(value, json_array_get(b, i)))
				return false;
		return json_array_size(a) == json_array_size(b);
	}
	if (json_is_object(a) && json_is_object(b)) {
		json_object_foreach ((json_t *)a, key, value)
			if (!kb_json_equal(value, json_object_get(b, key)))
				return false;
		return json_object_size(a) == json_object_size(b);
	}
	return a == b || json_equal(a, b);
}

json_t *kb_json_clipped(const char *text, size_t characters)
{
	char safe[4096];

	if (kb_text_is_empty(text))
		return NULL;
	kb_escape(safe, sizeof safe, text);
	return json_stringn(safe, kb_text_prefix(safe, characters));
}

json_t *kb_json_finite(double value)
{
	return isfinite(value) ? json_real(value) : NULL;
}

kb_status kb_json_set(json_t *object, const char *key, json_t *value, kb_error *err)
{
	return json_object_set_new(object, key, value) == 0 ? KB_OK : kb_fail_memory(err);
}

kb_status kb_json_append(json_t *array, json_t *value, kb_error *err)
{
	return json_array_append_new(array, value) == 0 ? KB_OK : kb_fail_memory(err);
}

json_t *kb_json_unless(bool failed, json_t *value)
{
	if (failed)
		json_decref(value);
	return failed ? NULL : value;
}
