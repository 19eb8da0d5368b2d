/* Guessing how CMake builds a benchmark, without running it. */
#ifndef KB_INIT_COMMAND_CMAKE_H
#define KB_INIT_COMMAND_CMAKE_H

#include "init/sources.h"

typedef struct {
	const char *root;   /* the folder to configure */
	const char *target; /* NULL if it cannot be told */
	const char *base;   /* the folder from which `place` starts */
	const char *place;  /* the folder of the program */
	kb_texts libraries; /* the names of the project's shared libraries that it links */
	kb_texts variables; /* those without which CMake stops */
} kb_cmake_build;

/* `lists` is the CMakeLists.txt nearest to the benchmark. What the build reads is added to the sources. */
kb_cmake_build kb_cmake_guess(kb_sources *sources, kb_project_file *lists);

#endif
