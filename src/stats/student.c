#include "stats/student.h"

#include <math.h>

/*
 * With t = sqrt(freedom) tan(angle), the density of the angle is proportional to cos(angle)^(freedom - 1).
 * That is smooth and bounded, so Simpson's rule integrates it and Newton's method inverts the integral.
 */
static double density(double angle, double freedom)
{
	return pow(cos(angle), freedom - 1);
}

static double integral(double from, double width, double freedom)
{
	int steps = 2 * (int)ceil(128 * fmin(fabs(width) * sqrt(freedom), 8) + 1);
	double step = width / steps, sum = density(from, freedom) + density(from + width, freedom);

	for (int i = 1; i < steps; i++)
		sum += (i % 2 == 1 ? 4 : 2) * density(from + i * step, freedom);
	return sum * step / 3;
}

double kb_student_quantile(double probability, double freedom)
{
	int sign;
	double whole = sqrt(M_PI) * exp(lgamma_r(freedom / 2, &sign) - lgamma_r((freedom + 1) / 2, &sign));
	double missing = (probability - 0.5) * whole, angle = 0;

	/* The integral is concave, so the steps approach the root from below and never pass it. */
	for (int i = 0; i < 100; i++) {
		double step = missing / density(angle, freedom);

		missing -= integral(angle, step, freedom);
		angle += step;
		if (step <= 1e-14 * angle)
			break;
	}
	return sqrt(freedom) * tan(angle);
}
