#include "publish/facts.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/format.h"
#include "base/json.h"
#include "base/text.h"
#include "model/record.h"
#include "verify/bundle.h"
#include "verify/identity.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static void add_new(kb_list *list, const char *text)
{
	if (text[0] != '\0' && !kb_list_has(list, text))
		kb_list_add(list, text);
}

static void add_labelled(kb_list *list, const char *label, const char *value)
{
	char text[512];

	snprintf(text, sizeof text, "%s%s", label, value);
	if (value[0] != '\0')
		add_new(list, text);
}

static void gather_software(kb_facts *self, const json_t *meta)
{
	static const struct {
		const char *label, *key;
	} items[] = {{"", "operatingSystem"},
	             {"NVIDIA driver ", "driver"},
	             {"CUDA Toolkit ", "cudaToolkit"},
	             {"", "compiler"},
	             {"Python ", "python"},
	             {"PyTorch ", "pytorch"},
	             {"container image ", "image"}};

	for (size_t i = 0; i < KB_COUNT(items); i++)
		add_labelled(&self->software, items[i].label,
		             kb_json_text(json_object_get(meta, "software"), items[i].key));
}

static void gather_run(kb_facts *self, const kb_bundle *run)
{
	const json_t *meta = run->result.meta;
	const char *observed = kb_json_text(run->result.record, "run.spec.observedAt");
	char text[KB_LABEL_SIZE];
	json_t *pin;
	size_t i;

	add_labelled(&self->devices, run->info.on_cpu ? "the CPU " : "", run->info.device);
	gather_software(self, meta);
	add_new(&self->workloads, kb_result_workload(&run->result));
	add_new(&self->implementations, kb_result_implementation(text, &run->result));
	kb_format(text, sizeof text, "%g%%", 100 * kb_json_number(meta, "protocol.margin"));
	add_new(&self->margins, text);
	json_array_foreach (json_object_get(meta, "pins"), i, pin)
		if (kb_text_is_hex(kb_json_text(pin, "commit"), KB_SHA1_HEX) &&
		    !kb_list_has(&self->commits, kb_json_text(pin, "commit"))) {
			kb_list_add(&self->commits, kb_json_text(pin, "commit"));
			kb_list_add(&self->remotes, kb_json_text(pin, "url"));
		}
	if (!kb_text_equal(observed, KB_RECORD_NO_DATE) && strspn(observed, "0123456789-") == strlen("2026-12-25") &&
	    strcmp(observed, self->date) > 0)
		snprintf(self->date, sizeof self->date, "%.10s", observed);
	self->seconds += kb_json_number(meta, "seconds.build") + kb_json_number(meta, "seconds.run");
	self->runnable += json_object_get(meta, "recipe") != NULL;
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

kb_status kb_facts_gather(kb_facts *out, const kb_bundle *bundle, const kb_options *options, kb_error *err)
{
	size_t count;
	const kb_bundle *runs = kb_bundle_runs(&count, bundle);

	*out = (kb_facts){.bundle = bundle};
	kb_json_to_list(&out->authors, json_object_get(bundle->result.meta, "authors"));
	for (size_t i = 0; i < count; i++)
		gather_run(out, &runs[i]);
	for (size_t i = 0; i < bundle->files.count; i++)
		out->bytes += (double)bundle->files.files[i].size;
	if (options != NULL && options->doi != NULL)
		KB_PASS(take_doi(out, options->doi, err));
	if (options != NULL && options->url != NULL && !kb_url_put(&out->url, options->url))
		return kb_fail(err, KB_EINPUT, "--url %s: expected an address that starts with https://", options->url);
	if (out->address.len == 0)
		kb_buf_puts(&out->address, kb_buf_text(&out->url));
	KB_PASS(kb_list_check(&out->commits, err));
	KB_PASS(kb_list_check(&out->remotes, err));
	return kb_buf_check(&out->address, err);
}

void kb_facts_dispose(kb_facts *facts)
{
	kb_list *lists[] = {&facts->authors,         &facts->devices, &facts->software, &facts->workloads,
	                    &facts->implementations, &facts->margins, &facts->commits,  &facts->remotes};

	for (size_t i = 0; i < KB_COUNT(lists); i++)
		kb_list_dispose(lists[i]);
	kb_buf_dispose(&facts->doi);
	kb_buf_dispose(&facts->address);
	kb_buf_dispose(&facts->url);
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

void kb_facts_write_abstract(kb_buf *out, const kb_facts *facts)
{
	const kb_info *info = &facts->bundle->info;

	if (info->members > 0)
		kb_buf_printf(out, "A collection of %zu benchmark run%s", info->members, kb_plural(info->members));
	else
		kb_buf_puts(out, "A benchmark run");
	kb_buf_puts(out, " on ");
	kb_facts_join(out, &facts->devices, ", ", 4, kb_buf_puts);
	kb_buf_printf(out, ", sealed by kbundle with %s.",
	              kb_text_equal(info->evidence, "reproducible") ? "the sources, protocol and raw timings"
	                                                            : "the figures as they were reported");
}
