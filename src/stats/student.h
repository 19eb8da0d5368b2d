#ifndef KB_STATS_STUDENT_H
#define KB_STATS_STUDENT_H

/* Student's t quantile for 0.5 <= probability < 1 and at least 1 degree of freedom, which may be fractional. */
double kb_student_quantile(double probability, double freedom);

#endif
