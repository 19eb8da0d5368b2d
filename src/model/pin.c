#include "model/pin.h"

#include "base/text.h"

#include <stdio.h>

const kb_field kb_listed_file_fields[] = {
        KB_FIELD(kb_listed_file, path, "path", .required = true),
        KB_FIELD(kb_listed_file, sha256, "sha256", .required = true),
        {0},
};

const kb_field kb_pin_fields[] = {
        KB_FIELD(kb_pin, name, "name", .required = true),
        KB_FIELD(kb_pin, algorithm, "algorithm", .required = true),
        KB_FIELD(kb_pin, commit, "commit"),
        KB_FIELD(kb_pin, url, "url"),
        KB_FIELD(kb_pin, unproven, "unproven", .fallback = "[]"),
        KB_OBJECTS(kb_pin, references, kb_listed_file_fields, "references"),
        KB_FIELD(kb_pin, links, "links", .lenient = true),
        KB_FIELD(kb_pin, lfs, "lfs"),
        KB_FIELD(kb_pin, spellings, "spellings"),
        {0},
};

const kb_pin *kb_pins_find(const kb_pins *pins, const char *source)
{
	KB_EACH (pin, *pins)
		if (kb_text_starts(source, pin->name) && source[strlen(pin->name)] == '/')
			return pin;
	return NULL;
}

const char *kb_pins_spell(char out[PATH_MAX], const kb_pins *pins, const char *source)
{
	const kb_pin *pin = kb_pins_find(pins, source);
	const char *spelled = pin != NULL ? kb_pairs_find(&pin->spellings, source + strlen(pin->name) + 1) : NULL;

	if (spelled == NULL)
		return source;
	snprintf(out, PATH_MAX, "%s/%s", pin->name, spelled);
	return out;
}
