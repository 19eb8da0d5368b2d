#include "device/architecture.h"

#include "base/error.h"

#include <ctype.h>
#include <stdlib.h>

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

kb_status kb_architecture_check(const kb_recipe *recipe, const kb_device *device, kb_error *err)
{
	const kb_traits traits = kb_recipe_traits(recipe);
	const kb_texts lists[] = {traits.nvcc_flags, recipe->build, traits.build};
	const char *architecture = kb_text_or(device->architecture, "");
	search self = {0};
	kb_status rc = KB_OK;

	if (!kb_text_starts(architecture, "sm_"))
		return KB_OK;
	self.here = strtol(architecture + strlen("sm_"), NULL, 10);
	for (size_t i = 0; i < KB_COUNT(lists); i++)
		KB_EACH (word, lists[i])
			scan_word(&self, *word);
	if (self.named.len > 0 && !self.fits)
		rc = kb_fail(err, KB_ETOOL, "is built for %s, which cannot run on this GPU's %s", self.named.data,
		             architecture);
	kb_buf_dispose(&self.named);
	return rc;
}
