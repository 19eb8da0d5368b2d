#include "runner/native/compile.h"

#include "runner/code.h"

#include <stdio.h>

static bool any_item(const kb_texts *texts, bool (*test)(const char *item))
{
	KB_EACH (item, *texts)
		if (test(*item))
			return true;
	return false;
}

static bool names_architecture(const char *flag)
{
	return kb_text_starts(flag, "-arch") || kb_text_starts(flag, "--gpu-architecture") ||
	       kb_text_starts(flag, "-gencode") || kb_text_starts(flag, "--generate-code");
}

static bool is_cplusplus(const char *file)
{
	return kb_text_ends(file, ".cc") || kb_text_ends(file, ".cpp") || kb_text_ends(file, ".cxx");
}

static void start_command(kb_list *argv, const kb_execution *run, bool cuda, int level, const kb_texts *flags)
{
	kb_list_add(argv, cuda ? "nvcc" : "cc");
	kb_list_printf(argv, "-O%d", level);
	/* The shared runtime, so that the harness sees the errors of the kernel's launches. */
	if (cuda)
		kb_list_words(argv, "-cudart shared");
	if (cuda && !any_item(flags, names_architecture))
		kb_list_printf(argv, "-arch=%s", kb_text_or(run->device.entry.architecture, ""));
	kb_list_printf(argv, "-I%s/harness", run->space.sandbox.root);
}

static kb_status build_harness(kb_execution *run, bool cuda, kb_error *err)
{
	const char *root = run->space.sandbox.root, *backend = cuda ? "cuda" : "cpu";
	const char *const parts[] = {"files", "calls", "audit", backend};
	kb_list argv = {0};
	kb_status rc;

	start_command(&argv, run, cuda, 1, &(kb_texts){0});
	if (cuda)
		kb_list_add(&argv, "--no-device-link");
	kb_list_add(&argv, "-o");
	kb_list_printf(&argv, "%s/build/harness-%s", root, backend);
	/* As one unit and lightly optimised, which halves the time that every run spends on it. */
	for (size_t i = 0; i < KB_COUNT(parts); i++) {
		kb_list_add(&argv, "-include");
		kb_list_printf(&argv, "%s/harness/%s.c", root, parts[i]);
	}
	kb_list_printf(&argv, "%s/harness/main.c", root);
	kb_list_words(&argv, "-ldl -lm");
	rc = kb_step_run(
	        NULL, run,
	        &(kb_step){.name = cuda ? "build CUDA harness" : "build harness", .argv = &argv, .is_build = true},
	        err);
	kb_list_dispose(&argv);
	return rc;
}

static kb_status build_library(kb_execution *run, const char *name, const kb_native_code *code, bool cuda,
                               kb_error *err)
{
	char step[32];
	kb_list argv = {0};
	kb_status rc;

	start_command(&argv, run, cuda, 3, &code->flags);
	kb_list_words(&argv, cuda ? "-shared -Xcompiler -fPIC" : "-shared -fPIC");
	kb_list_words(&argv, "-Xlinker --no-undefined");
	kb_list_add_texts(&argv, &code->flags);
	kb_list_add(&argv, "-o");
	kb_list_printf(&argv, "%s/build/%s.so", run->space.sandbox.root, name);
	KB_EACH (file, code->files)
		kb_list_printf(&argv, "%s%s", **file == '-' || **file == '@' ? "./" : "", *file);
	KB_EACH (library, code->libraries)
		kb_list_printf(&argv, "-l%s", *library);
	kb_list_words(&argv, !cuda && any_item(&code->files, is_cplusplus) ? "-lstdc++ -lm" : "-lm");
	snprintf(step, sizeof step, "build %s", name);
	rc = kb_step_run(NULL, run,
	                 &(kb_step){.name = step, .argv = &argv, .failure = KB_RUN_COMPILE_ERROR, .is_build = true},
	                 err);
	kb_list_dispose(&argv);
	return rc;
}

kb_status kb_compile_native(kb_execution *run, kb_error *err)
{
	const kb_native_recipe *native = &run->result.plan.recipe.native;
	bool cuda = run->device.is_gpu, cuda_reference = native->reference_device == KB_REFERENCE_CUDA;

	if (cuda && !run->space.sandbox.has_nvcc)
		return kb_fail(err, KB_ETOOL, "nvcc is not on PATH or under CUDA_HOME; install the CUDA Toolkit");
	if (kb_pairs_find(&run->result.toolchain, "cc") == NULL)
		return kb_fail(err, KB_ETOOL, "there is no cc; install a C compiler, or put it on PATH");
	kb_notify(run->listener, KB_NOTICE_PROGRESS, "building with %s", cuda ? "nvcc" : "cc");
	KB_PASS(build_harness(run, cuda, err));
	if (cuda && !cuda_reference)
		KB_PASS(build_harness(run, false, err));
	KB_PASS(build_library(run, "reference", &native->reference, cuda_reference, err));
	KB_PASS(build_library(run, "kernel", cuda ? &native->cuda : &native->cpu, cuda, err));
	return kb_code_add(run, "build/kernel.so", err);
}
