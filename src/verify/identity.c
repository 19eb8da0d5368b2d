#include "verify/identity.h"

#include "base/canonical.h"
#include "base/text.h"

#include <stdio.h>

const char *kb_result_implementation(char out[KB_LABEL_SIZE], const kb_result *result)
{
	const json_t *torch = kb_json_at(result->meta, "recipe.torch");
	const char *backend = kb_json_text(torch, "compile.backend"), *mode = kb_json_text(torch, "compile.mode");

	if (torch == NULL || !kb_json_is(result->meta, "implementation", ""))
		return kb_json_text_or(result->meta, "implementation", "name");
	if (json_object_get(torch, "candidate") != NULL)
		return "candidate";
	if (backend[0] == '\0')
		return "eager";
	snprintf(out, KB_LABEL_SIZE, kb_text_equal(mode, "default") ? "%s" : "%s-%s", backend, mode);
	return out;
}

const char *kb_result_workload(const kb_result *result)
{
	return json_object_get(result->meta, "workload") != NULL
	               ? kb_json_text(result->meta, "workload.name")
	               : kb_json_text(result->record, "run.spec.workloadDigest");
}

json_t *kb_result_axes(const kb_result *result)
{
	json_t *workload = json_object_get(result->meta, "workload"), *axes = json_object();

	if (json_object_get(workload, "axes") != NULL)
		json_object_update(axes, json_object_get(workload, "axes"));
	if (json_object_get(workload, "parameters") != NULL)
		json_object_update(axes, json_object_get(workload, "parameters"));
	if (json_object_get(workload, "dtype") != NULL)
		json_object_set(axes, "dtype", json_object_get(workload, "dtype"));
	return axes;
}

void kb_axes_write(kb_buf *out, const json_t *axes)
{
	const char *name, *space = "";
	json_t *value;

	json_object_foreach ((json_t *)axes, name, value) {
		kb_buf_printf(out, "%s%s=", space, name);
		if (json_is_string(value))
			kb_buf_puts(out, json_string_value(value));
		else
			kb_json_write(out, value, KB_JSON_CANONICAL);
		space = " ";
	}
}

void kb_result_write_axes(kb_buf *out, const kb_result *result)
{
	json_t *axes = kb_result_axes(result);

	out->failed |= axes == NULL;
	kb_axes_write(out, axes);
	json_decref(axes);
}

kb_status kb_result_case_key(char out[KB_ID_SIZE], const kb_result *result, kb_error *err)
{
	return kb_json_digest(out,
	                      json_pack("[s O? s]", kb_result_workload(result),
	                                json_object_get(result->meta, "workload"),
	                                kb_json_text(kb_result_device(result), "name")),
	                      err);
}
