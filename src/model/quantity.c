#include "model/quantity.h"

#include "base/error.h"
#include "base/text.h"
#include "model/expression.h"

#include <math.h>

const char *const kb_quantity_names[KB_QUANTITIES] = {"speedup", "time", "flops", "bytes"};

static const kb_measure measures[] = {
        {"ns", KB_TIME, 1},          {"us", KB_TIME, 1e3},        {"ms", KB_TIME, 1e6},
        {"s", KB_TIME, 1e9},         {"FLOP/s", KB_FLOPS, 1},     {"kFLOP/s", KB_FLOPS, 1e3},
        {"MFLOP/s", KB_FLOPS, 1e6},  {"GFLOP/s", KB_FLOPS, 1e9},  {"TFLOP/s", KB_FLOPS, 1e12},
        {"PFLOP/s", KB_FLOPS, 1e15}, {"B/s", KB_BYTES, 1},        {"kB/s", KB_BYTES, 1e3},
        {"MB/s", KB_BYTES, 1e6},     {"GB/s", KB_BYTES, 1e9},     {"TB/s", KB_BYTES, 1e12},
        {"MiB/s", KB_BYTES, 0x1p20}, {"GiB/s", KB_BYTES, 0x1p30}, {"TiB/s", KB_BYTES, 0x1p40},
};

kb_status kb_measure_parse(kb_measure *out, const char *unit, kb_error *err)
{
	/* The micro sign and the Greek letter look alike. */
	static const kb_pair spellings[] = {{"\u00b5s", "us"},     {"\u03bcs", "us"},   {"FLOPs/s", "FLOP/s"},
	                                    {"FLOPS/s", "FLOP/s"}, {"FLOPS", "FLOP/s"}, {"FLOPs", "FLOP/s"}};
	const kb_measure *found = NULL;
	kb_buf name = {0};
	kb_status rc;

	kb_buf_puts(&name, unit);
	for (size_t i = 0; i < KB_COUNT(spellings); i++)
		kb_buf_replace(&name, spellings[i].name, spellings[i].value);
	for (size_t i = 0; i < KB_COUNT(measures); i++)
		if (kb_text_equal(kb_buf_text(&name), measures[i].name))
			found = &measures[i];
	rc = kb_buf_check(&name, err);
	kb_buf_dispose(&name);
	KB_PASS(rc);
	if (found == NULL)
		return kb_fail(
		        err, KB_EINPUT,
		        "the unit \"%.40s\" is unknown; use ns, us, ms or s, or a rate such as TFLOP/s, GFLOP/s, "
		        "GB/s or GiB/s",
		        unit);
	*out = *found;
	return KB_OK;
}

kb_measure kb_rate_measure(kb_quantity rate)
{
	return rate == KB_FLOPS ? (kb_measure){"TFLOP/s", rate, 1e12} : (kb_measure){"GB/s", rate, 1e9};
}

const char *kb_work_expression(const kb_workload *workload, kb_quantity rate)
{
	return rate == KB_FLOPS ? workload->flops : rate == KB_BYTES ? workload->bytes : NULL;
}

double kb_work_amount(const kb_workload *workload, kb_quantity rate)
{
	const char *expression = kb_work_expression(workload, rate);
	kb_error unused;
	double amount;

	return expression != NULL && kb_expression_value(&amount, expression, &workload->axes, &unused) == KB_OK
	               ? amount
	               : NAN;
}

void kb_figure_put(kb_buf *out, double value)
{
	/* 9.9996 rounds up to two digits before the point. */
	if (value >= 1e-6 && value < 1e9)
		kb_buf_printf(out, "%.*f", (int)fmax(3 - floor(log10(value / 0.99995)), 0), value);
	else
		kb_buf_printf(out, "%.4g", value);
}

void kb_quantity_put(kb_buf *out, kb_quantity quantity, double value)
{
	char time[32];

	if (!kb_quantity_is_rate(quantity)) {
		kb_buf_puts(out, kb_duration_format(time, sizeof time, value));
		return;
	}
	kb_figure_put(out, value / kb_rate_measure(quantity).size);
	kb_buf_printf(out, " %s", kb_rate_measure(quantity).name);
}
