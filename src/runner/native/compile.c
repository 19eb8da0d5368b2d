#include "runner/native/compile.h"

#include "base/buf.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "runner/code.h"

#include <stdio.h>

static bool any_item(const json_t *array, bool (*test)(const char *item))
{
	for (size_t i = 0; i < json_array_size(array); i++)
		if (test(kb_json_item(array, i)))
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

static void start_command(kb_list *argv, const kb_job *job, bool cuda, int level, const json_t *flags)
{
	kb_list_add(argv, cuda ? "nvcc" : "cc");
	kb_list_printf(argv, "-O%d", level);
	/* The shared runtime, so that the harness sees the errors of the kernel's launches. */
	if (cuda)
		kb_list_words(argv, "-cudart shared");
	if (cuda && !any_item(flags, names_architecture))
		kb_list_printf(argv, "-arch=%s", kb_json_text(job->device.entry, "architecture"));
	kb_list_printf(argv, "-I%s/harness", job->sandbox.root);
}

static kb_status build_harness(kb_job *job, bool cuda, kb_error *err)
{
	const char *root = job->sandbox.root, *backend = cuda ? "cuda" : "cpu";
	const char *const parts[] = {"files", "calls", "audit", backend};
	kb_list argv = {0};
	kb_status rc;

	start_command(&argv, job, cuda, 1, NULL);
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
	rc = kb_job_do(
	        job, &(kb_step){.name = cuda ? "build CUDA harness" : "build harness", .argv = &argv, .is_build = true},
	        err);
	kb_list_dispose(&argv);
	return rc;
}

static kb_status build_library(kb_job *job, const char *name, const json_t *code, bool cuda, kb_error *err)
{
	const json_t *files = json_object_get(code, "files"), *libraries = json_object_get(code, "libraries");
	char step[32];
	kb_list argv = {0};
	kb_status rc;

	start_command(&argv, job, cuda, 3, json_object_get(code, "flags"));
	kb_list_words(&argv, cuda ? "-shared -Xcompiler -fPIC" : "-shared -fPIC");
	kb_list_words(&argv, "-Xlinker --no-undefined");
	kb_json_to_list(&argv, json_object_get(code, "flags"));
	kb_list_add(&argv, "-o");
	kb_list_printf(&argv, "%s/build/%s.so", job->sandbox.root, name);
	for (size_t i = 0; i < json_array_size(files); i++) {
		const char *file = kb_json_item(files, i);

		kb_list_printf(&argv, "%s%s", file[0] == '-' || file[0] == '@' ? "./" : "", file);
	}
	for (size_t i = 0; i < json_array_size(libraries); i++)
		kb_list_printf(&argv, "-l%s", kb_json_item(libraries, i));
	kb_list_words(&argv, !cuda && any_item(files, is_cplusplus) ? "-lstdc++ -lm" : "-lm");
	snprintf(step, sizeof step, "build %s", name);
	rc = kb_job_do(job, &(kb_step){.name = step, .argv = &argv, .failure = "compile_error", .is_build = true}, err);
	kb_list_dispose(&argv);
	return rc;
}

kb_status kb_compile_native(kb_job *job, kb_error *err)
{
	const json_t *native = kb_json_at(job->result.meta, "recipe.native");
	bool cuda = job->device.is_gpu, cuda_reference = kb_json_is(native, "reference.device", "cuda");

	if (cuda && !job->sandbox.has_nvcc)
		return kb_fail(err, KB_ETOOL, "nvcc is not on PATH or under CUDA_HOME; install the CUDA Toolkit");
	if (kb_json_at(job->result.meta, "toolchain.cc") == NULL)
		return kb_fail(err, KB_ETOOL, "there is no cc; install a C compiler, or put it on PATH");
	kb_notify(job->options, KB_NOTICE_PROGRESS, "building with %s", cuda ? "nvcc" : "cc");
	KB_PASS(build_harness(job, cuda, err));
	if (cuda && !cuda_reference)
		KB_PASS(build_harness(job, false, err));
	KB_PASS(build_library(job, "reference", json_object_get(native, "reference"), cuda_reference, err));
	KB_PASS(build_library(job, "kernel", json_object_get(native, cuda ? "cuda" : "cpu"), cuda, err));
	return kb_code_add(job, "build/kernel.so", err);
}
