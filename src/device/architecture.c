#include "device/architecture.h"

#include "base/buf.h"
#include "base/error.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
	long here; /* 90 for sm_90 */
	kb_buf named;
	bool fits;
} search;

/* Machine code runs within its major version and PTX on anything later, unless a suffix narrows that. */
static bool runs_here(long here, long target, char suffix, bool has_ptx)
{
	if (suffix == 'a')
		return here == target;
	return here >= target && ((has_ptx && suffix != 'f') || here / 10 == target / 10);
}

/* After "code=" a target is what is stored, and before it only the dialect. Alone, sm_90 stores PTX too. */
static void scan_word(search *self, const char *word)
{
	const char *stored = strstr(word, "code=");

	for (const char *at = stored != NULL ? stored : word; *at != '\0'; at++) {
		bool is_virtual = kb_text_starts(at, "compute_");
		const char *digits = is_virtual                  ? at + strlen("compute_")
		                     : kb_text_starts(at, "sm_") ? at + strlen("sm_")
		                                                 : "";
		char *end;
		long target = strtol(digits, &end, 10);

		if (!isdigit((unsigned char)*digits) || (at > word && strchr("=,[\" ", at[-1]) == NULL))
			continue;
		self->fits |= runs_here(self->here, target, *end, is_virtual || stored == NULL);
		kb_buf_printf(&self->named, "%s%.*s", self->named.len > 0 ? ", " : "",
		              (int)(end - at) + (*end == 'a' || *end == 'f'), at);
	}
}

kb_status kb_architecture_check(const json_t *recipe, const json_t *device, kb_error *err)
{
	static const char *const lists[] = {"native.cuda.flags", "build", "command.build"};
	const char *architecture = kb_json_text(device, "architecture");
	search self = {0};
	kb_status rc = KB_OK;

	if (!kb_text_starts(architecture, "sm_"))
		return KB_OK;
	self.here = strtol(architecture + strlen("sm_"), NULL, 10);
	for (size_t i = 0; i < KB_COUNT(lists); i++)
		for (size_t j = 0; j < json_array_size(kb_json_at(recipe, lists[i])); j++)
			scan_word(&self, kb_json_item(kb_json_at(recipe, lists[i]), j));
	if (self.named.len > 0 && !self.fits)
		rc = kb_fail(err, KB_ETOOL, "is built for %s, which cannot run on this GPU's %s", self.named.data,
		             architecture);
	kb_buf_dispose(&self.named);
	return rc;
}
