#include "web/bridge.h"

#include "cli/cli.h"
#include "publish/escape.h"
#include "publish/facts.h"
#include "verify/bundle.h"

#include <stdlib.h>

#define SHOWN_BYTES_MAX (2 * KB_MIB)

static kb_bundle *opened;

static const char *answer(json_t *object)
{
	static char *last;

	free(last);
	last = json_dumps(object, JSON_COMPACT);
	json_decref(object);
	return last != NULL ? last : "{\"error\": \"out of memory\"}";
}

static const char *answer_or_error(json_t *object, kb_status rc, const kb_error *err)
{
	if (rc == KB_OK)
		return answer(object);
	json_decref(object);
	return answer(json_pack("{ss}", "error", err->message));
}

static void add_remark(const char *label, const char *text, void *list)
{
	json_array_append_new(list, json_pack("{ss ss}", "name", label, "detail", text));
}

/* The bundle's own id would vouch for any bundle, so it is filled in only once something else has. */
static json_t *rerun_lines(void)
{
	const char *id = opened->vouched ? opened->id : "CITED_ID";
	char name[PATH_MAX];
	kb_buf file = {0}, lines = {0};
	json_t *text = NULL;
	kb_facts facts;
	kb_error err;

	kb_buf_puts(&file, opened->path[0] == '-' ? "./" : "");
	kb_text_put_quoted(&file, kb_escape(name, sizeof name, opened->path));
	kb_buf_printf(&lines, "kbundle doctor %s\n", kb_buf_text(&file));
	if (opened->info.has_code)
		kb_buf_printf(&lines, "kbundle rebuild %s --id %s\n", kb_buf_text(&file), id);
	kb_buf_printf(&lines, "kbundle rerun %s --id %s -o review\n", kb_buf_text(&file), id);
	kb_buf_printf(&lines, "kbundle report %s review --id %s -o review.html\n", kb_buf_text(&file), id);
	if (kb_facts_gather(&facts, opened, (kb_addresses){0}, &err) == KB_OK && facts.runnable > 0)
		text = json_string(kb_buf_text(&lines));
	kb_facts_dispose(&facts);
	kb_buf_dispose(&lines);
	kb_buf_dispose(&file);
	return text;
}

static json_t *run_names(void)
{
	json_t *names = json_array();
	size_t count;
	const kb_bundle *runs = kb_bundle_runs(&count, opened);
	char name[1024];

	for (size_t i = 0; i < count; i++)
		json_array_append_new(names, json_string(kb_escape(name, sizeof name, runs[i].info.name)));
	return names;
}

const char *web_verify(const char *path, const char *id, const char *key)
{
	json_t *remarks = json_array();
	kb_pubkey *public = NULL;
	kb_audit audit = {0};
	kb_error err;
	kb_status rc = key != NULL ? kb_pubkey_parse(&public, key, &err) : KB_OK;
	kb_trust trust = {.id = id, .key = public};
	int status;

	kb_bundle_free(opened);
	opened = NULL;
	if (kb_within(rc, &err, "the key") == KB_OK && (rc = kb_trust_check(&trust, &err)) == KB_OK)
		rc = kb_bundle_open(&opened, &audit, path, &trust, &err);
	kb_pubkey_free(public);
	status = rc != KB_OK ? cli_status_of(&err) : audit.vouched ? EXIT_OK : EXIT_UNVOUCHED;
	if (audit.note[0] != '\0')
		add_remark("note", audit.note, remarks);
	cli_audit_remarks(opened, add_remark, remarks);
	return answer(json_pack("{si ss ss ss* so so so* so*}", "exit", status, "verdict", cli_audit_verdict(status),
	                        "id", audit.id, "error", rc != KB_OK ? err.message : NULL, "checks",
	                        cli_checks_json(&audit), "remarks", remarks, "runs",
	                        opened != NULL ? run_names() : NULL, "rerun", opened != NULL ? rerun_lines() : NULL));
}

const char *web_report(void)
{
	const kb_options options = KB_OPTIONS_INIT;
	kb_catalog *catalog = NULL;
	json_t *object = NULL;
	char *page = NULL;
	kb_error err;
	kb_status rc;

	KB_TRY(kb_catalog_open(&catalog, (const kb_bundle *const *)&opened, 1, &options, &err));
	KB_TRY(kb_catalog_report(&page, catalog, &err));
	object = json_pack("{ss}", "text", page);
done:
	free(page);
	kb_catalog_free(catalog);
	return answer_or_error(object, rc, &err);
}

static const kb_bundle *run_at(size_t index)
{
	const kb_bundle *member = kb_bundle_member(opened, index);

	return member != NULL ? member : opened;
}

const char *web_files(size_t run)
{
	json_t *list = json_array();
	kb_fileset files = {0};
	kb_error err;
	kb_status rc = kb_bundle_files(&files, run_at(run), &err);
	char name[PATH_MAX];

	for (const kb_file *file = files.files; file < files.files + files.count; file++)
		json_array_append_new(list, json_pack("{ss ss sI}", "path", file->path, "name",
		                                      kb_escape(name, sizeof name, file->path), "size",
		                                      (json_int_t)file->size));
	kb_fileset_dispose(&files);
	return answer_or_error(json_pack("{so}", "files", list), rc, &err);
}

static kb_status read_text(kb_buf *out, kb_file *file, const kb_bundle *run, kb_error *err)
{
	char pool[PATH_MAX];
	kb_buf bytes = {0};
	kb_status rc;

	if (file->size > SHOWN_BYTES_MAX)
		return kb_fail(err, KB_ELIMIT,
		               "This file is over %zu MiB, so it is not shown. kbundle unpack gives it.",
		               SHOWN_BYTES_MAX / KB_MIB);
	KB_PASS(kb_scratch_make(pool, err));
	KB_TRY(kb_bundle_fetch_small(file, 1, SHOWN_BYTES_MAX, run, pool, err));
	KB_TRY(kb_file_send(file, kb_sink_buf(&bytes), err));
	if (strlen(kb_buf_text(&bytes)) != bytes.len)
		KB_TRY(kb_fail(err, KB_EINPUT, "This file is binary, so it is not shown. kbundle unpack gives it."));
	kb_put_lines(out, kb_buf_text(&bytes), kb_text_put_safe);
	rc = kb_buf_check(out, err);
done:
	kb_buf_dispose(&bytes);
	kb_folder_remove(pool);
	return rc;
}

const char *web_file(size_t run, const char *path)
{
	kb_fileset files = {0};
	json_t *object = NULL;
	kb_buf text = {0};
	kb_file *file;
	kb_error err;
	kb_status rc;

	KB_TRY(kb_bundle_files(&files, run_at(run), &err));
	if ((file = kb_fileset_find(&files, path)) == NULL)
		KB_TRY(kb_fail(&err, KB_EINPUT, "%s: is not in the bundle", path));
	KB_TRY(read_text(&text, file, run_at(run), &err));
	object = json_pack("{ss}", "text", kb_buf_text(&text));
done:
	kb_buf_dispose(&text);
	kb_fileset_dispose(&files);
	return answer_or_error(object, rc, &err);
}
