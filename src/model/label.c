#include "model/label.h"

#include "base/text.h"

#include <stdlib.h>

#define DIGITS "0123456789"

static const kb_field reported_fields[] = {
        KB_FIELD(kb_case_label, implementation, "implementation"),
        KB_FIELD(kb_case_label, axes, "axes"),
        {0},
};

const kb_field kb_case_label_fields[] = {
        KB_FIELD(kb_case_label, name, "case"),
        KB_SECTION(reported_fields, "reported"),
        {0},
};

const char *kb_case_label_text(const kb_case_label *label, kb_arena *arena)
{
	kb_list axes = {0};
	kb_buf text = {0};

	kb_buf_puts(&text, kb_text_or(label->name, kb_text_or(label->implementation, "")));
	KB_EACH (axis, label->axes)
		kb_list_printf(&axes, "%s %s", axis->name, axis->value);
	kb_list_sort(&axes);
	for (size_t i = 0; i < axes.count; i++)
		kb_buf_printf(&text, "%s%s", text.len > 0 ? ", " : "", axes.items[i]);
	text.failed |= axes.failed;
	kb_list_dispose(&axes);
	return kb_text_or(kb_arena_take(arena, &text), "");
}

bool kb_axis_value_parse(int64_t *out, const char *text)
{
	const char *digits = text + (text[0] == '-');
	size_t len = strspn(digits, DIGITS);
	const char *rest = digits + len;

	*out = strtoll(text, NULL, 10);
	/* A JSON number keeps fifteen digits. */
	return len > 0 && len <= 15 && (rest[0] == '\0' || (rest[0] == '.' && rest[1 + strspn(rest + 1, "0")] == '\0'));
}
