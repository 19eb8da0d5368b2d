#include "publish/facts.h"

#include "verify/bundle.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

static void add_new(kb_list *list, const char *text)
{
	if (text[0] != '\0' && !kb_list_has(list, text))
		kb_list_add(list, text);
}

static void add_labelled(kb_list *list, const char *label, const char *value)
{
	char text[512];

	snprintf(text, sizeof text, "%s%s", label, kb_text_or(value, ""));
	if (!kb_text_is_empty(value))
		add_new(list, text);
}

static void gather_run(kb_facts *self, const kb_bundle *run)
{
	const kb_result *result = &run->result;
	const char *observed = result->record.observed_at;
	char margin[32];

	add_labelled(&self->devices, run->info.on_cpu ? "the CPU " : "", run->info.device);
	add_labelled(&self->software, "", result->software.operating_system);
	add_labelled(&self->software, "NVIDIA driver ", result->software.driver);
	add_labelled(&self->software, "CUDA Toolkit ", result->software.cuda_toolkit);
	add_labelled(&self->software, "", result->software.compiler);
	add_labelled(&self->software, "Python ", result->software.python);
	add_labelled(&self->software, "PyTorch ", result->software.pytorch);
	add_labelled(&self->software, "Triton ", result->software.triton);
	add_labelled(&self->software, "container image ", result->software.image);
	add_new(&self->workloads, run->identity.workload);
	add_new(&self->passes, kb_text_or(run->info.pass, ""));
	add_new(&self->implementations, run->identity.implementation);
	kb_format(margin, sizeof margin, "%g%%", 100 * result->plan.protocol.margin);
	add_new(&self->margins, margin);
	add_new(&self->overrides, run->info.overrides);
	KB_EACH (pin, result->plan.pins)
		if (kb_text_is_hex(kb_text_or(pin->commit, ""), KB_SHA1_HEX) &&
		    !kb_list_has(&self->commits, pin->commit)) {
			kb_list_add(&self->commits, pin->commit);
			kb_list_add(&self->remotes, kb_text_or(pin->url, ""));
		}
	if (strcmp(observed, KB_RECORD_NO_DATE) != 0 && strspn(observed, "0123456789-") == strlen("2026-12-25") &&
	    strcmp(observed, self->date) > 0)
		snprintf(self->date, sizeof self->date, "%.10s", observed);
	self->seconds += kb_number_or_nan(result->build_s) + kb_number_or_nan(result->run_s);
	self->runnable += result->plan.recipe.runner != NULL;
}

static void put_encoded(kb_buf *out, const char *text, const char *keep)
{
	for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++)
		kb_buf_printf(out, *at < 0x80 && (isalnum(*at) || strchr(keep, *at) != NULL) ? "%c" : "%%%02X", *at);
}

bool kb_url_put(kb_buf *out, const char *url)
{
	const char *host = kb_text_starts(url, "https://") ? url + 8 : kb_text_starts(url, "http://") ? url + 7 : "";

	if (!isalnum((unsigned char)*host))
		return false;
	put_encoded(out, url, "-._~:/?#@!$&'()*+,;=%");
	return true;
}

/* As it is pasted: bare, after "doi:", or as a link. */
static kb_status take_doi(kb_facts *self, const char *given, kb_error *err)
{
	const char *link = strcasestr(given, "doi.org/");
	const char *doi = link != NULL                         ? link + strlen("doi.org/")
	                  : strncasecmp(given, "doi:", 4) == 0 ? given + 4
	                                                       : given;
	const char *slash;

	doi += strspn(doi, " ");
	slash = doi + strspn(doi, "0123456789.");
	if (!kb_text_starts(doi, "10.") || slash - doi < 7 || *slash != '/' || slash[1] == '\0' ||
	    slash[strspn(slash, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._;:()/")] != '\0')
		return kb_fail(err, KB_EINPUT, "--doi %s: expected a DOI such as 10.5281/zenodo.1234567", given);
	kb_buf_puts(&self->doi, doi);
	kb_buf_printf(&self->address, "https://doi.org/%s", doi);
	return KB_OK;
}

static kb_status take_url(kb_buf *out, const char *option, const char *url, kb_error *err)
{
	if (url != NULL && !kb_url_put(out, url))
		return kb_fail(err, KB_EINPUT, "%s %s: expected an address that starts with https://", option, url);
	return kb_buf_check(out, err);
}

kb_status kb_facts_gather(kb_facts *out, const kb_bundle *bundle, kb_addresses given, kb_error *err)
{
	size_t count;
	const kb_bundle *runs = kb_bundle_runs(&count, bundle);

	*out = (kb_facts){.bundle = bundle};
	kb_list_add_texts(&out->authors, &bundle->authors);
	for (size_t i = 0; i < count; i++)
		if (!kb_bundle_is_collection(bundle) || !kb_member_attests_another(&runs[i]))
			gather_run(out, &runs[i]);
	for (size_t i = 0; i < bundle->files.count; i++)
		out->bytes += (double)bundle->files.files[i].size;
	if (given.doi != NULL)
		KB_PASS(take_doi(out, given.doi, err));
	KB_PASS(take_url(&out->url, "--url", given.url, err));
	KB_PASS(take_url(&out->kbundle_url, "--kbundle-url", given.kbundle_url, err));
	if (out->address.len == 0)
		kb_buf_puts(&out->address, kb_buf_text(&out->url));
	KB_PASS(kb_list_check(&out->commits, err));
	KB_PASS(kb_list_check(&out->remotes, err));
	return kb_buf_check(&out->address, err);
}

void kb_facts_dispose(kb_facts *facts)
{
	kb_list *lists[] = {&facts->authors,         &facts->devices, &facts->software, &facts->workloads,
	                    &facts->implementations, &facts->margins, &facts->commits,  &facts->remotes,
	                    &facts->overrides,       &facts->passes};

	for (size_t i = 0; i < KB_COUNT(lists); i++)
		kb_list_dispose(lists[i]);
	kb_buf_dispose(&facts->doi);
	kb_buf_dispose(&facts->address);
	kb_buf_dispose(&facts->url);
	kb_buf_dispose(&facts->kbundle_url);
}

void kb_facts_join(kb_buf *out, const kb_list *list, const char *separator, size_t most,
                   void (*put)(kb_buf *out, const char *text))
{
	out->failed |= list->failed;
	for (size_t i = 0; i < list->count && i < most; i++) {
		kb_buf_puts(out, i > 0 ? separator : "");
		put(out, list->items[i]);
	}
	if (list->count > most)
		kb_buf_printf(out, " and %zu more", list->count - most);
}

static bool times_backward(const kb_facts *facts)
{
	return facts->passes.count > (kb_list_has(&facts->passes, kb_pass_names[KB_TIMED_FORWARD]) ? 1 : 0);
}

void kb_facts_write_abstract(kb_buf *out, const kb_facts *facts)
{
	const kb_info *info = &facts->bundle->info;

	if (info->members > 0)
		kb_buf_printf(out, "A collection of %zu benchmark run%s", info->members, kb_plural(info->members));
	else
		kb_buf_puts(out, "A benchmark run");
	if (times_backward(facts)) {
		kb_buf_puts(out, " (");
		kb_facts_join(out, &facts->passes, " and ", 3, kb_buf_puts);
		kb_buf_puts(out, facts->passes.count > 1 ? " passes)" : " pass)");
	}
	kb_buf_puts(out, " on ");
	kb_facts_join(out, &facts->devices, ", ", 4, kb_buf_puts);
	kb_buf_printf(out, ", packed by kbundle with %s.",
	              kb_text_equal(info->evidence, "reproducible") ? "the sources, protocol and raw timings"
	                                                            : "the figures as they were reported");
	if (info->is_too_noisy)
		kb_buf_printf(out, " %s %s.", info->members > 0 ? "Caution:" : "It is", info->evidence_caution);
}

void kb_facts_write_identifiers(kb_buf *out, const kb_facts *facts, const char *before, const char *after)
{
	kb_buf_printf(out, "kbundle id %s%s%s", before, facts->bundle->id, after);
	for (size_t i = 0; i < facts->commits.count && i < KB_COMMITS_CITED; i++)
		kb_buf_printf(out, "; commit %s%s%s, %sswh:1:rev:%s%s", before, facts->commits.items[i], after, before,
		              facts->commits.items[i], after);
	if (facts->commits.count > KB_COMMITS_CITED)
		kb_buf_printf(out, "; and %zu more commits", facts->commits.count - KB_COMMITS_CITED);
}
