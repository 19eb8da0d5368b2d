#include "spec/preset.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

static const kb_preset presets[] = {
        {"kernelbench-2025-07", "129232ea3c4cfa05c2dd5473bdb935d6246dc84b", "2.5.0", "12.4", 0, false, false, 1e-2},
        {"kernelbench-2025-12", "1f8d20fa06357a9c343f4508887b6da22f114752", "2.9.0", "12.8", 1, true, true, 1e-4},
};

const kb_preset *kb_preset_of_commit(const char *commit)
{
	for (size_t i = 0; i < KB_COUNT(presets); i++)
		if (kb_text_equal(presets[i].commit, commit))
			return &presets[i];
	return NULL;
}

static const kb_preset *find(const char *name)
{
	for (size_t i = 0; i < KB_COUNT(presets); i++)
		if (kb_text_equal(presets[i].name, name))
			return &presets[i];
	return NULL;
}

bool kb_preset_exists(const char *name)
{
	return find(name) != NULL;
}

static json_t *settings_of(const kb_preset *preset)
{
	/* KernelBench's later tolerances are the defaults, which follow the type. */
	json_t *tolerance = preset->tolerance > 1e-4 ? json_real(preset->tolerance) : NULL;

	return json_pack("{si si si si ss sb sb sb sb sO* so*}", "method", 1, "warmup", 3, "discard", preset->discard,
	                 "samples", 100, "statistic", "mean", "flushL2", preset->flush_l2, "emptyCache",
	                 preset->empty_cache, "synchronous", true, "cast", false, "atol", tolerance, "rtol", tolerance);
}

kb_status kb_preset_load(json_t **out, const char *name, kb_error *err)
{
	const kb_preset *preset = find(name);
	kb_buf text = {0};
	kb_status rc;

	*out = NULL;
	if (preset != NULL)
		return (*out = settings_of(preset)) != NULL ? KB_OK : kb_fail_memory(err);
	if (!kb_path_exists(name))
		return kb_fail(err, KB_EINPUT, "--protocol %s: expected " KB_PRESET_NAMES, name);
	KB_TRY(kb_text_load(&text, name, KB_MIB, err));
	rc = kb_json_parse_saved(out, &text, "protocol", err);
	rc = kb_within(rc, err, "%s", name);
done:
	kb_buf_dispose(&text);
	return rc;
}
