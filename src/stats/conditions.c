#include "stats/conditions.h"

#include "base/error.h"

#include <math.h>

#define AMOUNT(name) \
	{ \
		.key = (name), .type = KB_FIELD_NUMBER, .high = 1e9 \
	}

const kb_field kb_condition_fields[] = {
        AMOUNT("lowestClockMHz"),
        AMOUNT("highestClockMHz"),
        AMOUNT("memoryClockMHz"),
        AMOUNT("powerLimitWatts"),
        AMOUNT("temperatureCelsius"),
        {.key = "ecc", .type = KB_FIELD_BOOLEAN},
        {.key = "mig", .type = KB_FIELD_BOOLEAN},
        {.key = "throttleReasons", .type = KB_FIELD_WHOLE, .high = UINT32_MAX},
        {.key = "otherProcesses", .type = KB_FIELD_WHOLE, .high = UINT32_MAX},
        {0},
};

/* NVML's bits. The power cap is normal under load. */
enum { POWER_CAP = 0x4, HARDWARE = 0x8, THERMAL = 0x20 | 0x40, POWER_BRAKE = 0x80 };

/* How many launches have any of these bits in the key's value. */
static size_t count_with(const json_t *conditions, const char *key, uint32_t bits)
{
	size_t count = 0, i;
	json_t *launch;

	json_array_foreach (conditions, i, launch)
		count += ((uint32_t)json_number_value(json_object_get(launch, key)) & bits) != 0;
	return count;
}

void kb_conditions_explain(kb_buf *out, const json_t *conditions)
{
	static const struct {
		const char *key;
		uint32_t bits;
		const char *cause;
	} causes[] = {
	        {"throttleReasons", THERMAL, "a thermal slowdown"},
	        {"throttleReasons", HARDWARE, "a hardware slowdown"},
	        {"throttleReasons", POWER_BRAKE, "a power brake slowdown"},
	        {"otherProcesses", UINT32_MAX, "a GPU shared with another process"},
	};
	size_t start = out->len;

	for (size_t i = 0; i < KB_COUNT(causes); i++) {
		size_t count = count_with(conditions, causes[i].key, causes[i].bits);

		if (count > 0)
			kb_buf_printf(out, "%s%s in %zu of %zu launches", out->len > start ? " and " : "",
			              causes[i].cause, count, json_array_size(conditions));
	}
}

void kb_conditions_name_reasons(kb_buf *out, const json_t *launch)
{
	static const struct {
		uint32_t bits;
		const char *name;
	} reasons[] = {
	        {POWER_CAP, "power cap"}, {THERMAL, "heat"}, {HARDWARE, "hardware"}, {POWER_BRAKE, "power brake"}};
	const json_t *mask = json_object_get(launch, "throttleReasons");
	size_t start = out->len;

	for (size_t i = 0; i < KB_COUNT(reasons); i++)
		if ((uint32_t)json_number_value(mask) & reasons[i].bits)
			kb_buf_printf(out, "%s%s", out->len > start ? ", " : "", reasons[i].name);
	if (out->len == start)
		kb_buf_puts(out, mask != NULL ? "nothing" : "unknown");
}

bool kb_conditions_are_known(const json_t *conditions)
{
	json_t *launch;
	size_t i;

	json_array_foreach (conditions, i, launch)
		if (json_object_get(launch, "throttleReasons") == NULL ||
		    json_object_get(launch, "otherProcesses") == NULL)
			return false;
	return json_array_size(conditions) > 0;
}

static void add_range(kb_buf *out, size_t start, const json_t *conditions, const char *const keys[2],
                      const char *before, const char *unit)
{
	double low = NAN, high = NAN;
	json_t *launch;
	size_t i;

	json_array_foreach (conditions, i, launch)
		for (int k = 0; k < 2 && keys[k] != NULL; k++) {
			low = fmin(low, kb_json_number(launch, keys[k]));
			high = fmax(high, kb_json_number(launch, keys[k]));
		}
	if (isnan(low))
		return;
	kb_buf_printf(out, "%s%s%g", out->len > start ? ", " : "", before, low);
	if (high > low)
		kb_buf_printf(out, " to %g", high);
	kb_buf_printf(out, " %s", unit);
}

void kb_conditions_describe(kb_buf *out, const json_t *conditions)
{
	const json_t *ecc = json_object_get(json_array_get(conditions, 0), "ecc");
	size_t start = out->len;

	add_range(out, start, conditions, (const char *[]){"lowestClockMHz", "highestClockMHz"}, "SM ", "MHz");
	add_range(out, start, conditions, (const char *[]){"memoryClockMHz", NULL}, "memory ", "MHz");
	add_range(out, start, conditions, (const char *[]){"temperatureCelsius", NULL}, "", "°C");
	add_range(out, start, conditions, (const char *[]){"powerLimitWatts", NULL}, "limit ", "W");
	if (count_with(conditions, "throttleReasons", POWER_CAP) > 0)
		kb_buf_printf(out, "%sat the power cap", out->len > start ? ", " : "");
	if (ecc != NULL)
		kb_buf_printf(out, "%sECC %s", out->len > start ? ", " : "", json_is_true(ecc) ? "on" : "off");
	if (out->len == start)
		kb_buf_puts(out, "unknown");
}
