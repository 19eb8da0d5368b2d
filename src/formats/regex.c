#include "formats/regex.h"

#include "base/error.h"
#include "base/text.h"

#include <utf8proc.h>

/* PCRE2 limits the work at each starting place alone, so kbundle looks at the clock after each few of them. */
enum { PATTERN_MAX = 4096, WINDOW = 256, MATCH_LIMIT = 1000000, HEAP_LIMIT_KIB = 65536, SECONDS_MAX = 30 };

kb_status kb_regex_compile(kb_regex *out, const char *pattern, uint32_t flags, kb_error *err)
{
	PCRE2_UCHAR why[200];
	PCRE2_SIZE offset;
	int code;

	if (strlen(pattern) > PATTERN_MAX)
		return kb_fail(err, KB_EINPUT, "is longer than the limit of %d bytes", PATTERN_MAX);
	flags |= PCRE2_UTF | PCRE2_MULTILINE | PCRE2_DUPNAMES | PCRE2_NEVER_BACKSLASH_C | PCRE2_USE_OFFSET_LIMIT;
	out->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, flags, &code, &offset, NULL);
	if (out->code == NULL) {
		pcre2_get_error_message(code, why, sizeof why);
		return kb_fail(err, KB_EINPUT, "%s, after \"%.*s\"", (const char *)why,
		               (int)(offset < 60 ? offset : 60), pattern + (offset < 60 ? 0 : offset - 60));
	}
	if ((out->match = pcre2_match_data_create_from_pattern(out->code, NULL)) == NULL ||
	    (out->context = pcre2_match_context_create(NULL)) == NULL)
		return kb_fail_memory(err);
	pcre2_set_match_limit(out->context, MATCH_LIMIT);
	pcre2_set_heap_limit(out->context, HEAP_LIMIT_KIB);
	out->deadline = clock() + (clock_t)SECONDS_MAX * CLOCKS_PER_SEC;
	return KB_OK;
}

static size_t next_character(const char *text, size_t len, size_t offset)
{
	while (offset < len && (text[offset] & 0xc0) == 0x80)
		offset++;
	return offset;
}

kb_status kb_regex_find(bool *found, kb_regex *regex, const char *text, size_t len, size_t offset, kb_error *err)
{
	int code = PCRE2_ERROR_NOMATCH;

	for (; code == PCRE2_ERROR_NOMATCH && offset <= len && clock() <= regex->deadline; offset += WINDOW + 1) {
		KB_PASS(kb_cancel_check(err));
		offset = next_character(text, len, offset);
		pcre2_set_offset_limit(regex->context, offset + WINDOW);
		code = pcre2_match(regex->code, (PCRE2_SPTR)text, len, offset, PCRE2_NO_UTF_CHECK, regex->match,
		                   regex->context);
	}
	if ((*found = code > 0)) {
		regex->start = pcre2_get_ovector_pointer(regex->match)[0];
		regex->end = pcre2_get_ovector_pointer(regex->match)[1];
	} else if (code != PCRE2_ERROR_NOMATCH || offset <= len) {
		return kb_fail(err, KB_ELIMIT,
		               "the pattern takes too long on this output; start it with fixed text, "
		               "and do not repeat a group that itself repeats");
	}
	return KB_OK;
}

/* An entry of the table is a group's number in two bytes, and then its name. */
static const unsigned char *name_entry(const kb_regex *regex, uint32_t index)
{
	uint32_t count, size;
	PCRE2_SPTR table;

	pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
	pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, (void *)&table);
	return index < count ? table + (size_t)index * size : NULL;
}

static size_t number_of(const unsigned char *entry)
{
	return (size_t)entry[0] << 8 | entry[1];
}

kb_texts kb_regex_names(const kb_regex *regex, kb_arena *arena)
{
	const unsigned char *entry;
	kb_texts names = {0};

	for (size_t number = 1; number < pcre2_get_ovector_count(regex->match); number++)
		for (uint32_t i = 0; (entry = name_entry(regex, i)) != NULL; i++)
			if (number_of(entry) == number && !kb_texts_have(&names, (const char *)entry + 2))
				KB_PUSH(arena, &names, kb_arena_copy(arena, (const char *)entry + 2));
	return names;
}

const char *kb_regex_group(size_t *end, const kb_regex *regex, const char *name, kb_arena *arena)
{
	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->match);
	const unsigned char *entry;
	PCRE2_UCHAR *copy;
	const char *text;
	PCRE2_SIZE len;

	if (pcre2_substring_get_byname(regex->match, (PCRE2_SPTR)name, &copy, &len) != 0)
		return NULL;
	text = kb_arena_copy(arena, (const char *)copy);
	pcre2_substring_free(copy);
	for (uint32_t i = 0; end != NULL && (entry = name_entry(regex, i)) != NULL; i++)
		if (kb_text_equal((const char *)entry + 2, name) && offsets[2 * number_of(entry)] != PCRE2_UNSET)
			*end = offsets[2 * number_of(entry) + 1];
	return text;
}

void kb_regex_dispose(kb_regex *regex)
{
	pcre2_match_context_free(regex->context);
	pcre2_match_data_free(regex->match);
	pcre2_code_free(regex->code);
	*regex = (kb_regex){0};
}

static size_t colour_length(const char *text)
{
	size_t len = kb_text_starts(text, "\033[") ? 2 + strspn(text + 2, "0123456789;") : 0;

	return len > 0 && (text[len] == 'm' || text[len] == 'K') ? len + 1 : 0;
}

kb_status kb_regex_prepare(kb_buf *out, const kb_buf *printed, kb_error *err)
{
	const char *at = kb_buf_text(printed), *end = at + printed->len;

	kb_buf_puts(out, "");
	while (at < end) {
		utf8proc_int32_t character;
		utf8proc_ssize_t len = utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &character);

		if (colour_length(at) > 0)
			len = (utf8proc_ssize_t)colour_length(at);
		else if (len <= 0 || character == 0)
			kb_buf_puts(out, "?");
		else if (character == '\r')
			kb_buf_puts(out, at[1] == '\n' ? "" : "\n");
		else if (utf8proc_category(character) == UTF8PROC_CATEGORY_ZS)
			kb_buf_puts(out, " ");
		else if (character != 0xfeff)
			kb_buf_add(out, at, (size_t)len);
		at += len > 0 ? len : 1;
	}
	return kb_buf_check(out, err);
}
