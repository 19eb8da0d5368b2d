/* Making a lock from the records that conda and Python's installers leave. Nothing is run. */
#ifndef KB_TOOLCHAIN_LOCK_H
#define KB_TOOLCHAIN_LOCK_H

#include "toolchain/python.h"

/*
 * Fill in the result's lock: all of each conda environment that its compilers or Python lie in, and its Python packages
 * with those that they depend on. `python` is {0} if the run used none.
 */
kb_status kb_lock_record(kb_result *result, const kb_sandbox *sandbox, const kb_python *python, kb_error *err);

/* Add the packages of a conda environment, but none whose name is there already. Any other folder has none. */
kb_status kb_lock_add_conda(kb_lock *lock, const char *prefix, kb_arena *arena, kb_error *err);

/* Add the distributions of these names in these folders, and those that they need. With `names` NULL, add all. */
kb_status kb_lock_add_python(kb_lock *lock, const kb_texts *folders, const kb_texts *names, kb_arena *arena,
                             kb_error *err);

#endif
