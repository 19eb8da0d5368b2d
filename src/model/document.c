#include "model/document.h"

#include "archive/layout.h"
#include "base/error.h"
#include "base/text.h"
#include "model/paths.h"
#include "model/requirements.h"

const char *const kb_kind_names[] = {NULL, "run", "attestation", "collection", NULL};

kb_stated_estimate kb_estimate_state(kb_estimate estimate)
{
	return (kb_stated_estimate){kb_maybe_finite(estimate.value), kb_maybe_finite(estimate.low),
	                            kb_maybe_finite(estimate.high)};
}

kb_estimate kb_estimate_of(kb_stated_estimate stated)
{
	return (kb_estimate){kb_number_or_nan(stated.value), kb_number_or_nan(stated.low),
	                     kb_number_or_nan(stated.high)};
}

/* A spec may have any name and encoding, and in a collection no file has its name. */
static bool may_be_spec(const kb_buf *start)
{
	kb_buf ascii = {0};
	bool found;

	for (size_t i = 0; i < start->len; i++) {
		if (start->data[i] > ' ' && start->data[i] <= '~')
			kb_buf_add(&ascii, &start->data[i], 1);
		if (ascii.len > 0 && ascii.data[0] != '{')
			break;
	}
	found = strstr(kb_buf_text(&ascii), "\"sources\":") != NULL ||
	        strstr(kb_buf_text(&ascii), "\"matrix\":") != NULL;
	kb_buf_dispose(&ascii);
	return found;
}

static bool may_be_commands(const kb_buf *start)
{
	static const char opening[] = "cd " KB_SANDBOX_ROOT "/";

	return start->len >= strlen(opening) && memcmp(start->data, opening, strlen(opening)) == 0;
}

unsigned kb_bundle_want(const char *path, const kb_buf *start)
{
	if (start != NULL)
		return may_be_commands(start) || may_be_spec(start) ? KB_WANT_DATA : 0;
	if (kb_text_starts(path, KB_SOURCES) || kb_text_starts(path, KB_FILE_STORE))
		return KB_WANT_GIT_BLOB | KB_WANT_PEEK;
	if (kb_text_equal(path, KB_COMMANDS))
		return KB_WANT_PEEK;
	if (kb_text_starts(path, KB_METADATA_STORE))
		return KB_WANT_DATA | KB_WANT_GIT_BLOB;
	if (kb_text_starts(path, KB_GIT_OBJECTS) || kb_text_starts(path, KB_SUBJECT) ||
	    kb_text_equal(path, KB_PAYLOAD KB_DESCRIPTION) || kb_text_equal(path, KB_PAYLOAD KB_RECORD) ||
	    kb_text_equal(path, KB_PAYLOAD KB_SAMPLES))
		return KB_WANT_DATA;
	return 0;
}

kb_status kb_document_load(json_t **out, const kb_fileset *files, const char *folder, const char *name, kb_error *err)
{
	char path[PATH_MAX];
	const kb_file *file;
	kb_status rc;

	*out = NULL;
	KB_PASS(kb_path_join(path, folder, name, err));
	if ((file = kb_fileset_find(files, path)) == NULL)
		return kb_fail(err, KB_ECLAIM, "%s: is missing", path);
	rc = kb_error_blame(kb_json_parse(out, file->data, file->size, err), KB_ECLAIM, err);
	return kb_within(rc, err, "%s", path);
}

typedef struct {
	const char *kind;
	kb_texts requirements;
} version;

kb_status kb_document_check_version(const json_t *description, kb_arena *arena, kb_error *err)
{
	static const kb_field fields[] = {
	        KB_FIELD(version, kind, "kind", .required = true), KB_FIELD(version, requirements, "requires"), {0}};
	version found = {0};
	kb_kind kind = KB_KIND_RUN;

	KB_PASS(kb_fields_read(&found, description, fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err));
	while (kb_kind_names[kind] != NULL && !kb_text_equal(found.kind, kb_kind_names[kind]))
		kind++;
	if (kb_kind_names[kind] == NULL)
		return kb_fail(err, KB_EVERSION, "the kind \"%s\" is unknown to this kbundle; upgrade it", found.kind);
	KB_EACH (name, found.requirements)
		if (!kb_requirement_is_known(*name))
			return kb_fail(err, KB_EVERSION, "requires \"%s\", which this kbundle lacks; upgrade it",
			               *name);
	return KB_OK;
}
