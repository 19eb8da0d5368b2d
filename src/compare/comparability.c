#include "compare/comparability.h"

#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/text.h"
#include "model/protocol.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
	const char *key, *label;
	bool blocks;
} device_fields[] = {
        {"kind", "device kind", true}, {"name", "device name", true}, {"computeCapability", "compute capability", true},
        {"smCount", "SM count", true}, {"mig", "MIG", true},          {"powerLimitWatts", "power limit (W)", false},
};

static void write_value(char *out, size_t size, const json_t *value)
{
	kb_buf text = {0};

	if (json_is_string(value))
		kb_buf_puts(&text, json_string_value(value));
	else if (value != NULL)
		kb_json_write(&text, value, KB_JSON_CANONICAL);
	kb_escape(out, size, value != NULL ? kb_buf_text(&text) : "unknown");
	kb_buf_dispose(&text);
}

/* These change how sure a verdict is, but not what is measured. */
static bool may_differ(const char *field)
{
	return kb_text_equal(field, "protocol.margin") || kb_text_equal(field, "protocol.launches") ||
	       kb_text_equal(field, "protocol.settings.margin") || kb_text_equal(field, "protocol.settings.launches");
}

static kb_status note(kb_comparison *out, const char *field, const json_t *before, const json_t *after, bool blocks,
                      kb_error *err)
{
	kb_difference *grown = reallocarray(out->differences, out->difference_count + 1, sizeof *grown), *added;

	if (grown == NULL)
		return kb_fail_memory(err);
	out->differences = grown;
	added = &grown[out->difference_count++];
	kb_escape(added->field, sizeof added->field, field);
	write_value(added->old_value, sizeof added->old_value, before);
	write_value(added->new_value, sizeof added->new_value, after);
	added->blocks = blocks && !may_differ(field);
	if (added->blocks)
		out->verdict = KB_VERDICT_NOT_COMPARABLE;
	return KB_OK;
}

static kb_status diff(kb_comparison *out, const char *field, const json_t *before, const json_t *after, bool blocks,
                      kb_error *err);

static kb_status diff_member(kb_comparison *out, const char *field, const char *key, const json_t *before,
                             const json_t *after, bool blocks, kb_error *err)
{
	char path[sizeof out->differences->field];

	snprintf(path, sizeof path, "%s.%s", field, key);
	return diff(out, path, before, after, blocks, err);
}

/* Note each leaf that differs. */
static kb_status diff(kb_comparison *out, const char *field, const json_t *before, const json_t *after, bool blocks,
                      kb_error *err)
{
	const char *key;
	json_t *value;
	size_t i;

	if (kb_json_equal(before, after))
		return KB_OK;
	if (json_is_object(json_array_get(before, 0)) && json_array_size(before) == json_array_size(after)) {
		json_array_foreach (before, i, value)
			KB_PASS(diff_member(out, field, kb_json_text(value, "name"), value, json_array_get(after, i),
			                    blocks, err));
		return KB_OK;
	}
	if (!json_is_object(before) || !json_is_object(after))
		return note(out, field, before, after, blocks, err);
	json_object_foreach ((json_t *)before, key, value)
		KB_PASS(diff_member(out, field, key, value, json_object_get(after, key), blocks, err));
	json_object_foreach ((json_t *)after, key, value)
		if (json_object_get(before, key) == NULL)
			KB_PASS(diff_member(out, field, key, NULL, value, blocks, err));
	return KB_OK;
}

kb_status kb_differences_add(kb_comparison *out, const char *field, const json_t *before, const json_t *after,
                             kb_error *err)
{
	return diff(out, field, before, after, false, err);
}

static bool field_blocks(size_t field, const json_t *old_device, const json_t *new_device)
{
	const json_t *before = json_object_get(old_device, device_fields[field].key);
	const json_t *after = json_object_get(new_device, device_fields[field].key);

	return device_fields[field].blocks && before != NULL && after != NULL && !kb_json_equal(before, after);
}

bool kb_devices_match(const json_t *old_device, const json_t *new_device)
{
	for (size_t i = 0; i < KB_COUNT(device_fields); i++)
		if (field_blocks(i, old_device, new_device))
			return false;
	return true;
}

kb_status kb_differences_of_devices(kb_comparison *out, const json_t *old_device, const json_t *new_device,
                                    kb_error *err)
{
	bool both_gpus = kb_json_is(old_device, "kind", "cuda") && kb_json_is(new_device, "kind", "cuda");

	for (size_t i = 0; i < KB_COUNT(device_fields); i++) {
		const json_t *before = json_object_get(old_device, device_fields[i].key);
		const json_t *after = json_object_get(new_device, device_fields[i].key);
		bool blocks = field_blocks(i, old_device, new_device);

		if (blocks ||
		    (both_gpus && (!kb_json_equal(before, after) || (before == NULL && device_fields[i].blocks))))
			KB_PASS(note(out, device_fields[i].label, before, after, blocks, err));
	}
	return KB_OK;
}

static kb_status diff_at(kb_comparison *out, const char *field, const json_t *before, const json_t *after,
                         const char *path, bool blocks, kb_error *err)
{
	return diff(out, field, kb_json_at(before, path), kb_json_at(after, path), blocks, err);
}

static const json_t *find_package(const json_t *meta, const char *name)
{
	json_t *package;
	size_t i;

	json_array_foreach (json_object_get(meta, "packages"), i, package)
		if (kb_json_is(package, "name", name))
			return package;
	return NULL;
}

/* Of all that was installed, only what the old run imported can have mattered to it. */
static kb_status compare_packages(kb_comparison *out, const json_t *before, const json_t *after, kb_error *err)
{
	json_t *package;
	size_t i;

	json_array_foreach (json_object_get(after, "packages") != NULL ? json_object_get(before, "packages") : NULL, i,
	                    package) {
		const char *name = kb_json_text(package, "name");

		if (json_object_get(package, "imported") != NULL && !kb_text_equal(name, "torch"))
			KB_PASS(diff_member(out, "package", name, json_object_get(package, "version"),
			                    json_object_get(find_package(after, name), "version"), false, err));
	}
	return KB_OK;
}

static kb_status compare_inputs(kb_comparison *out, const json_t *before, const json_t *after, kb_error *err)
{
	bool is_torch = kb_json_at(before, "recipe.torch") != NULL;
	const char *name;
	json_t *digest;

	if (kb_json_at(before, "tensors") != NULL && kb_json_at(after, "tensors") != NULL)
		KB_PASS(diff_at(out, "inputs", before, after, "tensors.inputs", true, err));
	if (out->verdict == KB_VERDICT_NOT_COMPARABLE || !kb_json_is(before, "seed", kb_json_text(after, "seed")) ||
	    kb_json_at(after, "inputDigests") == NULL)
		return KB_OK;
	/* kbundle's generator must give the same bytes for one seed, but PyTorch's varies by version and CPU. */
	json_object_foreach (json_object_get(before, "inputDigests"), name, digest) {
		const json_t *now = json_object_get(json_object_get(after, "inputDigests"), name);

		if (now != NULL || !is_torch)
			KB_PASS(diff_member(out, "input", name, digest, now, !is_torch, err));
	}
	return KB_OK;
}

/* An imported side knows little of its software, and what it does know may be inferred. */
static kb_status compare_software(kb_comparison *out, const json_t *before, const json_t *after, kb_error *err)
{
	static const char *const keys[] = {"software.pytorch", "software.cudaRuntime"};

	if (kb_json_is(before, "origin", "measured") && kb_json_is(after, "origin", "measured")) {
		KB_PASS(diff_at(out, "software", before, after, "software", false, err));
		KB_PASS(compare_packages(out, before, after, err));
		return diff_at(out, "sandbox", before, after, "sandbox", false, err);
	}
	for (size_t i = 0; i < KB_COUNT(keys); i++)
		KB_PASS(diff_at(out, keys[i], before, after, keys[i], false, err));
	return KB_OK;
}

/* "inferred" or "unknown" for an imported side, with the reason if there is one. NULL if memory ran out. */
static json_t *standing(const json_t *meta, const char *key)
{
	const char *reason = kb_json_text(json_object_get(meta, "inferred"), key);

	if (reason[0] != '\0')
		return json_sprintf("inferred (%s)", reason);
	return json_string(kb_json_is(meta, "origin", "measured") ? "as run" : "unknown");
}

static kb_status note_standing(kb_comparison *out, const char *key, const json_t *before, const json_t *after,
                               bool blocks, kb_error *err)
{
	json_t *old_standing = standing(before, key), *new_standing = standing(after, key);
	kb_status rc = note(out, key, old_standing, new_standing, blocks, err);

	json_decref(old_standing);
	json_decref(new_standing);
	return rc;
}

/* Where one side ran on a CPU and the other did not, what follows from that alone is not worth listing. */
static kb_status compare_protocols(kb_comparison *out, const kb_result *old_result, const kb_result *new_result,
                                   kb_error *err)
{
	json_t *before = json_copy(json_object_get(old_result->meta, "protocol"));
	json_t *after = json_copy(json_object_get(new_result->meta, "protocol"));
	kb_status rc;

	if (kb_result_on_cpu(old_result) != kb_result_on_cpu(new_result)) {
		kb_protocol_forget_device(before);
		kb_protocol_forget_device(after);
	}
	rc = before != NULL && after != NULL ? diff(out, "protocol", before, after, true, err) : kb_fail_memory(err);
	json_decref(before);
	json_decref(after);
	return rc;
}

static kb_status compare_plans(kb_comparison *out, const kb_result *old_result, const kb_result *new_result,
                               kb_error *err)
{
	static const char *const inferable[] = {"sources", "protocol", "software"};
	const json_t *before = old_result->meta, *after = new_result->meta;
	bool one_protocol = kb_result_has_protocol(old_result) != kb_result_has_protocol(new_result);

	KB_PASS(diff_at(out, "workload", before, after, "workload", true, err));
	if (!one_protocol)
		KB_PASS(compare_protocols(out, old_result, new_result, err));
	KB_PASS(diff_at(out, "seed", before, after, "seed", false, err));
	KB_PASS(diff_at(out, "implementation", before, after, "implementation", false, err));
	KB_PASS(diff_at(out, "implementation", before, after, "recipe.torch", false, err));
	KB_PASS(diff_at(out, "fixed inputs", before, after, "recipe.native.fixed", false, err));
	KB_PASS(diff_at(out, "environment", before, after, "recipe.environment", false, err));
	for (size_t i = 0; i < KB_COUNT(inferable); i++) {
		bool blocks = one_protocol && kb_text_equal(inferable[i], "protocol");

		if (blocks || json_object_get(json_object_get(before, "inferred"), inferable[i]) != NULL ||
		    json_object_get(json_object_get(after, "inferred"), inferable[i]) != NULL)
			KB_PASS(note_standing(out, inferable[i], before, after, blocks, err));
	}
	if (kb_json_at(before, "conditions") != NULL && kb_json_at(after, "conditions") != NULL)
		KB_PASS(diff_at(out, "ECC", json_array_get(json_object_get(before, "conditions"), 0),
		                json_array_get(json_object_get(after, "conditions"), 0), "ecc", false, err));
	KB_PASS(compare_inputs(out, before, after, err));
	return compare_software(out, before, after, err);
}

/* A protocol manifest's spec. kbundle's own carry their settings as JSON in the notes, which is opened up. */
static json_t *protocol_of(const json_t *record)
{
	json_t *spec = json_deep_copy(kb_json_at(record, "protocol.spec")), *settings = NULL;

	if (kb_text_starts(kb_json_text(spec, "comparability.family"), "kbundle_"))
		settings = json_loads(kb_json_text(spec, "comparability.notes"), JSON_REJECT_DUPLICATES, NULL);
	if (settings != NULL && json_object_set_new(spec, "settings", settings) == 0)
		json_object_del(json_object_get(spec, "comparability"), "notes");
	return spec;
}

/* A run that was imported without its sources has nothing but its manifests. */
static kb_status compare_records(kb_comparison *out, const json_t *before, const json_t *after, kb_error *err)
{
	json_t *old_protocol = protocol_of(before), *new_protocol = protocol_of(after);
	kb_status rc;

	if (old_protocol == NULL || new_protocol == NULL)
		KB_TRY(kb_fail_memory(err));
	KB_TRY(diff_at(out, "workload digest", before, after, "run.spec.workloadDigest", true, err));
	KB_TRY(diff(out, "protocol", old_protocol, new_protocol, true, err));
	rc = diff_at(out, "software", before, after, "environment.spec.software", false, err);
done:
	json_decref(old_protocol);
	json_decref(new_protocol);
	return rc;
}

kb_status kb_differences_of_runs(kb_comparison *out, const kb_result *old_result, const kb_result *new_result,
                                 kb_error *err)
{
	KB_PASS(kb_differences_of_devices(out, kb_result_device(old_result), kb_result_device(new_result), err));
	if (json_object_get(old_result->meta, "workload") != NULL &&
	    json_object_get(new_result->meta, "workload") != NULL)
		KB_PASS(compare_plans(out, old_result, new_result, err));
	else
		KB_PASS(compare_records(out, old_result->record, new_result->record, err));
	/* An index and kbundle describe one implementation in different words, and so with different digests. */
	if (kb_result_is_measured(old_result) != kb_result_is_measured(new_result))
		return KB_OK;
	return diff_at(out, "implementation digest", old_result->record, new_result->record,
	               "run.spec.implementationDigest", false, err);
}
