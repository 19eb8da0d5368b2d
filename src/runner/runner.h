/* A runner builds a kernel, launches it and checks its output. Each has a folder here, and a row in KB_RUNNERS. */
#ifndef KB_RUNNER_RUNNER_H
#define KB_RUNNER_RUNNER_H

#include "runner/execution.h"

/* In the order of their calls. All but `launch` may be NULL. */
typedef struct {
	kb_status (*check_sources)(const kb_execution *run, kb_error *err); /* of a new run, once they are staged */
	kb_status (*build)(kb_execution *run, kb_error *err);               /* after the recipe's own build steps */
	kb_status (*prepare)(kb_execution *run, kb_error *err);
	kb_status (*ready)(kb_execution *run, int launch, kb_error *err); /* while nothing is being timed */
	kb_status (*launch)(kb_execution *run, const char *name, int launch, kb_error *err); /* adds its samples */
	void (*stop)(
	        kb_execution *run); /* ends what still runs; it is called whatever has happened, and perhaps twice */
	kb_status (*finish)(kb_execution *run, kb_error *err);
	kb_status (*recheck)(kb_execution *run, kb_error *err); /* once the artifacts are safe */
	kb_status (*select)(kb_execution *run, kb_error *err);  /* the samples of the plan's case, among `cases` */
} kb_runner;

#define KB_RUNNER(name) extern const kb_runner kb_##name##_runner;
KB_RUNNERS(KB_RUNNER)

/* Without a known runner, one that has no function. */
static inline const kb_runner *kb_runner_of(const kb_recipe *recipe)
{
	static const kb_runner none;

#define KB_RUNNER_IF_NAMED(name) \
	if (kb_text_equal(recipe->runner, #name)) \
		return &kb_##name##_runner;
	KB_RUNNERS(KB_RUNNER_IF_NAMED)
	return &none;
}

#endif
