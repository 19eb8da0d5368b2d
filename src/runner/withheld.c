#include "runner/withheld.h"

#include "base/error.h"

#include <stdio.h>

/* How harness/kbundle_package.py exits when its last line says what the author has to do. */
enum { KB_PACKAGE_UNPREPARED = 69 };

/* pytest tells of failures on standard output. */
static bool says(const kb_exit *ending, const char *before, const char *name, const char *after)
{
	char text[512];

	snprintf(text, sizeof text, "%s%s%s", before, name, after);
	return strstr(kb_buf_text(&ending->log), text) != NULL || strstr(kb_buf_text(&ending->out), text) != NULL;
}

static bool is_missed(const kb_withheld *project, const kb_exit *ending)
{
	bool missed = project->name[0] != '\0' && says(ending, "metadata was found for ", project->name, "\n");

	KB_EACH (module, project->modules) {
		missed |= says(ending, "No module named '", *module, "'") ||
		          says(ending, "No module named ", *module, "\n") ||
		          says(ending, "metadata was found for ", *module, "\n");
		/* Its sources were found beside the script, without what a build adds to them. */
		if (project->is_installed && !project->is_listed)
			missed |= says(ending, "No module named '", *module, ".") ||
			          says(ending, "' from '", *module, "'") ||
			          says(ending, "initialized module '", *module, "'");
	}
	return missed;
}

static kb_status advise(const kb_withheld *project, const char *step, kb_error *err)
{
	const char *name = kb_text_or(project->name, "it"), *folder = project->folder;

	if (folder == NULL)
		return kb_fail(err, KB_EINPUT,
		               "%s: cannot import %s, an editable install from outside the repository; "
		               "install it without -e, or grant its folder with --mount",
		               step, name);
	if (project->is_listed)
		return kb_fail(
		        err, KB_EINPUT,
		        "%s; %s was built from the packed sources, and they lack that module; add \"%s\" to \"sources\"",
		        err->message, name, folder);
	return kb_fail(err, KB_EINPUT,
	               "%s: cannot import the project's own package, which is only ever built from the packed sources; "
	               "add \"packages\": [\"%s\"] to the spec, and \"%s\" to its \"sources\"",
	               step, folder, folder);
}

kb_status kb_withheld_explain(const kb_venv *venv, const char *step, const kb_exit *ending, kb_error *err)
{
	const char *advice = NULL, *at = kb_buf_text(&ending->log);

	if (kb_text_starts(step, KB_PACKAGE_STEP)) {
		while ((at = strstr(at, "error: ")) != NULL)
			advice = at += strlen("error: ");
		return ending->code == KB_PACKAGE_UNPREPARED && advice != NULL
		               ? kb_fail(err, KB_EINPUT, "%s: %.*s", step, (int)strcspn(advice, "\n"), advice)
		               : KB_OK;
	}
	KB_EACH (project, venv->withheld)
		if (is_missed(project, ending))
			return advise(project, step, err);
	return KB_OK;
}
