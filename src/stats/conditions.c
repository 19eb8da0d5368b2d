#include "stats/conditions.h"

#include "base/error.h"

#include <math.h>

/* NVML's bits. The power cap is normal under load. */
enum { POWER_CAP = 0x4, HARDWARE = 0x8, THERMAL = 0x20 | 0x40, POWER_BRAKE = 0x80 };

static size_t count_throttled(const kb_conditions *conditions, int64_t bits)
{
	size_t count = 0;

	KB_EACH (launch, *conditions)
		count += (launch->throttle_reasons.value & bits) != 0;
	return count;
}

static void put_cause(kb_buf *out, size_t start, const char *cause, size_t count, const kb_conditions *conditions)
{
	if (count > 0)
		kb_buf_printf(out, "%s%s in %zu of %zu launches", out->len > start ? " and " : "", cause, count,
		              conditions->count);
}

void kb_conditions_explain(kb_buf *out, const kb_conditions *conditions)
{
	size_t start = out->len, shared = 0;

	KB_EACH (launch, *conditions)
		shared += launch->other_processes.value > 0;
	put_cause(out, start, "a thermal slowdown", count_throttled(conditions, THERMAL), conditions);
	put_cause(out, start, "a hardware slowdown", count_throttled(conditions, HARDWARE), conditions);
	put_cause(out, start, "a power brake slowdown", count_throttled(conditions, POWER_BRAKE), conditions);
	put_cause(out, start, "a GPU shared with another process", shared, conditions);
}

void kb_conditions_name_reasons(kb_buf *out, const kb_launch_conditions *launch)
{
	static const struct {
		int64_t bits;
		const char *name;
	} reasons[] = {
	        {POWER_CAP, "power cap"}, {THERMAL, "heat"}, {HARDWARE, "hardware"}, {POWER_BRAKE, "power brake"}};
	size_t start = out->len;

	for (size_t i = 0; i < KB_COUNT(reasons); i++)
		if (launch->throttle_reasons.value & reasons[i].bits)
			kb_buf_printf(out, "%s%s", out->len > start ? ", " : "", reasons[i].name);
	if (out->len == start)
		kb_buf_puts(out, launch->throttle_reasons.is_set ? "nothing" : "unknown");
}

bool kb_conditions_are_known(const kb_conditions *conditions)
{
	KB_EACH (launch, *conditions)
		if (!launch->throttle_reasons.is_set || !launch->other_processes.is_set)
			return false;
	return conditions->count > 0;
}

typedef struct {
	const char *before, *unit;
	double low, high;
} range;

static void widen(range *self, kb_maybe_number value)
{
	self->low = fmin(self->low, kb_number_or_nan(value));
	self->high = fmax(self->high, kb_number_or_nan(value));
}

void kb_conditions_describe(kb_buf *out, const kb_conditions *conditions)
{
	range ranges[] = {{"SM ", "MHz", NAN, NAN},
	                  {"memory ", "MHz", NAN, NAN},
	                  {"", "°C", NAN, NAN},
	                  {"limit ", "W", NAN, NAN}};
	size_t start = out->len;

	KB_EACH (launch, *conditions) {
		widen(&ranges[0], launch->lowest_clock_mhz);
		widen(&ranges[0], launch->highest_clock_mhz);
		widen(&ranges[1], launch->memory_clock_mhz);
		widen(&ranges[2], launch->temperature_celsius);
		widen(&ranges[3], launch->power_limit_watts);
	}
	for (const range *one = ranges; one < ranges + KB_COUNT(ranges); one++)
		if (one->high > one->low)
			kb_buf_printf(out, "%s%s%g to %g %s", out->len > start ? ", " : "", one->before, one->low,
			              one->high, one->unit);
		else if (!isnan(one->low))
			kb_buf_printf(out, "%s%s%g %s", out->len > start ? ", " : "", one->before, one->low, one->unit);
	if (count_throttled(conditions, POWER_CAP) > 0)
		kb_buf_printf(out, "%sat the power cap", out->len > start ? ", " : "");
	if (conditions->count > 0 && conditions->items[0].ecc.is_set)
		kb_buf_printf(out, "%sECC %s", out->len > start ? ", " : "",
		              conditions->items[0].ecc.value ? "on" : "off");
	if (out->len == start)
		kb_buf_puts(out, "unknown");
}
