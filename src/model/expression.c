#include "model/expression.h"

#include "base/error.h"
#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define SPACES " \t\n"

/* The limit on the text's length also bounds the recursion. */
typedef struct {
	const char *at;
	const kb_axes *axes;
	kb_error *err;
} parser;

/* Unlike fmin and fmax, these do not hide an undefined argument. */
static double smaller(double a, double b)
{
	return a < b || isnan(a) ? a : b;
}

static double larger(double a, double b)
{
	return a > b || isnan(a) ? a : b;
}

static const struct function {
	const char *name;
	double (*of_one)(double);
	double (*of_two)(double, double);
} functions[] = {{"ceil", ceil, NULL}, {"floor", floor, NULL}, {"log2", log2, NULL},
                 {"sqrt", sqrt, NULL}, {"min", NULL, smaller}, {"max", NULL, larger}};

static kb_status read_sum(double *out, parser *self);

static bool take(parser *self, const char *token)
{
	self->at += strspn(self->at, SPACES);
	if (!kb_text_starts(self->at, token))
		return false;
	self->at += strlen(token);
	return true;
}

static kb_status expected(const parser *self, const char *what)
{
	if (*self->at == '\0')
		return kb_fail(self->err, KB_EINPUT, "expected %s at the end", what);
	return kb_fail(self->err, KB_EINPUT, "expected %s before \"%.*s\"", what, (int)kb_text_prefix(self->at, 20),
	               self->at);
}

static kb_status read_number(double *out, parser *self)
{
	locale_t own = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
	const char *start = self->at;
	char *end;

	*out = strtod(start, &end);
	uselocale(own);
	self->at = end;
	return end > start ? KB_OK : expected(self, "a number");
}

static kb_status read_call(double *out, parser *self, const char *name)
{
	for (const struct function *function = functions; function < functions + KB_COUNT(functions); function++) {
		double second = NAN;

		if (!kb_text_equal(function->name, name))
			continue;
		KB_PASS(read_sum(out, self));
		if (function->of_two != NULL)
			KB_PASS(take(self, ",") ? read_sum(&second, self) : expected(self, "\",\""));
		*out = function->of_two != NULL ? function->of_two(*out, second) : function->of_one(*out);
		return take(self, ")") ? KB_OK : expected(self, "\")\"");
	}
	return kb_fail(self->err, KB_EINPUT, "there is no function \"%s\"; use ceil, floor, log2, sqrt, min or max",
	               name);
}

static kb_status explain_absence(const parser *self, const char *name)
{
	kb_buf names = {0};
	kb_status rc;

	KB_EACH (axis, *self->axes)
		kb_text_put_listed(&names, axis->name, (size_t)(axis - self->axes->items), self->axes->count, " and ");
	rc = kb_fail(self->err, KB_EINPUT, "there is no axis \"%s\"; the workload has %.200s", name,
	             kb_text_or(kb_buf_text(&names), "none"));
	kb_buf_dispose(&names);
	return rc;
}

static kb_status read_name(double *out, parser *self)
{
	size_t len = strspn(self->at, LETTERS DIGITS "_");
	const kb_workload_axis *axis;
	char name[80]; /* longer than any axis's */

	snprintf(name, sizeof name, "%.*s", (int)len, self->at);
	self->at += len;
	if (take(self, "("))
		return read_call(out, self, name);
	if (self->axes == NULL)
		return KB_OK;
	if ((axis = kb_axes_find(self->axes, name)) == NULL)
		return explain_absence(self, name);
	*out = (double)axis->value;
	return KB_OK;
}

static kb_status read_operand(double *out, parser *self)
{
	*out = NAN;
	if (take(self, "(")) {
		KB_PASS(read_sum(out, self));
		return take(self, ")") ? KB_OK : expected(self, "\")\"");
	}
	if (strspn(self->at, DIGITS ".") > 0)
		return read_number(out, self);
	return strspn(self->at, LETTERS) > 0 ? read_name(out, self) : expected(self, "a number, an axis or \"(\"");
}

static kb_status read_power(double *out, parser *self)
{
	double exponent;

	if (take(self, "-")) {
		KB_PASS(read_power(out, self));
		*out = -*out;
		return KB_OK;
	}
	KB_PASS(read_operand(out, self));
	if (take(self, "**") || take(self, "^")) {
		KB_PASS(read_power(&exponent, self));
		*out = pow(*out, exponent);
	}
	return KB_OK;
}

static kb_status read_product(double *out, parser *self)
{
	KB_PASS(read_power(out, self));
	for (;;) {
		bool rounds = take(self, "//"), divides = rounds || take(self, "/");
		double factor;

		if (!divides && !take(self, "*"))
			return KB_OK;
		KB_PASS(read_power(&factor, self));
		*out = !divides ? *out * factor : factor != 0 ? *out / factor : NAN;
		if (rounds)
			*out = floor(*out);
	}
}

static kb_status read_sum(double *out, parser *self)
{
	KB_PASS(read_product(out, self));
	for (;;) {
		bool subtracts = take(self, "-");
		double term;

		if (!subtracts && !take(self, "+"))
			return KB_OK;
		KB_PASS(read_product(&term, self));
		*out += subtracts ? -term : term;
	}
}

kb_status kb_expression_value(double *out, const char *text, const kb_axes *axes, kb_error *err)
{
	parser self = {text, axes, err};
	double value;

	*out = NAN;
	if (strlen(text) > KB_EXPRESSION_MAX)
		return kb_fail(err, KB_EINPUT, "is longer than the limit of %d bytes", KB_EXPRESSION_MAX);
	KB_PASS(read_sum(&value, &self));
	if (*self.at != '\0')
		return expected(&self, "an operator such as \"*\"");
	if (axes != NULL && !isfinite(value))
		return kb_fail(err, KB_EINPUT, "is undefined or too large for these axes");
	if (axes != NULL && value <= 0)
		return kb_fail(err, KB_EINPUT, "is %g for these axes; expected a number above 0", value);
	*out = value;
	return KB_OK;
}
