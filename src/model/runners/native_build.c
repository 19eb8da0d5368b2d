#include "model/runners/native_build.h"

#include "base/error.h"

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

static void start_command(kb_list *argv, kb_build_target target, bool cuda, int level, const kb_texts *flags)
{
	kb_list_add(argv, cuda ? "nvcc" : "cc");
	kb_list_printf(argv, "-O%d", level);
	/* The shared runtime, so that the harness sees the errors of the kernel's launches. */
	if (cuda)
		kb_list_words(argv, "-cudart shared");
	if (cuda && !any_item(flags, names_architecture))
		kb_list_printf(argv, "-arch=%s", kb_text_or(target.device->architecture, ""));
	kb_list_printf(argv, "-I%s/harness", target.root);
}

/* This disposes of `argv`. */
static void add_step(kb_build_steps *out, kb_build_step step, kb_list *argv, kb_arena *arena)
{
	for (size_t i = 0; i < argv->count; i++)
		KB_PUSH(arena, &step.argv, kb_arena_copy(arena, argv->items[i]));
	KB_PUSH(arena, out, step);
	arena->failed |= argv->failed;
	kb_list_dispose(argv);
}

static void add_harness(kb_build_steps *out, kb_build_target target, bool cuda, kb_arena *arena)
{
	const char *backend = cuda ? "cuda" : "cpu";
	const char *const units[] = {"files", "calls", "audit", backend};
	kb_list argv = {0};

	/* As one unit and lightly optimised, which halves the time that every run spends on it. */
	start_command(&argv, target, cuda, target.has_early_harness ? 3 : 1, &(kb_texts){0});
	if (cuda)
		kb_list_add(&argv, "--no-device-link");
	kb_list_add(&argv, "-o");
	kb_list_printf(&argv, "%s/build/harness-%s", target.root, backend);
	for (size_t i = 0; i < KB_COUNT(units) && !target.has_early_harness; i++) {
		kb_list_add(&argv, "-include");
		kb_list_printf(&argv, "%s/harness/%s.c", target.root, units[i]);
	}
	kb_list_printf(&argv, "%s/harness/main.c", target.root);
	if (target.has_early_harness)
		kb_list_printf(&argv, "%s/harness/%s.c", target.root, backend);
	kb_list_words(&argv, "-ldl -lm");
	add_step(out, (kb_build_step){.name = cuda ? "build CUDA harness" : "build harness", .is_harness = true}, &argv,
	         arena);
}

static void add_library(kb_build_steps *out, kb_build_target target, const char *name, const kb_native_code *code,
                        bool cuda, kb_arena *arena)
{
	kb_list argv = {0};

	start_command(&argv, target, cuda, 3, &code->flags);
	kb_list_words(&argv, cuda ? "-shared -Xcompiler -fPIC" : "-shared -fPIC");
	kb_list_words(&argv, "-Xlinker --no-undefined");
	kb_list_add_texts(&argv, &code->flags);
	kb_list_add(&argv, "-o");
	kb_list_printf(&argv, "%s/build/%s.so", target.root, name);
	KB_EACH (file, code->files)
		kb_list_printf(&argv, "%s%s", **file == '-' || **file == '@' ? "./" : "", *file);
	KB_EACH (library, code->libraries)
		kb_list_printf(&argv, "-l%s", *library);
	kb_list_words(&argv, !cuda && any_item(&code->files, is_cplusplus) ? "-lstdc++ -lm" : "-lm");
	add_step(out, (kb_build_step){.name = kb_arena_printf(arena, "build %s", name)}, &argv, arena);
}

void kb_native_list_build(kb_build_steps *out, const kb_recipe *recipe, kb_build_target target, kb_arena *arena)
{
	const kb_native_recipe *native = &recipe->native;
	bool cuda = !kb_device_is_cpu(target.device), cuda_reference = native->reference_device == KB_REFERENCE_CUDA;

	add_harness(out, target, cuda, arena);
	if (cuda && !cuda_reference)
		add_harness(out, target, false, arena);
	add_library(out, target, "reference", &native->reference, cuda_reference, arena);
	add_library(out, target, "kernel", cuda ? &native->cuda : &native->cpu, cuda, arena);
}
