#include "publish/overview.h"

#include "publish/facts.h"
#include "verify/bundle.h"

enum { ITEMS_MOST = 6 };

typedef struct {
	kb_buf line;
	kb_row_fn row;
	void *context;
} screen;

static void send(screen *self, const char *label, const char *text)
{
	char safe[2048];

	kb_buf_puts(&self->line, text);
	if (self->line.len > 0)
		self->row(label, kb_escape(safe, sizeof safe, self->line.data), self->context);
	kb_buf_truncate(&self->line, 0);
}

static void send_list(screen *self, const char *label, const kb_list *list, const char *separator)
{
	kb_facts_join(&self->line, list, separator, ITEMS_MOST, kb_buf_puts);
	send(self, label, "");
}

static void show_members(screen *self, const kb_bundle *collection)
{
	static const char *const results[] = {"passed", "vacuous", "unchecked", "failed"};
	size_t failed = 0;

	for (size_t i = 0; i < collection->member_count; i++)
		failed += !kb_bundle_has_passed(&collection->members[i]);
	kb_buf_printf(&self->line, "%zu", collection->member_count);
	if (failed > 0)
		kb_buf_printf(&self->line, ", of which %zu have no timing", failed);
	send(self, "members", "");
	for (size_t i = 0; i < KB_COUNT(results); i++) {
		size_t found = 0;

		for (size_t j = 0; j < collection->member_count; j++)
			found += kb_text_equal(collection->members[j].info.correctness, results[i]);
		if (found > 0)
			kb_buf_printf(&self->line, "%s%zu %s", self->line.len > 0 ? ", " : "", found, results[i]);
	}
	send(self, "output",
	     collection->info.is_self_checked ? "; some are checked only by the author's own program" : "");
}

static void show_cautions(screen *self, const kb_bundle *collection)
{
	kb_list too_fast = {0}, impossible = {0}, noisy = {0}, excessive = {0};

	for (size_t i = 0; i < collection->member_count; i++) {
		const kb_info *member = &collection->members[i].info;

		if (member->outruns_memory_bus)
			kb_list_add(&too_fast, member->name);
		if (member->has_impossible_calibration)
			kb_list_add(&impossible, member->name);
		if (member->is_too_noisy)
			kb_list_add(&noisy, member->name);
		if (member->has_excessive_speedup)
			kb_list_add(&excessive, member->name);
	}
	kb_buf_puts(&self->line, too_fast.count > 0 ? "faster than the memory bus allows: " : "");
	send_list(self, "caution", &too_fast, ", ");
	kb_buf_puts(&self->line, impossible.count > 0 ? "the calibration is impossible: " : "");
	send_list(self, "caution", &impossible, ", ");
	kb_buf_puts(&self->line, noisy.count > 0 ? "too noisy for their margin: " : "");
	send_list(self, "caution", &noisy, ", ");
	kb_buf_puts(&self->line, excessive.count > 0 ? "KernelBench warned of an excessive speedup: " : "");
	send_list(self, "caution", &excessive, ", ");
	self->line.failed |= too_fast.failed || impossible.failed || noisy.failed || excessive.failed;
	kb_list_dispose(&noisy);
	kb_list_dispose(&excessive);
	kb_list_dispose(&too_fast);
	kb_list_dispose(&impossible);
}

kb_status kb_overview_describe(const kb_bundle *collection, kb_row_fn row, void *context, kb_error *err)
{
	const kb_info *info = &collection->info;
	screen self = {.row = row, .context = context};
	kb_facts facts;
	kb_status rc;

	KB_TRY(kb_facts_gather(&facts, collection, (kb_addresses){0}, err));
	send(&self, "title", info->title);
	send_list(&self, "authors", &facts.authors, "; ");
	send(&self, "licence", kb_text_or(collection->license, ""));
	send(&self, "id", info->id);
	kb_buf_printf(&self.line, "%s (%s)", collection->signer.id, collection->signer.base64);
	send(&self, "signed by", "");
	kb_buf_printf(&self.line, "%s (%s)%s", info->evidence, info->kind,
	              info->evidence_caution[0] != '\0' ? ", but has " : "");
	send(&self, "evidence", info->evidence_caution);
	send(&self, "only stated", KB_ONLY_STATED);
	kb_buf_puts(&self.line, info->subject);
	send(&self, "rerun of", info->is_authors_own ? ", the author's own" : "");
	send(&self, "observed", facts.date[0] != '\0' ? facts.date : "unknown");
	show_members(&self, collection);
	show_cautions(&self, collection);
	for (size_t i = 0; i < info->claims; i++) {
		send(&self, "claim", collection->claims[i].summary);
		send(&self, "", collection->claims[i].statement);
	}
	send_list(&self, "workloads", &facts.workloads, ", ");
	send_list(&self, "timed", &facts.implementations, ", ");
	send_list(&self, "pass", &facts.passes, ", ");
	send(&self, "timed by", info->is_self_timed ? KB_SELF_TIMED : "");
	send_list(&self, "overrides", &facts.overrides, "; ");
	send_list(&self, "margin", &facts.margins, ", ");
	send_list(&self, "device", &facts.devices, "; ");
	send_list(&self, "software", &facts.software, "; ");
	send_list(&self, "commits", &facts.commits, ", ");
	if (!isnan(facts.seconds))
		kb_buf_printf(&self.line, "about %.0f s to build and run", facts.seconds);
	send(&self, "duration", "");
	rc = kb_buf_check(&self.line, err);
done:
	kb_facts_dispose(&facts);
	kb_buf_dispose(&self.line);
	return rc;
}
