#include "model/pin.h"

#include "base/text.h"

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
        {0},
};

const kb_pin *kb_pins_find(const kb_pins *pins, const char *source)
{
	KB_EACH (pin, *pins)
		if (kb_text_starts(source, pin->name) && source[strlen(pin->name)] == '/')
			return pin;
	return NULL;
}
