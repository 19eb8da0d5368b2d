#include "spec/matrix.h"

#include "base/canonical.h"

#include <stdio.h>

enum { CASES_MAX = 10000 };

typedef struct {
	json_t *axes, *shapes, *implementations;
} matrix;

static const kb_field matrix_fields[] = {
        KB_FIELD(matrix, axes, "axes", .is_object = true),
        KB_FIELD(matrix, shapes, "shapes", .fallback = "[{}]"),
        KB_FIELD(matrix, implementations, "implementations", .is_object = true, .fallback = "{\"\": {}}"),
        {0},
};

kb_status kb_name_unique(char out[KB_BUNDLE_NAME_MAX], kb_index *taken, const char *text, kb_error *err)
{
	char slug[180];

	snprintf(out, KB_BUNDLE_NAME_MAX, "%s", kb_text_slug(slug, sizeof slug, text, "._"));
	for (int number = 2; kb_index_has(taken, out); number++)
		snprintf(out, KB_BUNDLE_NAME_MAX, "%s-%d", slug, number);
	return kb_index_set(taken, out, 0, err);
}

/* Replace each {NAME} that `values` has. A shell's ${NAME} stays. */
static kb_status fill_text(json_t *string, const json_t *values, kb_error *err)
{
	const char *start = json_string_value(string);
	kb_buf text = {0};
	kb_status rc;

	for (const char *at = start; *at != '\0'; at++) {
		size_t len = *at == '{' && (at == start || at[-1] != '$') ? strcspn(at + 1, "}") : 0;
		char name[80];

		snprintf(name, sizeof name, "%.*s", (int)len, at + 1);
		if (len > 0 && at[len + 1] == '}' && json_object_get(values, name) != NULL) {
			kb_json_put_text(&text, json_object_get(values, name));
			at += len + 1;
		} else {
			kb_buf_add(&text, at, 1);
		}
	}
	rc = kb_buf_check(&text, err);
	if (rc == KB_OK && json_string_set(string, kb_buf_text(&text)) != 0)
		rc = kb_fail_memory(err);
	kb_buf_dispose(&text);
	return rc;
}

static kb_status fill(json_t *value, const json_t *values, kb_error *err)
{
	const char *key;
	json_t *inner;
	size_t i;

	json_array_foreach (value, i, inner)
		KB_PASS(fill(inner, values, err));
	json_object_foreach (value, key, inner)
		KB_PASS(fill(inner, values, err));
	return json_is_string(value) ? fill_text(value, values, err) : KB_OK;
}

/* As JSON Merge Patch: objects merge, null removes, and all else replaces. */
static kb_status merge(json_t *spec, const json_t *patch, kb_error *err)
{
	const char *key;
	json_t *value;

	json_object_foreach ((json_t *)patch, key, value) {
		if (json_is_null(value))
			json_object_del(spec, key);
		else if (json_is_object(value) && json_is_object(json_object_get(spec, key)))
			KB_PASS(merge(json_object_get(spec, key), value, err));
		else
			KB_PASS(kb_json_set(spec, key, json_deep_copy(value), err));
	}
	return KB_OK;
}

/* A value of the matrix holds on every device, whatever a runner's section says for one. */
static void drop_overrides(json_t *spec, const char *axis)
{
	const char *key;
	json_t *code;

	for (const kb_runner_kind *const *kind = kb_runner_kinds; *kind != NULL; kind++)
		json_object_foreach (json_object_get(spec, (*kind)->name), key, code)
			json_object_del(json_object_get(code, "axes"), axis);
}

/* A whole number is an axis of the workload, and any other value a parameter. */
static kb_status place_value(json_t *spec, const char *name, const json_t *value, kb_error *err)
{
	bool is_axis = kb_json_is_whole(value, -KB_JSON_INTEGER_MAX, KB_JSON_INTEGER_MAX);
	kb_buf text = {0};
	json_t *patch;
	kb_status rc;

	if (json_is_null(value) || json_is_array(value) || json_is_object(value))
		return kb_fail(err, KB_EINPUT, "axis %s: a value is a number, text, true or false", name);
	kb_json_put_text(&text, value);
	patch = json_pack("{s{s{so}}}", "workload", is_axis ? "axes" : "parameters", name,
	                  is_axis ? json_deep_copy(value) : json_string(kb_buf_text(&text)));
	rc = patch != NULL ? merge(spec, patch, err) : kb_fail_memory(err);
	drop_overrides(spec, name);
	json_decref(patch);
	kb_buf_dispose(&text);
	return rc;
}

static kb_status name_case(json_t *spec, kb_index *taken, const char *implementation, json_t *values, kb_error *err)
{
	const char *title = kb_json_text_or(spec, "title", "name"), *axis;
	char unique[KB_BUNDLE_NAME_MAX];
	kb_buf name = {0}, full = {0};
	json_t *value;
	kb_status rc;

	kb_buf_printf(&name, "%s %s", kb_json_text(spec, "name"), implementation);
	kb_buf_printf(&full, "%s%s%s", title, implementation[0] != '\0' ? ", " : "", implementation);
	json_object_foreach (values, axis, value) {
		kb_buf_printf(&name, " %s", json_is_string(value) ? "" : axis);
		kb_json_put_text(&name, value);
		kb_buf_printf(&full, ", %s ", axis);
		kb_json_put_text(&full, value);
	}
	KB_TRY(kb_buf_check(name.failed ? &name : &full, err));
	KB_TRY(kb_name_unique(unique, taken, name.data, err));
	KB_TRY(kb_json_set(spec, "name", json_string(unique), err));
	rc = kb_json_set(spec, "title", json_string(full.data), err);
done:
	kb_buf_dispose(&name);
	kb_buf_dispose(&full);
	return rc;
}

static kb_status add_case(json_t *cases, kb_index *taken, const json_t *base, const char *implementation,
                          json_t *values, kb_error *err)
{
	json_t *spec = json_deep_copy(base), *all = json_pack("{ss}", "implementation", implementation), *value;
	const char *name;
	kb_status rc;

	KB_TRY(kb_json_append(cases, spec, err));
	if (json_object_update(all, values) != 0)
		KB_TRY(kb_fail_memory(err));
	KB_TRY(fill(spec, all, err));
	json_object_foreach (values, name, value)
		KB_TRY(place_value(spec, name, value, err));
	if (implementation[0] != '\0')
		KB_TRY(kb_json_set(spec, "implementation", json_string(implementation), err));
	rc = name_case(spec, taken, implementation, values, err);
done:
	json_decref(all);
	return rc;
}

/* Replace `*points` with each of them at each of the axis's values. */
static kb_status cross(json_t **points, const char *name, const json_t *values, kb_error *err)
{
	json_t *before = *points, *point, *value;
	kb_status rc = KB_OK;
	size_t i, j;

	if (json_array_size(values) == 0)
		return kb_fail(err, KB_EINPUT, "axis %s: expected a list of values, like [256, 512]", name);
	if (json_array_size(before) * json_array_size(values) > CASES_MAX)
		return kb_fail(err, KB_EINPUT, "more than the limit of %d cases", CASES_MAX);
	*points = json_array();
	json_array_foreach (before, i, point) {
		if (json_object_get(point, name) != NULL)
			KB_TRY(kb_fail(err, KB_EINPUT, "axis %s: is in \"shapes\" too; keep one", name));
		json_array_foreach (values, j, value) {
			json_t *next = json_copy(point);

			KB_TRY(kb_json_append(*points, next, err));
			KB_TRY(kb_json_set(next, name, json_incref(value), err));
		}
	}
done:
	json_decref(before);
	return rc;
}

static kb_status check_distinct(const json_t *points, kb_error *err)
{
	char digest[KB_ID_SIZE];
	kb_index seen = {0};
	kb_status rc = KB_OK;

	for (size_t i = 0; i < json_array_size(points); i++) {
		KB_TRY(kb_json_digest(digest, json_incref(json_array_get(points, i)), err));
		if (kb_index_has(&seen, digest))
			KB_TRY(kb_fail(err, KB_EINPUT, "a value or a shape is repeated; remove it"));
		KB_TRY(kb_index_set(&seen, digest, i, err));
	}
done:
	kb_index_dispose(&seen);
	return rc;
}

/* What all cases of an implementation share. They all get the spec's workload name, so that they compare. */
static kb_status make_base(json_t **out, const json_t *written, const json_t *patch, kb_error *err)
{
	static const char *const fixed[] = {"name", "seed", "workload", "matrix"};
	json_t *named = NULL;
	kb_status rc;

	if ((*out = json_deep_copy(written)) == NULL)
		return kb_fail_memory(err);
	if (!json_is_object(patch))
		return kb_fail(err, KB_EINPUT, "expected an object with the keys of the spec that it changes");
	for (size_t i = 0; i < KB_COUNT(fixed); i++)
		if (json_object_get(patch, fixed[i]) != NULL)
			return kb_fail(err, KB_EINPUT, "\"%s\" is the same for all implementations; move it to the top",
			               fixed[i]);
	for (const kb_runner_kind *const *own = kb_runner_kinds; *own != NULL; own++)
		for (const kb_runner_kind *const *other = kb_runner_kinds; *other != NULL; other++)
			if (other != own && json_is_object(json_object_get(patch, (*own)->name)))
				json_object_del(*out, (*other)->name);
	json_object_del(*out, "matrix");
	KB_PASS(merge(*out, patch, err));
	if (kb_json_at(*out, "workload.name") != NULL ||
	    json_object_get(*out, kb_runner_with(KB_TAKES_PROBLEM)->name) != NULL)
		return KB_OK;
	named = json_pack("{s{ss}}", "workload", "name", kb_json_text(written, "name"));
	rc = named != NULL ? merge(*out, named, err) : kb_fail_memory(err);
	json_decref(named);
	return rc;
}

static kb_status add_implementation(json_t *cases, kb_index *taken, const json_t *written, const char *name,
                                    const json_t *patch, const json_t *points, kb_error *err)
{
	json_t *base, *point;
	kb_status rc;
	size_t i;

	rc = make_base(&base, written, patch, err);
	KB_TRY(kb_within(rc, err, "implementations: %s", name));
	json_array_foreach (points, i, point)
		KB_TRY(add_case(cases, taken, base, name, point, err));
done:
	json_decref(base);
	return rc;
}

static bool has_value(const kb_workload *workload, const char *name, const json_t *value, kb_arena *arena)
{
	const kb_workload_axis *axis = kb_axes_find(&workload->axes, name);

	if (kb_json_is_whole(value, -KB_JSON_INTEGER_MAX, KB_JSON_INTEGER_MAX))
		return axis != NULL && (double)axis->value == json_number_value(value);
	return kb_text_equal(kb_pairs_find(&workload->parameters, name), kb_json_as_text(arena, value));
}

static bool has_values(const kb_workload *workload, json_t *shape, kb_arena *arena)
{
	const char *name;
	json_t *value;

	json_object_foreach (shape, name, value)
		if (!has_value(workload, name, value, arena))
			return false;
	return true;
}

/* Leave only what the plan may have come from. */
static kb_status narrow(matrix *self, const kb_plan *plan, kb_arena *arena, kb_error *err)
{
	const matrix all = *self;
	json_t *value, *values;
	const char *name;
	size_t i;

	*self = (matrix){kb_arena_keep(arena, json_object()), kb_arena_keep(arena, json_array()),
	                 kb_arena_keep(arena, json_object())};
	json_array_foreach (all.shapes, i, value)
		if (has_values(&plan->workload, value, arena))
			KB_PASS(kb_json_append(self->shapes, json_incref(value), err));
	json_object_foreach (all.axes, name, values) {
		KB_PASS(kb_json_set(self->axes, name, json_array(), err));
		json_array_foreach (values, i, value)
			if (has_value(&plan->workload, name, value, arena))
				KB_PASS(kb_json_append(json_object_get(self->axes, name), json_incref(value), err));
	}
	json_object_foreach (all.implementations, name, value)
		if (name[0] == '\0' || kb_text_equal(name, plan->implementation))
			KB_PASS(kb_json_set(self->implementations, name, json_incref(value), err));
	return kb_arena_check(arena, err);
}

/* `wanted` may be NULL. */
static kb_status expand(json_t **out, const json_t *written, const kb_plan *wanted, kb_error *err)
{
	json_t *points = NULL, *cases = json_array(), *value;
	kb_arena arena = {0};
	kb_index taken = {0};
	matrix self = {0};
	const char *name;
	size_t count;
	kb_status rc;

	*out = NULL;
	KB_TRY(kb_fields_read(&self, json_object_get(written, "matrix"), matrix_fields,
	                      (kb_reader){&arena, KB_UNKNOWN_REFUSE}, err));
	if (wanted != NULL)
		KB_TRY(narrow(&self, wanted, &arena, err));
	points = json_incref(self.shapes);
	for (size_t i = 0; i < json_array_size(points) || !json_is_array(points); i++)
		if (!json_is_object(json_array_get(points, i)))
			KB_TRY(kb_fail(err, KB_EINPUT, "shapes: expected a list of objects"));
	json_object_foreach (self.axes, name, value)
		KB_TRY(cross(&points, name, value, err));
	KB_TRY(check_distinct(points, err));
	count = json_array_size(points) * json_object_size(self.implementations);
	if (count == 0 || count > CASES_MAX)
		KB_TRY(kb_fail(err, KB_EINPUT, "has %zu cases; expected 1 to %d", count, CASES_MAX));
	json_object_foreach (self.implementations, name, value)
		KB_TRY(add_implementation(cases, &taken, written, name, value, points, err));
	*out = json_incref(cases);
done:
	kb_arena_dispose(&arena);
	kb_index_dispose(&taken);
	json_decref(points);
	json_decref(cases);
	return kb_within(rc, err, "matrix");
}

kb_status kb_matrix_expand(json_t **out, const json_t *written, kb_error *err)
{
	return expand(out, written, NULL, err);
}

kb_status kb_matrix_find(json_t **out, const json_t *written, const kb_plan *plan, kb_error *err)
{
	kb_status rc = expand(out, written, plan, err);

	return rc == KB_EINPUT
	               ? kb_fail(err, KB_EINPUT, "its matrix has no case with this implementation and these axes")
	               : rc;
}
