/* Which Python the user means, found without starting any. */
#ifndef KB_TOOLCHAIN_CHOICE_H
#define KB_TOOLCHAIN_CHOICE_H

#include "base/file.h"

typedef struct {
	char program[PATH_MAX]; /* to start */
	char venv[PATH_MAX];    /* a .venv that nobody named, whose base interpreter `program` is; otherwise empty */
	bool is_default;        /* there is no environment, so it is the python3 on PATH */
} kb_python_choice;

/*
 * `given` is a program, a prefix or NULL. NULL takes the active virtual or conda environment, or else the .venv of the
 * project around `folder` or the current folder, or else python3. `folder` may be NULL.
 */
void kb_python_choose(kb_python_choice *out, const char *given, const char *folder);

/* Whether a program is an interpreter by its name, such as python3.12. */
bool kb_python_is_interpreter(const char *program);

/* Whether `name` is an interpreter, or a program in Python that comes with that choice. */
bool kb_python_has_program(const kb_python_choice *choice, const char *name);

#endif
