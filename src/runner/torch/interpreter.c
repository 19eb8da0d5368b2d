#include "runner/torch/interpreter.h"

#include "base/error.h"
#include "sandbox/tools.h"

#include <stdio.h>
#include <stdlib.h>

/* Packages in the user's folder or on PYTHONPATH are not found again without the user's environment. */
static void show_packages(kb_workspace *space, const kb_python *python)
{
	bool any_outside = false;
	kb_buf path = {0};

	for (size_t i = 0; i < python->package_folders.count; i++) {
		const char *folder = python->package_folders.items[i];
		bool outside = true;

		KB_EACH (prefix, python->prefixes)
			outside &= !kb_path_within(folder, *prefix);
		if (outside)
			kb_sandbox_rename(&space->sandbox, folder, "(packages)");
		any_outside |= outside;
		kb_sandbox_show(&space->sandbox, folder);
		kb_buf_printf(&path, "%s%s", i > 0 ? ":" : "", folder);
	}
	if (any_outside)
		kb_list_printf(&space->environment, "PYTHONPATH=%s", kb_buf_text(&path));
	space->environment.failed |= path.failed;
	kb_buf_dispose(&path);
}

static kb_status show_models(kb_workspace *space, const char *folder, kb_error *err)
{
	char real[PATH_MAX], token[PATH_MAX + 8];

	if (realpath(folder, real) == NULL)
		return kb_fail_errno(err, folder);
	snprintf(token, sizeof token, "%s/token", real);
	if (kb_path_exists(token) || !kb_sandbox_show(&space->sandbox, real))
		return kb_fail(err, KB_EINPUT, "--hub-cache %s: holds more than models; give the folder called hub",
		               folder);
	kb_sandbox_rename(&space->sandbox, real, "(hub)");
	kb_list_printf(&space->environment, "HF_HUB_CACHE=%s", real);
	return KB_OK;
}

kb_status kb_python_admit(kb_workspace *space, const kb_python *python, const char *hub_cache, kb_error *err)
{
	char bin[PATH_MAX];

	KB_EACH (prefix, python->prefixes) {
		kb_sandbox_rename(&space->sandbox, *prefix, "(python)");
		kb_sandbox_show_python(&space->sandbox, *prefix);
	}
	kb_sandbox_show(&space->sandbox, python->executable);
	show_packages(space, python);
	/* PyTorch brings its own CUDA libraries, which the toolkit's must not replace. */
	kb_buf_truncate(&space->sandbox.library_path, space->sandbox.user_library_len);
	/* For ninja, and a conda prefix's compilers. */
	kb_sandbox_search_first(&space->sandbox, kb_path_parent(bin, python->executable));
	/* The sandbox has no user database, which Inductor would ask for a name. */
	kb_list_words(&space->environment, "USER=kbundle PYTHONHASHSEED=0 HF_HUB_OFFLINE=1");
	/* uv installs no bytecode, and then every process would compile all of PyTorch again. */
	if (python->has_bytecode)
		kb_list_add(&space->environment, "PYTHONDONTWRITEBYTECODE=1");
	else
		kb_list_printf(&space->environment, "PYTHONPYCACHEPREFIX=%s/build/bytecode", space->sandbox.root);
	if (hub_cache != NULL)
		KB_PASS(show_models(space, hub_cache, err));
	kb_workspace_hide(space);
	return kb_list_check(&space->environment, err);
}
