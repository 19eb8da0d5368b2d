/* What leads a report whose reruns were on other hardware: the claims are then all that could be judged. */
#include "model/description.h"
#include "model/paths.h"
#include "publish/catalog.h"
#include "publish/escape.h"
#include "publish/facts.h"
#include "publish/page.h"
#include "verify/bundle.h"

enum { MACHINES_NAMED = 6 };

/* Two devices of one name differ in the SM count or the MIG state. */
static void add_machine(kb_list *machines, const kb_result *result)
{
	const kb_device *device = kb_result_device(result);
	kb_buf words = {0};

	kb_buf_printf(&words, "%s%s", kb_result_on_cpu(result) ? "the CPU " : "", device->name);
	if (device->sm_count > 0)
		kb_buf_printf(&words, ", %lld SMs%s", (long long)device->sm_count, device->mig.value ? ", MIG" : "");
	if (!kb_text_is_empty(result->record.software.driver))
		kb_buf_printf(&words, ", driver %s", result->record.software.driver);
	if (!kb_list_has(machines, kb_buf_text(&words)) && machines->count <= MACHINES_NAMED)
		kb_list_add(machines, kb_buf_text(&words));
	machines->failed |= words.failed;
	kb_buf_dispose(&words);
}

/* For an attestation whose subject was not given, from the copy that it carries. */
static kb_status add_subjects_machine(kb_list *machines, const kb_bundle *rerun, kb_error *err)
{
	kb_fileset files = {0};
	kb_result subject = {0};
	kb_status rc;

	KB_TRY(kb_bundle_files(&files, rerun, err));
	KB_TRY(kb_result_load(&subject, &files, KB_SUBJECT, err));
	add_machine(machines, &subject);
done:
	kb_result_dispose(&subject);
	kb_fileset_dispose(&files);
	return rc;
}

static kb_status find_machines(kb_list *stored, kb_list *rerun, const kb_catalog *catalog, kb_error *err)
{
	for (const kb_listed *run = catalog->runs; run < catalog->runs + catalog->count; run++) {
		if (run->bundle->on_other_hardware) {
			KB_PASS(add_subjects_machine(stored, run->bundle, err));
			add_machine(rerun, &run->bundle->result);
		}
		for (size_t i = 0; i < run->attestation_count; i++) {
			if (!run->attestations[i]->on_other_hardware)
				continue;
			add_machine(stored, &run->bundle->result);
			add_machine(rerun, &run->attestations[i]->result);
		}
	}
	return KB_OK;
}

static void put_machines(kb_buf *out, const char *label, const kb_list *machines)
{
	kb_list named = *machines;

	named.count = named.count < MACHINES_NAMED ? named.count : MACHINES_NAMED;
	kb_buf_printf(out, "<dt>%s<dd>", label);
	kb_facts_join(out, &named, "<br>", MACHINES_NAMED, kb_put_html);
	kb_buf_puts(out, machines->count > named.count ? "<br>and others" : "");
}

static void put_lead(kb_buf *out, const kb_catalog *catalog, const kb_list *stored, const kb_list *rerun)
{
	bool has_claims = false;

	kb_buf_puts(out, "<section class=\"card lead\"><h3>Rerun on other hardware</h3><dl>");
	put_machines(out, "timed on", stored);
	put_machines(out, "rerun on", rerun);
	kb_buf_puts(out, "</dl>");
	for (size_t i = 0; i < catalog->bundle_count; i++) {
		if (catalog->bundles[i]->info.claims == 0 || !kb_page_stands_alone(catalog, catalog->bundles[i]))
			continue;
		kb_page_outcomes(out, catalog, &catalog->bundles[i]);
		has_claims = true;
	}
	kb_buf_printf(
	        out, "<p class=soft><small>No time is compared between different devices. %s</small></p></section>",
	        has_claims ? "A speedup that holds on the other one is evidence, and one that fails there may still be "
	                     "true of the paper's. A claimed time or rate can neither hold nor fail there."
	                   : "There are no claims to judge, so the rerun shows only whether the code runs and passes "
	                     "any check of its output.");
}

kb_status kb_page_other_hardware(kb_buf *out, const kb_catalog *catalog, kb_error *err)
{
	kb_list stored = {0}, rerun = {0};
	kb_status rc = find_machines(&stored, &rerun, catalog, err);

	if (rc == KB_OK && rerun.count > 0)
		put_lead(out, catalog, &stored, &rerun);
	out->failed |= rerun.failed;
	kb_list_dispose(&stored);
	kb_list_dispose(&rerun);
	return rc;
}
