/*
 * The virtual environment that the code gets. It is made of links to the user's packages, without the project's own,
 * and lies at the same path on every machine. harness/kbundle_venv.py makes it.
 */
#ifndef KB_TOOLCHAIN_VENV_H
#define KB_TOOLCHAIN_VENV_H

#include "sandbox/mounts.h"
#include "toolchain/python.h"

/* The key in a toolchain for kb_venv's `build`. */
#define KB_PYTHON_BUILD "pythonBuild"

/* A project that the code cannot import unless the spec builds it. */
typedef struct {
	const char *name;
	kb_texts modules;
	const char *folder; /* from the spec's; NULL if it is outside the checkout */
	bool is_listed;     /* in the spec's "packages" */
	bool is_installed;
} kb_withheld;

/* Starts with the members up to `is_incidental`. */
typedef struct {
	const kb_recipe *recipe;
	const kb_result *stored; /* the run that is being repeated, or NULL */
	const char *checkout;    /* the author's; otherwise NULL */
	const char *sources;     /* the main repository's packed files, where no code can change them; may be NULL */
	bool is_incidental;      /* the code is not known to use Python, so its other programs stay as they are */

	const char *prefix, *executable; /* as the code sees them; NULL until it is made */
	const char *build;               /* what decides the bytes of an extension, besides compilers and packages */
	const char *uv;
	KB_ARRAY(kb_withheld) withheld; /* only for an author */
	kb_texts covers;
} kb_venv;

/* Show the code what it needs of `python`, make the environment, and add its variables to `environment`. */
kb_status kb_venv_open(kb_venv *venv, kb_sandbox *sandbox, kb_list *environment, const kb_python *python,
                       kb_arena *arena, kb_error *err);

/* Make it again once the recipe's packages are built, since only then are their names certain. */
kb_status kb_venv_renew(kb_venv *venv, kb_sandbox *sandbox, const kb_python *python, kb_arena *arena, kb_error *err);

#endif
