/* The command runner's part of a recipe: any program that times itself and prints the result. */
#ifndef KB_MODEL_RUNNERS_COMMAND_RECIPE_H
#define KB_MODEL_RUNNERS_COMMAND_RECIPE_H

#include "base/fields.h"

/* The formats of such output, each with its name in a spec. A row needs its kb_NAME_format in formats/. */
#define KB_OUTPUT_FORMATS(X) X(lines, "lines") X(nvbench, "nvbench") X(gbench, "google-benchmark")

typedef struct {
	kb_texts build, run, check; /* each a program and its arguments */
	kb_maybe_bool fresh_seed;
	const char *format, *unit;
	const char *output;    /* the file that the program writes; NULL for standard output */
	const char *case_name; /* of a program that reports several cases, the one that this run is */
} kb_command_recipe;

#endif
