/* The command runner's part of a recipe: any program that times itself and prints the result. */
#ifndef KB_MODEL_RUNNERS_COMMAND_RECIPE_H
#define KB_MODEL_RUNNERS_COMMAND_RECIPE_H

#include "model/label.h"

/* The keys of a spec that say how to read a format. */
enum {
	KB_TAKES_UNIT = 1,
	KB_TAKES_PATTERN = 2,
	KB_TAKES_VALUE = 4, /* "time" or "rate" among the columns, and "where" */
	KB_TAKES_IMPLEMENTATION = 8,
	KB_TAKES_AXES = 16,
	KB_TAKES_ROWS = 32,
	KB_TAKES_TABLE = KB_TAKES_UNIT | KB_TAKES_VALUE | KB_TAKES_IMPLEMENTATION | KB_TAKES_AXES
};

/* The formats of such output, each with its name in a spec and its keys. A row needs its kb_NAME_format in formats/. */
#define KB_OUTPUT_FORMATS(X) \
	X(lines, "lines", KB_TAKES_UNIT) \
	X(pattern, "pattern", KB_TAKES_UNIT | KB_TAKES_PATTERN) \
	X(csv, "csv", KB_TAKES_TABLE) \
	X(json, "json", KB_TAKES_TABLE | KB_TAKES_ROWS) \
	X(perf_report, "perf-report", KB_TAKES_UNIT | KB_TAKES_AXES) \
	X(pytest, "pytest-benchmark", KB_TAKES_IMPLEMENTATION) \
	X(nvbench, "nvbench", 0) \
	X(gbench, "google-benchmark", 0)

/* Where a table has each thing. The value of a pair is the name of a column. */
typedef struct {
	kb_pairs time, rate; /* by implementation; a single column has the name "" */
	const char *implementation, *unit;
	kb_pairs axes;
} kb_columns;

typedef struct {
	kb_texts build, run, check; /* each a program and its arguments */
	kb_maybe_bool fresh_seed;
	const char *format, *unit;
	const char *output; /* the file that the program writes; NULL for standard output */
	const char *pattern;
	const char *rows; /* a JSON Pointer */
	kb_columns columns;
	kb_pairs where;              /* the values that a row must have, by column */
	const char *passed, *failed; /* patterns for what the program prints about its own check */
	kb_case_label label;         /* of a program that reports several cases, the one that this run is */
} kb_command_recipe;

#endif
