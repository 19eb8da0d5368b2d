/* Finding the file of a repository's benchmark program. */
#ifndef KB_INIT_COMMAND_BENCHMARK_H
#define KB_INIT_COMMAND_BENCHMARK_H

#include "init/project.h"

#define KB_PYTEST_BENCHMARK "def test\\w*\\([^)]*\\bbenchmark\\b"

/*
 * The likeliest one, or NULL. `sample` is output of it, or NULL. Unless `is_quiet`, the listener is told of the choice
 * and the runners-up.
 */
kb_project_file *kb_benchmark_choose(kb_project *project, const char *sample, bool is_quiet);

/* The file that the user named, from the current folder or from the spec's. */
kb_status kb_benchmark_take(kb_project_file **out, kb_project *project, const char *given, kb_error *err);

/* Ask for the arguments that it cannot start without. */
void kb_benchmark_ask_arguments(kb_project *project, kb_project_file *benchmark);

#endif
