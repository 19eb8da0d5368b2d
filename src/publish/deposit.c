/* Metadata for archives: CITATION.cff 1.2.0, and Zenodo's JSON. */
#include "publish/cite.h"
#include "publish/escape.h"
#include "verify/bundle.h"

#include <strings.h>

/* Both take only a licence that they know, by its SPDX name. NULL for any other. */
static const char *known_license(const kb_facts *facts)
{
	static const char *const names[] = {"MIT",
	                                    "MIT-0",
	                                    "Apache-2.0",
	                                    "BSD-2-Clause",
	                                    "BSD-3-Clause",
	                                    "0BSD",
	                                    "ISC",
	                                    "BSL-1.0",
	                                    "MPL-2.0",
	                                    "EPL-2.0",
	                                    "Zlib",
	                                    "Unlicense",
	                                    "NCSA",
	                                    "GPL-2.0-only",
	                                    "GPL-2.0-or-later",
	                                    "GPL-3.0-only",
	                                    "GPL-3.0-or-later",
	                                    "LGPL-2.1-only",
	                                    "LGPL-2.1-or-later",
	                                    "LGPL-3.0-only",
	                                    "LGPL-3.0-or-later",
	                                    "AGPL-3.0-only",
	                                    "AGPL-3.0-or-later",
	                                    "CC0-1.0",
	                                    "CC-BY-4.0",
	                                    "CC-BY-SA-4.0",
	                                    "CC-BY-NC-4.0"};

	for (size_t i = 0; i < KB_COUNT(names); i++)
		if (strcasecmp(names[i], kb_text_or(facts->bundle->license, "")) == 0)
			return names[i];
	return NULL;
}

static void write_description(kb_buf *out, const kb_facts *facts)
{
	const char *license = kb_text_or(facts->bundle->license, "");

	kb_facts_write_abstract(out, facts);
	if (license[0] != '\0' && known_license(facts) == NULL)
		kb_buf_printf(out, " Licence: %s.", license);
}

/* `value` is stolen. */
static void put_line(kb_buf *out, const char *key, json_t *value)
{
	kb_buf_puts(out, key);
	kb_put_json(out, value, KB_JSON_CANONICAL);
	kb_buf_puts(out, "\n");
	json_decref(value);
}

static void put_authors(kb_buf *out, const kb_facts *facts)
{
	kb_list seen = {0};

	kb_buf_puts(out, "authors:\n");
	for (size_t i = 0; i < facts->authors.count; i++) {
		const char *author = facts->authors.items[i], *comma = strstr(author, ", ");

		if (author[0] == '\0' || kb_list_has(&seen, author))
			continue;
		kb_list_add(&seen, author);
		if (comma != NULL && comma > author && comma[2] != '\0') {
			put_line(out, "  - family-names: ", json_stringn(author, (size_t)(comma - author)));
			put_line(out, "    given-names: ", json_string(comma + 2));
		} else {
			put_line(out, "  - name: ", json_string(author));
		}
	}
	if (seen.count == 0)
		kb_buf_puts(out, "  - name: \"Anonymous\"\n");
	kb_list_dispose(&seen);
}

void kb_cite_cff(kb_buf *out, const kb_facts *facts)
{
	kb_buf abstract = {0}, remote = {0};

	write_description(&abstract, facts);
	kb_buf_puts(
	        out,
	        "cff-version: 1.2.0\nmessage: \"If you use these results, please cite them with their kbundle id.\"\ntype: dataset\n");
	put_line(out, "title: ", json_string(facts->bundle->info.title));
	put_line(out, "abstract: ", json_string(kb_buf_text(&abstract)));
	put_authors(out, facts);
	if (facts->date[0] != '\0')
		put_line(out, "date-released: ", json_string(facts->date));
	if (known_license(facts) != NULL)
		put_line(out, "license: ", json_string(known_license(facts)));
	if (facts->doi.len > 0)
		put_line(out, "doi: ", json_string(facts->doi.data));
	if (facts->url.len > 0)
		put_line(out, "url: ", json_string(facts->url.data));
	if (facts->commits.count > 0)
		put_line(out, "commit: ", json_string(facts->commits.items[0]));
	if (facts->commits.count > 0 && kb_url_put(&remote, facts->remotes.items[0]))
		put_line(out, "repository-code: ", json_string(kb_buf_text(&remote)));
	kb_buf_printf(out, "identifiers:\n  - type: other\n    value: \"%s\"\n    description: \"kbundle id\"\n",
	              facts->bundle->id);
	for (size_t i = 0; i < facts->commits.count; i++)
		kb_buf_printf(out, "  - type: swh\n    value: \"swh:1:rev:%s\"\n", facts->commits.items[i]);
	kb_buf_dispose(&abstract);
	kb_buf_dispose(&remote);
}

static void write_html_description(kb_buf *out, const kb_facts *facts)
{
	const kb_bundle *bundle = facts->bundle;
	kb_buf plain = {0};

	write_description(&plain, facts);
	kb_buf_puts(out, "<p>");
	kb_put_html(out, kb_buf_text(&plain));
	kb_buf_puts(out, "</p>");
	for (size_t i = 0; i < bundle->info.claims; i++) {
		kb_buf_puts(out, "<p>");
		kb_put_html(out, bundle->claims[i].label);
		kb_buf_puts(out, ": ");
		kb_put_html(out, bundle->claims[i].statement);
		kb_buf_puts(out, ".</p>");
	}
	kb_buf_puts(out, "<p>");
	kb_facts_write_identifiers(out, facts, "<code>", "</code>");
	kb_buf_printf(out, ".</p><p>Check it with <code>kbundle verify FILE --id %s</code>.</p>", bundle->id);
	kb_buf_dispose(&plain);
}

void kb_cite_zenodo(kb_buf *out, const kb_facts *facts)
{
	const char *license = known_license(facts);
	json_t *creators = json_array(), *metadata;
	kb_buf description = {0};
	char lower[32];

	kb_text_slug(lower, sizeof lower, license != NULL ? license : "notspecified", ".");
	if (license == NULL)
		kb_notify(facts->listener, KB_NOTICE_WARNING,
		          "the bundle names no licence that Zenodo knows; choose one there");
	if (facts->date[0] == '\0')
		kb_notify(facts->listener, KB_NOTICE_WARNING,
		          "the bundle has no date; Zenodo takes that of the upload");
	for (size_t i = 0; i < facts->authors.count || i == 0; i++)
		json_array_append_new(
		        creators,
		        json_pack("{ss}", "name", facts->authors.count > 0 ? facts->authors.items[i] : "Anonymous"));
	write_html_description(&description, facts);
	/* Zenodo refuses to be given a DOI of its own. */
	metadata = json_pack(
	        "{ss ss so ss ss* ss ss ss* s[ss]}", "upload_type", "dataset", "title", facts->bundle->info.title,
	        "creators", creators, "description", kb_buf_text(&description), "publication_date",
	        facts->date[0] != '\0' ? facts->date : NULL, "access_right", "open", "license", lower, "doi",
	        facts->doi.len > 0 && !kb_text_starts(facts->doi.data, "10.5281/") ? facts->doi.data : NULL, "keywords",
	        "benchmark", "kbundle");
	kb_put_json(out, metadata, KB_JSON_AS_BUILT);
	json_decref(metadata);
	kb_buf_dispose(&description);
}
