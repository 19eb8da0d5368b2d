#include "toolchain/toolchain.h"

#include "base/error.h"
#include "base/text.h"
#include "model/recipe.h"
#include "process/process.h"
#include "sandbox/scrub.h"

#include <gnu/libc-version.h>
#include <string.h>
#include <sys/utsname.h>

enum { PROBE_TIMEOUT_S = 120 };

kb_status kb_pairs_read(json_t *object, kb_buf *lines, kb_error *err)
{
	char *rest = lines->data, *line, key[200];

	while ((line = strsep(&rest, "\n")) != NULL) {
		kb_escape(key, sizeof key, strsep(&line, " "));
		if (line != NULL && line[0] != '\0' && !kb_text_equal(key, "has"))
			KB_PASS(kb_json_set(object, key, kb_json_clipped(line, 200), err));
	}
	return KB_OK;
}

static kb_status ask(kb_exit *out, const kb_sandbox *sandbox, char *const *argv, kb_error *err)
{
	return kb_sandbox_run(
	        out, sandbox,
	        &(kb_command){.argv = argv, .folder = "build", .split_stdout = true, .timeout_s = PROBE_TIMEOUT_S},
	        err);
}

/* That needs a user namespace within the sandbox's own, which some systems forbid. */
static kb_status try_isolation(kb_sandbox *sandbox, kb_error *err)
{
	kb_exit ending = {0};
	kb_status rc;

	if (sandbox->bwrap[0] == '\0' || !sandbox->has_nvcc)
		return KB_OK;
	sandbox->isolates_nvcc = true;
	rc = ask(&ending, sandbox, (char *[]){"nvcc", "--version", NULL}, err);
	sandbox->isolates_nvcc = rc == KB_OK && kb_exit_is_success(&ending);
	kb_exit_dispose(&ending);
	return rc;
}

static void find_missing(kb_list *missing, const kb_list *programs, const char *answer)
{
	for (size_t i = 0; programs != NULL && i < programs->count; i++) {
		kb_buf line = {0};

		kb_buf_printf(&line, "\nhas %s\n", programs->items[i]);
		if (strstr(answer, kb_buf_text(&line)) == NULL)
			kb_list_add(missing, programs->items[i]);
		kb_buf_dispose(&line);
	}
}

kb_status kb_toolchain_probe(json_t **out, kb_list *missing, kb_sandbox *sandbox, const kb_list *programs,
                             kb_error *err)
{
	struct utsname system = {0};
	kb_exit ending = {0};
	kb_list argv = {0};
	kb_status rc;

	uname(&system);
	if ((*out = json_pack("{ss ss}", "machine", system.machine, "glibc", gnu_get_libc_version())) == NULL)
		return kb_fail_memory(err);
	kb_list_add(&argv, "sh");
	kb_list_printf(&argv, "%s/harness/toolchain.sh", sandbox->root);
	if (programs != NULL)
		kb_list_extend(&argv, programs);
	KB_TRY(kb_list_check(&argv, err));
	KB_TRY(try_isolation(sandbox, err));
	KB_TRY(ask(&ending, sandbox, argv.items, err));
	if (!kb_exit_is_success(&ending))
		KB_TRY(kb_fail(err, KB_ETOOL, "cannot ask the compilers for their versions: %s",
		               kb_buf_text(&ending.log)));
	kb_scrub_paths(&ending.out, sandbox);
	find_missing(missing, programs, kb_buf_text(&ending.out));
	KB_TRY(kb_pairs_read(*out, &ending.out, err));
	if (json_object_get(*out, "nvcc") != NULL)
		rc = kb_json_set(*out, "nvccIsolated", json_string(sandbox->isolates_nvcc ? "yes" : "no"), err);
done:
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
	return rc;
}

void kb_toolchain_narrow(json_t *toolchain, const json_t *recipe, bool is_gpu)
{
	static const char *const unused[] = {"clang", "cmake", "c++", "nvcc", "toolkitInstall", "nvccIsolated"};
	size_t count = kb_recipe_has_build(recipe)                               ? 0
	               : is_gpu || kb_json_at(recipe, "torch.candidate") != NULL ? 2
	                                                                         : KB_COUNT(unused);

	for (size_t i = 0; i < count; i++)
		if (!kb_text_equal(unused[i], "c++") || json_object_get(recipe, "torch") == NULL)
			json_object_del(toolchain, unused[i]);
}

const char *kb_toolchain_label(const char *key)
{
	if (kb_text_equal(key, "toolkitInstall"))
		return "toolkit's place and date";
	return kb_text_equal(key, "nvccIsolated") ? "nested namespaces" : key;
}
