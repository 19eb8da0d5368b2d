#include "toolchain/needs.h"

#include "base/error.h"
#include "sandbox/sandbox.h"

#include <unistd.h>

enum { PROBE_TIMEOUT_S = 120, ANSWERS_MAX = 2000, NAME_CHARACTERS = 200 };

static kb_status ask(kb_list *lines, kb_site place, bool is_python, const char *action, const kb_list *words,
                     kb_error *err)
{
	kb_command command = {.envp = place.environment->items,
	                      .folder = place.folder,
	                      .split_stdout = true,
	                      .timeout_s = PROBE_TIMEOUT_S};
	kb_exit ending = {0};
	kb_list argv = {0};
	kb_status rc;

	kb_list_add(&argv, is_python ? kb_text_or(place.python, "python3") : "sh");
	if (is_python)
		kb_list_add(&argv, "-B");
	kb_list_printf(&argv, "%s/harness/%s", place.sandbox->root, is_python ? "kbundle_imports.py" : "needs.sh");
	kb_list_add(&argv, action);
	kb_list_extend(&argv, words);
	KB_TRY(kb_list_check(&argv, err));
	command.argv = argv.items;
	rc = kb_sandbox_run(&ending, place.sandbox, &command, err);
	if (rc == KB_ELIMIT || (rc == KB_OK && !kb_exit_is_success(&ending)))
		rc = kb_fail(err, KB_ETOOL, "%s gave no answer in the sandbox", argv.items[0]);
	KB_TRY(rc);
	for (char *rest = ending.out.data, *line; (line = strsep(&rest, "\n")) != NULL && lines->count < ANSWERS_MAX;)
		if (line[0] != '\0')
			kb_list_add(lines, line);
	rc = kb_list_check(lines, err);
done:
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
	return rc;
}

kb_status kb_needs_find_absent(kb_list *out, kb_site place, kb_need kind, const kb_list *names, kb_error *err)
{
	static const char *const actions[] = {
	        [KB_NEED_PROGRAM] = "programs", [KB_NEED_LIBRARY] = "libraries", [KB_NEED_MODULE] = "lacks"};

	KB_PASS(kb_list_check(names, err));
	return names->count > 0 ? ask(out, place, kind == KB_NEED_MODULE, actions[kind], names, err) : KB_OK;
}

kb_status kb_needs_find_nowhere(kb_list *out, kb_site place, const kb_list *names, kb_error *err)
{
	kb_buf folders = {0};
	kb_list words = {0};
	kb_status rc;

	kb_buf_puts(&folders, "/usr/lib:/usr/lib64:/usr/local");
	for (size_t i = 0; i < place.sandbox->folders.count; i++)
		if (kb_path_is_folder(place.sandbox->folders.items[i]))
			kb_buf_printf(&folders, ":%s", place.sandbox->folders.items[i]);
	kb_list_add(&words, kb_buf_text(&folders));
	kb_list_extend(&words, names);
	words.failed |= folders.failed;
	rc = names->count > 0 ? ask(out, place, false, "files", &words, err) : KB_OK;
	kb_buf_dispose(&folders);
	kb_list_dispose(&words);
	return rc;
}

kb_status kb_needs_find_obstacles(kb_list *out, kb_site place, const char *program, kb_error *err)
{
	return ask(out, place, false, "starts", &(kb_list){.items = (char *[]){(char *)program, NULL}, .count = 1},
	           err);
}

kb_status kb_needs_try_imports(kb_list *out, kb_site place, const kb_list *modules, kb_error *err)
{
	return modules->count > 0 ? ask(out, place, true, "loads", modules, err) : KB_OK;
}

static const char *next_word(char **line, kb_arena *arena)
{
	const char *word = strsep(line, " ");

	return kb_text_or(kb_arena_clip(arena, kb_text_or(word, ""), NAME_CHARACTERS), "unknown");
}

static void take_module(kb_packages *packages, char *line, kb_arena *arena)
{
	const char *module = next_word(&line, arena);
	kb_package added = {.name = next_word(&line, arena)};

	KB_EACH (package, *packages)
		if (kb_text_equal(package->name, added.name)) {
			KB_PUSH(arena, &package->imported, module);
			return;
		}
	added.version = next_word(&line, arena);
	KB_PUSH(arena, &added.imported, module);
	KB_PUSH(arena, packages, added);
}

static void take_version(kb_result *result, kb_scan *scan, char *line)
{
	const char *name = strsep(&line, " ");
	kb_software *software = &result->software;

	if (kb_text_equal(name, "prefix"))
		scan->prefix = kb_arena_copy(&result->arena, line);
	else if (scan->kind != KB_SCAN_PYTHON)
		return;
	else if (kb_text_equal(name, "python"))
		software->python = next_word(&line, &result->arena);
	else if (kb_text_equal(name, "pytorch"))
		software->pytorch = next_word(&line, &result->arena);
	else if (kb_text_equal(name, "triton"))
		software->triton = next_word(&line, &result->arena);
}

static void take_line(kb_result *result, kb_scan *scan, char *line)
{
	const char *kind = strsep(&line, " ");
	kb_arena *arena = &result->arena;
	kb_needs *needs = &result->needs;

	if (kb_text_equal(kind, "program"))
		KB_PUSH(arena, &needs->programs, next_word(&line, arena));
	else if (kb_text_equal(kind, "library"))
		KB_PUSH(arena, &needs->libraries, next_word(&line, arena));
	else if (kb_text_equal(kind, "python"))
		needs->python = next_word(&line, arena);
	else if (kb_text_equal(kind, "absent"))
		KB_PUSH(arena, &scan->absent, next_word(&line, arena));
	/* The torch runner's harness tells what it really imported. */
	else if (kb_recipe_can(&result->plan.recipe, KB_USES_PYTORCH))
		return;
	else if (kb_text_equal(kind, "version"))
		take_version(result, scan, line);
	else if (kb_text_equal(kind, "unresolved"))
		KB_PUSH(arena, &needs->unresolved, next_word(&line, arena));
	else if (kb_text_equal(kind, "module"))
		take_module(&result->packages, line, arena);
}

static void add_command(kb_list *words, const kb_texts *command)
{
	kb_buf line = {0};

	KB_EACH (word, *command)
		kb_buf_printf(&line, "%s%s", line.len > 0 ? " " : "", *word);
	if (line.len > 0)
		kb_list_add(words, line.data);
	words->failed |= line.failed;
	kb_buf_dispose(&line);
}

static bool starts_make(const kb_texts *command)
{
	return command->count > 0 && kb_text_equal(command->items[0], "make");
}

kb_status kb_needs_record(kb_result *result, kb_scan *scan, kb_site place, kb_error *err)
{
	static const char *const actions[] = {
	        [KB_SCAN_PLAIN] = "scan", [KB_SCAN_SURVEY] = "survey", [KB_SCAN_PYTHON] = "study"};
	const kb_recipe *recipe = &result->plan.recipe;
	const kb_traits traits = kb_recipe_traits(recipe);
	const kb_texts commands[] = {traits.run, traits.check, traits.build, recipe->build};
	kb_list words = {0}, lines = {0};
	kb_status rc;

	kb_list_printf(&words, "%s/sources", place.sandbox->root);
	for (size_t i = 0; i < KB_COUNT(commands); i++)
		add_command(&words, &commands[i]);
	/* Not a build's Makefile, whose other targets name tools that nobody needs. */
	if (starts_make(&traits.run) || starts_make(&traits.check))
		kb_list_add(&words, "./Makefile");
	if (kb_recipe_can(recipe, KB_USES_PYTORCH))
		kb_list_add(&words, "*.py");
	KB_EACH (folder, recipe->packages)
		kb_list_printf(&words, "package:%s", *folder);
	result->needs = (kb_needs){0};
	result->packages = (kb_packages){0};
	KB_TRY(ask(&lines, place, false, actions[scan->kind], &words, err));
	result->needs.version = 1;
	for (size_t i = 0; i < lines.count; i++)
		take_line(result, scan, lines.items[i]);
	rc = kb_arena_check(&result->arena, err);
done:
	kb_list_dispose(&words);
	kb_list_dispose(&lines);
	return rc;
}

/* Of x86 and Arm. The other flags tell of the firmware and the hypervisor. */
static bool is_instruction_set(const char *flag)
{
	static const char *const starts[] = {"sse",    "ssse",    "avx",   "amx",    "apx",   "fma",  "f16c",
	                                     "bmi",    "abm",     "adx",   "aes",    "vaes",  "gfni", "sha",
	                                     "pclmul", "vpclmul", "movbe", "popcnt", "asimd", "sve",  "sme",
	                                     "i8mm",   "bf16",    "fphp",  "atomics"};

	for (size_t i = 0; i < KB_COUNT(starts); i++)
		if (kb_text_starts(flag, starts[i]))
			return !kb_text_equal(flag, "smep");
	return false;
}

void kb_cpu_features(kb_texts *out, kb_arena *arena)
{
	kb_buf text = {0};
	kb_error ignored;
	char *line;

	kb_file_read(&text, "/proc/cpuinfo", 16 * KB_MIB, &ignored);
	if (text.data != NULL &&
	    ((line = strstr(text.data, "\nflags")) != NULL || (line = strstr(text.data, "\nFeatures")) != NULL)) {
		line[1 + strcspn(line + 1, "\n")] = '\0';
		for (const char *flag; (flag = strsep(&line, " ")) != NULL;)
			if (is_instruction_set(flag))
				KB_PUSH(arena, out, kb_arena_copy(arena, flag));
	}
	kb_buf_dispose(&text);
}

int64_t kb_host_memory_bytes(void)
{
	return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}
