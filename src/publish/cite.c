/* Citations for a reference list, and the choice of format. */
#include "publish/cite.h"

#include "base/options.h"
#include "publish/escape.h"
#include "verify/bundle.h"

/* No "and" or comma in a part of a name may part it again. A name with no comma stays whole. */
static void put_bibtex_author(kb_buf *out, const char *author)
{
	const char *comma = strstr(author, ", ");
	kb_buf family = {0};

	kb_buf_add(&family, author, comma != NULL ? (size_t)(comma - author) : strlen(author));
	kb_put_bibtex_name(out, kb_buf_text(&family), true);
	if (comma != NULL) {
		kb_buf_puts(out, ", ");
		/* Left open if it can be, so that a style can abbreviate it. */
		kb_put_bibtex_name(out, comma + 2, strchr(comma + 1, ',') != NULL || strcasestr(comma, " and") != NULL);
	}
	kb_buf_dispose(&family);
}

static void start_entry(kb_buf *out, const kb_facts *facts, const char *type)
{
	char key[64];

	kb_buf_printf(out, "@%s{%s-%.12s,\n  author = {", type,
	              kb_text_slug(key, sizeof key, facts->bundle->info.name, ""),
	              facts->bundle->id + strlen("sha256:"));
	kb_facts_join(out, &facts->authors, " and ", SIZE_MAX, put_bibtex_author);
	kb_buf_printf(out, "%s},\n  title = {{", facts->authors.count == 0 ? "Anonymous" : "");
	kb_put_latex(out, facts->bundle->info.title);
	kb_buf_puts(out, "}},\n");
	if (facts->date[0] != '\0')
		kb_buf_printf(out, "  year = {%.4s},\n", facts->date);
	if (facts->doi.len > 0)
		kb_buf_printf(out, "  doi = {%s},\n", facts->doi.data);
	if (facts->address.len > 0)
		kb_buf_printf(out, "  url = {%s},\n", facts->url.len > 0 ? facts->url.data : facts->address.data);
}

static void end_entry(kb_buf *out, const kb_facts *facts)
{
	kb_buf_printf(out, "  note = {%s", facts->bundle->info.on_cpu ? "{CPU} timings; " : "");
	/* \path is url.sty's \url without a link. A document that lacks the package still compiles. */
	kb_buf_puts(out, "{{}\\providecommand\\path\\texttt" KB_LATEX_BREAK_DIGESTS);
	kb_facts_write_identifiers(out, facts, "\\path{", "}");
	kb_buf_puts(out, "}}\n}\n");
}

/* The classic styles print neither doi nor url. */
static void cite_bibtex(kb_buf *out, const kb_facts *facts)
{
	start_entry(out, facts, "misc");
	if (facts->address.len > 0)
		kb_buf_printf(out, "  howpublished = {\\url{%s}},\n", facts->address.data);
	end_entry(out, facts);
}

static void cite_biblatex(kb_buf *out, const kb_facts *facts)
{
	const char *license = kb_text_or(facts->bundle->license, "");
	kb_buf remote = {0};

	start_entry(out, facts, "software");
	if (facts->date[0] != '\0')
		kb_buf_printf(out, "  date = {%s},\n", facts->date);
	if (license[0] != '\0') {
		kb_buf_puts(out, "  license = {{");
		kb_put_latex(out, license);
		kb_buf_puts(out, "}},\n");
	}
	if (facts->commits.count > 0 && kb_url_put(&remote, facts->remotes.items[0]))
		kb_buf_printf(out, "  repository = {%s},\n", kb_buf_text(&remote));
	kb_buf_replace(&remote, ";", "%3B");
	if (facts->commits.count > 0)
		kb_buf_printf(out, "  swhid = {swh:1:rev:%s%s%s},\n", facts->commits.items[0],
		              remote.len > 0 ? ";origin=" : "", kb_buf_text(&remote));
	end_entry(out, facts);
	kb_buf_dispose(&remote);
}

static void cite_text(kb_buf *out, const kb_facts *facts)
{
	kb_facts_join(out, &facts->authors, "; ", SIZE_MAX, kb_text_put_safe);
	kb_buf_printf(out, "%s (%.4s). ", facts->authors.count == 0 ? "Anonymous" : "",
	              facts->date[0] != '\0' ? facts->date : "n.d.");
	kb_text_put_safe(out, facts->bundle->info.title);
	kb_buf_printf(out, " [%sbenchmark]. %s%s", facts->bundle->info.on_cpu ? "CPU " : "",
	              kb_buf_text(&facts->address), facts->address.len > 0 ? " " : "");
	kb_facts_write_identifiers(out, facts, "", "");
	kb_buf_puts(out, "\n");
}

static const struct {
	const char *name;
	void (*write)(kb_buf *out, const kb_facts *facts);
	bool needs_address; /* Zenodo gives one */
} formats[] = {{"bibtex", cite_bibtex, true}, {"biblatex", cite_biblatex, true}, {"text", cite_text, true},
               {"cff", kb_cite_cff, true},    {"zenodo", kb_cite_zenodo, false}, {"appendix", kb_cite_appendix, true}};

kb_status kb_bundle_cite(char **out, const kb_bundle *bundle, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_facts facts = {0};
	kb_buf text = {0};
	size_t i;
	kb_status rc;

	KB_TRY(KB_FORMAT_FIND(&i, formats, options.format, err));
	KB_TRY(kb_facts_gather(&facts, bundle, (kb_addresses){options.doi, options.url, options.kbundle_url}, err));
	facts.listener = kb_listener_of(&options);
	formats[i].write(&text, &facts);
	if (kb_latex_has_codes(kb_buf_text(&text)))
		kb_notify(facts.listener, KB_NOTICE_WARNING,
		          "pdflatex lacks some of these characters, and prints codes like [U+4E2D] for them; "
		          "XeLaTeX and LuaLaTeX set them if the font has them");
	if (facts.address.len == 0 && formats[i].needs_address)
		kb_notify(
		        facts.listener, KB_NOTICE_WARNING,
		        "an id is not an address: it checks a copy, but leads to none; deposit the file, and give --doi or --url");
done:
	kb_facts_dispose(&facts);
	return kb_text_hand_over(out, &text, rc, err);
}
