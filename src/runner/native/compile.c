#include "runner/native/compile.h"

#include "model/runners/native_build.h"
#include "runner/code.h"
#include "toolchain/install.h"

kb_status kb_compile_native(kb_execution *run, kb_error *err)
{
	bool cuda = run->device.is_gpu;
	const char *advice = run->stored != NULL ? "; " KB_ENV_ADVICE : "";
	kb_build_steps steps = {0};

	if (cuda && !run->space.sandbox.has_nvcc)
		return kb_fail(err, KB_ETOOL, "nvcc is not on PATH or under CUDA_HOME; install the CUDA Toolkit%s",
		               advice);
	if (kb_pairs_find(&run->result.toolchain, "cc") == NULL)
		return kb_fail(err, KB_ETOOL, "there is no cc; install a C compiler, or put it on PATH%s", advice);
	kb_notify(run->listener, KB_NOTICE_PROGRESS, "building with %s", cuda ? "nvcc" : "cc");
	kb_native_list_build(&steps, &run->result.plan.recipe,
	                     (kb_build_target){&run->device.entry, run->space.sandbox.root, false}, &run->result.arena);
	KB_PASS(kb_arena_check(&run->result.arena, err));
	KB_EACH (step, steps)
		KB_PASS(kb_step_run_command(NULL, run,
		                            (kb_step){.name = step->name,
		                                      .failure = step->is_harness ? KB_RUN_UNSET : KB_RUN_COMPILE_ERROR,
		                                      .is_build = true},
		                            &step->argv, err));
	return kb_code_add(run, "build/kernel.so", err);
}
